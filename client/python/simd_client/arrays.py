"""NumPy arrays to and from the protocol's `bin`, which says nothing of its own type or shape."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .error import Error

# By the key that holds it: an array's type, and the shape of one of its rows.
BULK: dict[str, tuple[str, tuple[int, ...]]] = {
    "positions": ("<f4", (3,)),
    "velocities": ("<f4", (3,)),
    "uvs": ("<f4", (3, 2)),
    "triangles": ("<u4", (3,)),
    "nodes": ("<u4", ()),
    "stitches": ("<u4", (2,)),
    "weights": ("<f4", (4,)),
    "matrices": ("<f4", (12,)),
    "inverse_binds": ("<f4", (12,)),
    "parents": ("<u4", ()),
    "rest": ("<f4", (10,)),
    "tracks": ("<u4", (3,)),
    "times": ("<f4", ()),
    "values": ("<f4", (4,)),
}
BY_VERTEX = {
    "paint": ("density", "stretch", "shear", "bend", "friction", "shrink"),
    "skin": ("max_distance", "backstop"),
}

Path = tuple[str, ...]


def to_plain(value: Any) -> Any:
    """Whatever MessagePack has no type for."""
    if isinstance(value, np.floating):
        return float(value)
    if hasattr(value, "__array__") and np.asarray(value).dtype.kind in "biufU":
        return np.asarray(value).tolist()
    if isinstance(value, Mapping):
        return dict(value)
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


def section_of(path: Path) -> tuple[str, Path]:
    """The section that a path leads into, such as "cloths", and the keys below the object's name."""
    inner = path[3:] if path[:1] == ("timeline",) else path
    return (inner[0], inner[2:]) if len(inner) >= 2 else ("", ())


def _layout(path: Path) -> tuple[str, tuple[int, ...]] | None:
    """A grid's `nodes` are two counts. A pin may be called `grid` too."""
    if not path or (path[-4:-3] == ("cloths",) and path[-2] == "grid"):
        return None
    if path[-1] == "joints":
        return "<u4", () if path[-3:-2] == ("skeletons",) else (4,)
    if path[-4:-3] == ("cloths",) and path[-1] in BY_VERTEX.get(path[-2], ()):
        return "<f4", ()
    return BULK.get(path[-1])


def pack_bulk(value: Any, path: Path) -> Any:
    """Refuses what the conversion would change, since the daemon could not tell afterwards."""
    if not hasattr(value, "__array__") or not (layout := _layout(path)):
        return value
    array, (dtype, row) = np.asarray(value), layout
    if array.ndim == 0 and path[-1] not in BULK:  # one number for every vertex
        return value
    if row == (12,) and array.shape[1:] in ((3, 4), (4, 4)):
        if np.any(array[:, 3:, :3]):
            raise Error("invalid", f"{path[-1]} must have the translation in the last column", ".".join(path))
        array = array[:, :3].reshape(-1, 12)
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
    if not isinstance(value, bytes) or not (layout := _layout(path)):
        return value
    dtype, row = layout
    array = np.frombuffer(value, dtype).copy()
    return array.reshape(-1, *(row if array.size % np.prod(row) == 0 else row[-1:]))
