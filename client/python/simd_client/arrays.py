"""NumPy arrays to and from the protocol's `bin`, which says nothing of its own type or shape."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .error import Error

# By the key that holds it: an array's type, and the shape of one of its rows.
BULK: dict[str, tuple[str, tuple[int, ...]]] = {
    "positions": ("<f4", (3,)),
    "uvs": ("<f4", (3, 2)),
    "triangles": ("<u4", (3,)),
    "nodes": ("<u4", ()),
}

Path = tuple[str, ...]


def to_plain(value: Any) -> Any:
    """Whatever MessagePack has no type for."""
    if isinstance(value, np.floating):
        return float(value)
    if hasattr(value, "__array__") and np.asarray(value).dtype.kind in "biufU":
        return np.asarray(value).tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise Error("invalid", f"cannot send {value!r:.60}, of type {type(value).__name__}")


def transform(value: Any, change: Callable[[Any, Path], Any], path: Path = ()) -> Any:
    """A copy of a scene in which each value has been through `change`. Lists of numbers are not entered."""
    value = change(value, path)
    if isinstance(value, Mapping):
        return {key: transform(item, change, (*path, str(key))) for key, item in value.items()}
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        return [transform(item, change, (*path, str(index))) for index, item in enumerate(value)]
    return value


def _is_bulk(path: Path) -> bool:
    """A grid's `nodes` are two counts. A pin may be called `grid` too."""
    return bool(path) and path[-1] in BULK and not (path[-4:-3] == ("cloths",) and path[-2] == "grid")


def pack_bulk(value: Any, path: Path) -> Any:
    """Refuses what the conversion would change, since the daemon could not tell afterwards."""
    if not hasattr(value, "__array__") or not _is_bulk(path):
        return value
    array, (dtype, row) = np.asarray(value), BULK[path[-1]]
    wanted = None
    if array.dtype.kind not in "iuf":
        wanted = f"numbers, not {array.dtype}"
    elif row and array.ndim > 1 and array.shape[-1] != row[-1]:
        wanted = f"rows of {row[-1]}, not the shape {array.shape}"
    else:
        with np.errstate(invalid="ignore", over="ignore"):
            converted = array.astype(dtype)
        if dtype == "<f4" or np.array_equal(converted, array):
            return converted.tobytes()
    raise Error("invalid", f"{path[-1]} must be {wanted or 'whole numbers from 0'}", ".".join(path))


def unpack_bulk(value: Any, path: Path) -> Any:
    if not isinstance(value, bytes) or not _is_bulk(path):
        return value
    dtype, row = BULK[path[-1]]
    array = np.frombuffer(value, dtype).copy()
    return array.reshape(-1, *(row if array.size % np.prod(row) == 0 else row[-1:]))
