"""A live world's frames in turn."""

import time
from collections.abc import Sequence
from contextlib import suppress

from .address import dial
from .connection import Connection
from .error import Error
from .frame import Frame
from .segment import Segment

LONGEST_SLEEP_S = 60


class Stream:
    """An iterator with a connection of its own, so that to close or drop it lets the world go."""

    def __init__(
        self,
        socket: str,
        world: str,
        patterns: Sequence[str],
        lossless: bool,
        patience: float | None,
        timeout: float | None,
    ) -> None:
        self._connection = Connection(dial(socket))
        self._world, self._patterns, self._lossless, self._timeout = world, patterns, lossless, timeout
        holding = {"lossless": True, "patience": patience} if lossless else {}
        info = self._connection.call("world.watch", {"world": world} | holding)
        self._connection.notice = self._connection.notice or info
        self._segment: Segment | None = Segment(info["shm"])
        self._shm: str = info["shm"]
        self._next: int = info["frame"]

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()
        self._segment = None

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Frame:
        segment = self._segment and self._wait(self._segment)
        if segment is None:
            self.close()
            raise StopIteration
        frame = (
            segment.read(self._next, self._patterns)
            if self._lossless
            else segment.read_newest(self._patterns)
        )
        if frame is None:
            self.close()
            raise Error("unavailable", "a frame was missed: the world waited longer than `patience` for it")
        self._next = frame.number + 1
        if self._lossless and self._connection.is_open:
            self._connection.notify("world.watch", {"world": self._world, "seen": frame.number})
        self._drain(0)
        return frame

    def _drain(self, seconds: float) -> None:
        """Frames that were published before the daemon went are still to be had."""
        if self._connection.is_open:
            with suppress(Error):
                self._connection.wait(seconds)

    def _wait(self, segment: Segment) -> Segment | None:
        """The segment that has the next frame, or None if the world was destroyed first."""
        deadline = time.monotonic() + (float("inf") if self._timeout is None else self._timeout)
        while segment.newest < self._next:
            notice, left = self._connection.notice, deadline - time.monotonic()
            if notice["state"] == "destroyed":
                return None
            if notice["shm"] != self._shm:  # someone removed the old one
                self._shm = notice["shm"]
                segment = self._segment = Segment(self._shm)
                continue
            if notice["state"] == "faulted":
                raise Error("faulted", "the world has faulted; its warnings say why")
            if not self._connection.is_open:
                raise Error("unavailable", "the daemon closed the connection")
            if left <= 0:
                raise TimeoutError(f"no frame came within {self._timeout} s")
            self._drain(min(left, LONGEST_SLEEP_S))
        return segment
