"""What the client leaves to simctl: reading scene and mesh files, and keeping a private daemon."""

import json
import os
import subprocess
import warnings
from collections.abc import Mapping
from typing import Any

import msgpack

from . import programs
from .arrays import BY_VERTEX, Path, section_of, to_plain
from .error import Error


def _start(*arguments: str) -> "subprocess.Popen[bytes]":
    program = programs.find("simctl")
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen([program, *arguments], stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as cause:
        raise Error(
            "unavailable",
            f"cannot run {program}: {cause.strerror}; install simd, or set SIMD_BIN to its bin folder",
        ) from None


def _complaint(stderr: bytes) -> str:
    return stderr.decode(errors="replace").strip().removeprefix("simctl: ")


def _pack(file: str, *options: str, text: bytes = b"") -> Any:
    with _start("pack", *options, "--", file) as loader:
        packed, stderr = loader.communicate(text)
    if loader.returncode == 0:
        return msgpack.unpackb(packed)
    # Asked for JSON, simctl gives the code and the path as well.
    with _start("pack", *options, "--json", "--", file) as loader:
        details = loader.communicate(text)[1]
    if details.startswith(b"{"):
        raise Error.from_reply(json.loads(details)["error"])
    raise Error("invalid", _complaint(stderr) or f"the loader failed on {file}")


def read_scene(file: str) -> dict[str, Any]:
    return dict(_pack(os.path.join(".", file) if file == "-" else file))


def locate(file: str, error: Error) -> Error:
    """The daemon's refusal of a scene, with the file and line of its key."""
    with _start("pack", f"--locate={error.path}", "--", file) as loader:
        line = int(loader.communicate()[0] or 0)
    return Error(error.code, f"{file}:{line}: {error}" if line else f"{file}: {error}", error.path)


def _read_mesh(value: Any, path: Path) -> Any:
    """Replaces a mesh's `file` with that file's arrays, and leaves any other value as it is."""
    if path[-1:] != ("mesh",) or not isinstance(value, Mapping) or "file" not in value:
        return value
    key_at_fault = ".".join((*path, "file"))
    for key in ("positions", "triangles"):
        if key in value:
            raise Error("invalid", f"a mesh takes `file` or `{key}`, not both", key_at_fault)
    try:
        arrays = _pack(os.fsdecode(value["file"]), "--mesh")
    except (TypeError, ValueError):  # not a path, or one that no file can have
        raise Error("invalid", "expected the name of a mesh file", key_at_fault) from None
    except Error as error:
        raise Error(error.code, error.message, key_at_fault) from None
    arrays |= {"joints": None, "weights": None}  # of a mesh that this replaces
    return arrays | {key: item for key, item in value.items() if key != "file"}


def _for_loader(section: str, value: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of a cloth, collider or skeleton that name more than a whole mesh file."""
    if section == "skeletons":
        return {key: value[key] for key in value.keys() & {"file"}}
    keys = {key: value[key] for key in value.keys() & {"pattern"} if section == "cloths"}
    for group, names in BY_VERTEX.items():
        members = value.get(group)
        if isinstance(members, Mapping):
            keys |= _nested(
                group, {name: members[name] for name in names if isinstance(members.get(name), Mapping)}
            )
    mesh, render = value.get("mesh"), value.get("render")
    if isinstance(mesh, Mapping) and "file" in mesh:
        is_skinned = value.get("skeleton") is not None and "joints" not in mesh
        if is_skinned or "node" in mesh:
            keys["mesh"] = {key: mesh[key] for key in mesh.keys() & {"file", "node"}}
            keys |= {"skeleton": value["skeleton"]} if is_skinned else {}
    if isinstance(render, Mapping):
        keys |= _nested("render", _for_loader("", render))
    return keys


def _nested(key: str, members: dict[str, Any]) -> dict[str, Any]:
    return {key: members} if members else {}


def _merge(value: Mapping[str, Any], sent: Mapping[str, Any], loaded: Mapping[str, Any], path: Path) -> Any:
    """Puts what the loader gave in place of what it was sent."""
    merged = {key: item for key, item in value.items() if key not in sent}
    for key, item in loaded.items():
        if key in sent and isinstance(item, Mapping):
            merged[key] = _merge(value[key], sent[key], item, (*path, key))
        elif key not in merged:
            merged[key] = item
        elif key != "uvs" and item is not None:  # the user's own stand in place of a file's
            raise Error("invalid", f"the file gives `{key}`, so leave that key out", ".".join((*path, key)))
    return merged


def read_files(value: Any, path: Path) -> Any:
    """Replaces the keys that name files with those files' arrays, and leaves any other value as it is."""
    section, below = section_of(path)
    if below or section not in ("cloths", "colliders", "skeletons") or not isinstance(value, Mapping):
        return _read_mesh(value, path)
    if not (sent := _for_loader(section, value)):
        return value
    try:
        text = json.dumps({section: {"x": sent}}, default=to_plain, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Error("invalid", "the name of a file here is not UTF-8; rename it", ".".join(path)) from None
    try:
        loaded = _pack("-", text=text)[section]["x"]
    except Error as error:
        key_at_fault = ".".join(path) + error.path.removeprefix(f"{section}.x")
        raise Error(error.code, error.message.partition(f"{error.path}: ")[2], key_at_fault) from None
    return _merge(value, sent, loaded, path)


class PrivateDaemon:
    """`simctl daemon`, which ends the daemon and clears up once this process is gone."""

    def __init__(self, options: list[str]) -> None:
        self._owner = os.getpid()
        self._supervisor = _start("daemon", *options)
        assert self._supervisor.stdout
        self.path = os.fsdecode(self._supervisor.stdout.readline().rstrip(b"\n"))

    def stop(self) -> str:
        """Returns why the daemon failed, if it did. A forked child leaves it to its parent."""
        if os.getpid() != self._owner:
            return ""
        self._supervisor.terminate()
        return _complaint(self._supervisor.communicate()[1])

    def close(self) -> None:
        if failure := self.stop():
            warnings.warn(failure, RuntimeWarning, stacklevel=1)
