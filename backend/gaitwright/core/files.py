"""Where bundled files lie, and writing and reading files safely."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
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

MAX_UNPACKED_BYTES = 1 << 30


def write_file(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """Write all of `content` or nothing, so that a crash never leaves half a file."""
    if not overwrite:
        refuse_existing(path)
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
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
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return {name: np.asarray(arrays[name]) for name in arrays.files}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
        raise ValueError("it is not a whole .npz file") from error
