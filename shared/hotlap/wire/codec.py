"""Msgpack with NumPy arrays, framed as openpi's policy server frames them."""

import math
import re
from typing import Any

import msgpack
import numpy as np

from hotlap.errors import HotlapError

_NUMERIC = re.compile(r"[<>|=]?[iuf][1248]|u?int(8|16|32|64)|float(16|32|64)")


class WireError(HotlapError):
    """A frame that does not follow the protocol."""


def pack(message: object) -> bytes:
    packed: bytes = msgpack.packb(message, default=_pack_numpy)
    return packed


def unpack(frame: bytes) -> dict[Any, Any]:
    """The map in a frame. Arrays stay packed, so that an unknown key can hold anything."""
    try:
        message = msgpack.unpackb(frame, strict_map_key=False)
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise WireError(f"the frame is not msgpack: {error!r:.80}") from error
    if not isinstance(message, dict):
        raise WireError(f"the frame holds a {type(message).__name__}, not a map")
    return message


def unpack_numpy(value: object, depth: int = 0) -> object:
    """An array or NumPy scalar for its map, also within a list; anything else as it is."""
    if isinstance(value, list) and depth < 3:
        return [
            unpack_numpy(item, depth + 1) if item and type(item) in (list, dict) else item
            for item in value
        ]
    if not isinstance(value, dict):
        return value
    if b"__npgeneric__" in value:
        return value.get(b"data")
    if b"__ndarray__" not in value:
        raise WireError("an array's map needs the bin key __ndarray__; text keys will not do")
    data, dtype, shape = value.get(b"data"), value.get(b"dtype"), value.get(b"shape")
    if not isinstance(dtype, str) or not _NUMERIC.fullmatch(dtype) or dtype.endswith("f1"):
        raise WireError(f"an array's dtype must be numeric, such as '<f4', not {dtype!r:.20}")
    if (
        not isinstance(shape, list)
        or len(shape) > 3
        or not all(type(n) is int and n > 0 for n in shape)
    ):
        raise WireError(f"an array's shape must be up to 3 positive sizes, not {shape!r:.40}")
    if not isinstance(data, bytes) or len(data) != math.prod(shape) * np.dtype(dtype).itemsize:
        raise WireError(f"an array's data does not fit its shape {shape} and dtype {dtype}")
    return np.frombuffer(data, dtype).reshape(shape)


def _pack_numpy(value: object) -> object:
    if not isinstance(value, np.ndarray):
        raise TypeError(f"cannot pack a {type(value).__name__}")
    return {
        b"__ndarray__": True,
        b"data": value.tobytes(),
        b"dtype": value.dtype.str,
        b"shape": value.shape,
    }
