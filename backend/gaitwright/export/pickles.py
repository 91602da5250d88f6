"""Pickles for other tools, which Python 3.8 and NumPy 1 can read. Nothing here reads one."""

import io
import pickle
from typing import Any

import numpy as np

from gaitwright.core.arrays import Array

_PROTOCOL = 4


def pickled(content: object) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, _PROTOCOL)
    pickler.dispatch_table = {np.ndarray: _portable}
    pickler.dump(content)
    return buffer.getvalue()


def pickled_npy(content: dict[str, Any]) -> bytes:
    """An .npy file whose one item is the dictionary."""
    buffer = io.BytesIO()
    header = {"descr": "|O", "fortran_order": False, "shape": ()}
    np.lib.format.write_array_header_1_0(buffer, header)
    return buffer.getvalue() + pickled(np.array(content, dtype=object))


def _portable(array: Array) -> tuple[Any, ...]:
    """NumPy 2 would name `numpy._core`, which NumPy 1 lacks."""
    if array.dtype == object:
        return np.array, (array.item(), "O")
    return np.ndarray, (array.shape, array.dtype.str, bytearray(array.tobytes()))
