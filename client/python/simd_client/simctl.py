"""What the client leaves to simctl: reading scene and mesh files, and keeping a private daemon."""

import json
import os
import subprocess
import warnings
from collections.abc import Mapping
from typing import Any

import msgpack

from .arrays import Path
from .error import Error


def _start(*arguments: str) -> "subprocess.Popen[bytes]":
    program = os.path.join(os.environ.get("SIMD_BIN", ""), "simctl")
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


def _pack(file: str, *options: str) -> Any:
    with _start("pack", *options, "--", file) as loader:
        packed, stderr = loader.communicate()
    if loader.returncode == 0:
        return msgpack.unpackb(packed)
    # Asked for JSON, simctl gives the code and the path as well.
    with _start("pack", *options, "--json", "--", file) as loader:
        details = loader.communicate()[1]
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


def read_mesh(value: Any, path: Path) -> Any:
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
    return arrays | {key: item for key, item in value.items() if key != "file"}


class PrivateDaemon:
    """`simctl daemon`, which ends the daemon and clears up once this process is gone."""

    def __init__(self, options: list[str]) -> None:
        self._owner = os.getpid()
        self._keeper = _start("daemon", *options)
        assert self._keeper.stdout
        self.path = os.fsdecode(self._keeper.stdout.readline().rstrip(b"\n"))

    def stop(self) -> str:
        """Returns why the daemon failed, if it did. A forked child leaves it to its parent."""
        if os.getpid() != self._owner:
            return ""
        self._keeper.terminate()
        return _complaint(self._keeper.communicate()[1])

    def close(self) -> None:
        if failure := self.stop():
            warnings.warn(failure, RuntimeWarning, stacklevel=1)
