"""Which files make up a take, so that their content can travel to a backend."""

from pathlib import Path, PurePath

from gaitwright.core.errors import ClipError
from gaitwright.core.files import MAX_FILE_BYTES, read_file

MOCAP_SUFFIXES = (".bvh", ".amc")
BLENDER_SUFFIXES = (".fbx", ".glb", ".gltf", ".vrm", ".vrma", ".blend")
MAX_BYTES = MAX_FILE_BYTES


def check_format(name: str) -> str:
    """The lower-case suffix of a file that the backend reads; ClipError for any other."""
    suffix = PurePath(name).suffix.lower()
    if suffix in MOCAP_SUFFIXES:
        return suffix
    if suffix in BLENDER_SUFFIXES:
        raise ClipError(
            f"{name} can only be read in Blender. Retarget it in the Gaitwright panel there, "
            "or export it as BVH."
        )
    if suffix == ".asf":
        raise ClipError(f"{name} is a skeleton with no motion. Choose an .amc file beside it.")
    raise ClipError(f"{name} is not a mocap file. Choose a .bvh or an .amc file.")


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise ClipError(f"{name} is larger than {MAX_BYTES >> 20} MB. Cut it into shorter takes.")


def gather_files(path: Path) -> dict[str, bytes]:
    """The content of a BVH file, or of an AMC file and its ASF, by file name."""
    try:
        check_size(path.name, path.stat().st_size)
        paths = [path]
        if check_format(path.name) == ".amc":
            paths.append(_skeleton_beside(path))
            check_size(paths[1].name, paths[1].stat().st_size)
        return {each.name: read_file(each) for each in paths}
    except OSError as error:
        raise ClipError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check the path."
        ) from error


def _skeleton_beside(amc: Path) -> Path:
    found = {p.stem.lower(): p for p in amc.parent.iterdir() if p.suffix.lower() == ".asf"}
    take = amc.stem.lower()
    subject = take.split("_")[0]
    for stem in (take, take.rsplit("_", 1)[0], subject):
        if stem in found:
            return found[stem]
    # A lone skeleton will do, unless CMU's numbering says that it is another performer's.
    if len(found) == 1 and not (subject.isdigit() and next(iter(found)).isdigit()):
        return next(iter(found.values()))
    raise ClipError(f"{amc.name} needs its skeleton. Put it in the same folder as {subject}.asf.")
