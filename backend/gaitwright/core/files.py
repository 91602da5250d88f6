"""Where bundled files lie, and writing and reading files safely."""

import errno
import io
import os
import tokenize
import tomllib
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from gaitwright.core.arrays import Array
from gaitwright.core.errors import OutputError

_PACKAGE = Path(__file__).resolve().parent.parent
# The wheel carries these inside the package; a checkout has them at its root.
_BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent
BUNDLED_RIGS = _BUNDLED / "rigs"
BUNDLED_STYLES = _BUNDLED / "motions"
BUNDLED_BASES = _BUNDLED / "bases"

MAX_FILE_BYTES = 500 << 20  # of a file, of all that is read from a folder, and of an .npz unpacked
MAX_SETTINGS_BYTES = 1 << 20
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
_MOST_DOTS = 200
_LONGEST_EMPTY_SIDE = 10_000


def read_file(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Raises OSError, also for a file that is too large or might never end."""
    if path.stat().st_size > limit:
        raise OSError(errno.EFBIG, f"it is larger than {limit >> 20} MB", str(path))
    if not path.is_file():
        raise OSError(errno.EINVAL, "it is not a plain file", str(path))
    return path.read_bytes()


def _inside(folder: Path, name: str) -> Path:
    """The path of a file in a folder. Raises OSError if a link leads out of that."""
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise OSError(errno.EXDEV, "it is a link that leads out of its folder", str(path))
    return path


def check_links(folder: Path) -> None:
    """Raises OSError if anything read from the folder, or written to it, could lie elsewhere."""
    for path in folder.rglob("*"):
        _inside(folder, str(path.relative_to(folder)))


def read_folder(folder: Path, wanted: Callable[[Path], bool] = bool) -> dict[str, bytes]:
    """Its files by relative POSIX path, which `wanted` is given. Raises OSError."""
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    paths = {name.as_posix(): _inside(folder, str(name)) for name in found if wanted(name)}
    if sum(path.stat().st_size for path in paths.values()) > MAX_FILE_BYTES:
        cause = f"its files come to more than {MAX_FILE_BYTES >> 20} MB"
        raise OSError(errno.EFBIG, cause, str(folder))
    return {name: path.read_bytes() for name, path in paths.items()}


def leaves_folder(name: str) -> bool:
    """Whether a relative POSIX path could, on any system, be anything but a file in the folder."""
    path = PurePosixPath(name)
    astray = any(not part.strip(". ") for part in path.parts)
    return astray or not path.parts or path.is_absolute() or bool({*name} & {*"\\:\0"})


def write_folder(folder: Path, files: Mapping[str, bytes], *, overwrite: bool = False) -> None:
    """The reverse of `read_folder`. The names may come from a stranger."""
    if astray := [name for name in files if leaves_folder(name)]:
        raise OutputError(f"The file {astray[0]!r} would lie outside {folder}. Rename it.")
    for name, content in files.items():
        write_file(folder / name, content, overwrite=overwrite)


def write_file(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """Write all of `content` or nothing, so that a crash never leaves half a file."""
    if not overwrite:
        refuse_existing(path)
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)  # a link left under this name would be written through
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another place."
        ) from error


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise OutputError(f"{path} already exists. Choose another name, or remove it first.")


def refuse_filled(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder} already holds something. Choose a new or empty folder.")


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    """The content of an .npz file without pickles."""
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpack_arrays(content: bytes) -> dict[str, Array]:
    """Read the content of an .npz file. Raises ValueError if it is broken or holds a pickle."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_FILE_BYTES >> 20} MB")
            return {
                member.filename.removesuffix(".npy"): _array(unzip(archive, member))
                for member in members
            }
    except ZIP_FAULTS as error:
        raise ValueError("it is not a whole .npz file") from error


def unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Never unpacks more than the size that the member declares."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("it is packed in an unusual way")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _array(content: bytes) -> Array:
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except (MemoryError, OverflowError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise ValueError("an array in it has a damaged header") from error
    if array.dtype.kind not in "biufUS":
        raise ValueError("an array in it holds neither plain numbers nor text")
    # An array of empty rows takes no space, however long it would take to go through.
    if max((array.size, *array.shape)) > max(len(content), _LONGEST_EMPTY_SIDE):
        raise ValueError("an array in it has a damaged header")
    return array


def parse_toml(content: bytes) -> dict[str, Any]:
    """Raises ValueError if it is not TOML, or is far more than any settings need."""
    if len(content) > MAX_SETTINGS_BYTES:
        raise ValueError(f"it is larger than {MAX_SETTINGS_BYTES >> 20} MB")
    # The parser's memory grows with the square of a key's dots, and its stack with the brackets.
    if any(line.count(b".") > _MOST_DOTS for line in content.splitlines()):
        raise ValueError("one of its lines is too long")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except RecursionError:
        raise ValueError("it is nested too deep") from None
