"""Typed values as msgpack, with arrays as raw buffers. Nothing in it can run code."""

from typing import Any

import msgspec
import numpy as np

_NUMBERS = "biuf"


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack)


def decode(content: Any, kind: Any) -> Any:
    """A value of type `kind`, from any buffer. Raises msgspec.DecodeError if it is not one."""
    try:
        return msgspec.msgpack.decode(content, type=kind, dec_hook=_unpack)
    except (UnicodeDecodeError, RecursionError) as error:
        raise msgspec.DecodeError(str(error)) from error


def _pack(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in _NUMBERS:
        return value.dtype.str, value.shape, value.tobytes()
    raise NotImplementedError(f"cannot send a {type(value).__name__}")


def _unpack(_: type, packed: Any) -> object:
    dtype, shape, buffer = packed
    if np.dtype(dtype).kind not in _NUMBERS:
        raise ValueError("an array must hold plain numbers")
    return np.frombuffer(buffer, dtype).reshape(shape).copy()
