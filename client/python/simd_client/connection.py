"""MessagePack-RPC over one socket."""

import select
import socket
import weakref
from typing import Any

import msgpack

from .arrays import to_plain
from .error import Error

REQUEST, REPLY, NOTIFICATION = range(3)
READ_BYTES = 1 << 18


class Connection:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._incoming = msgpack.Unpacker(max_buffer_size=0)
        self._last_id = 0
        self.notice: dict[str, Any] = {}  # the arguments of the latest notification
        weakref.finalize(self, channel.close).atexit = False

    def close(self) -> None:
        self._channel.close()

    @property
    def is_open(self) -> bool:
        return self._channel.fileno() >= 0

    @property
    def is_answered(self) -> bool:
        """Also notices a daemon that has hung up since the last call."""
        return self.is_open and not self._poll(select.POLLHUP, 0)

    def call(self, method: str, arguments: dict[str, Any]) -> Any:
        self._last_id += 1
        self._send([REQUEST, self._last_id, method, [arguments]])
        while True:
            # Other ids answer calls that Ctrl-C gave up. A refusal with none is about the connection.
            for kind, identifier, *rest in self._receive():
                if kind == REPLY and identifier in (self._last_id, None):
                    if rest[0] is not None:
                        raise Error.from_reply(rest[0])
                    return rest[1]

    def notify(self, method: str, arguments: dict[str, Any]) -> None:
        self._send([NOTIFICATION, method, [arguments]])

    def wait(self, seconds: float) -> None:
        """Sleeps until the daemon sends something, or the time is up."""
        if self._poll(select.POLLIN, seconds):
            self._receive()

    def _poll(self, events: int, seconds: float) -> bool:
        poller = select.poll()
        poller.register(self._channel, events)
        return bool(poller.poll(seconds * 1000))

    def _send(self, message: list[Any]) -> None:
        data = msgpack.packb(message, default=to_plain)
        try:
            self._channel.sendall(data, socket.MSG_NOSIGNAL)
        except ConnectionError:
            pass  # reading finds the daemon's last words, and then the end
        except BaseException:
            self.close()  # half a message would spoil the next
            raise

    def _receive(self) -> list[Any]:
        try:
            data = self._channel.recv(READ_BYTES)
        except ConnectionError:
            data = b""
        if not data:
            self.close()
            raise Error("unavailable", "the daemon closed the connection")
        self._incoming.feed(data)
        messages = list(self._incoming)
        for kind, *rest in messages:
            if kind == NOTIFICATION:
                self.notice = rest[1][0]
        return messages
