"""One client's connection to the emulator."""

import contextlib
import socket
from collections.abc import Callable

_LARGEST = 1_000_000  # bytes waiting, either way; a script takes 42,000


class Peer:
    """Never blocks, so that no client can hold up the controller's cycle."""

    def __init__(self, link: socket.socket) -> None:
        link.setblocking(False)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.link, self.open = link, True
        self.incoming, self._outgoing = bytearray(), bytearray()

    def handle(self) -> None:
        """Act on what has come, and take it out of `incoming`."""
        self.incoming.clear()

    def receive(self) -> None:
        try:
            content = self.link.recv(65536)
        except OSError:
            content = b""
        self.incoming += content
        self.handle()
        self.open &= bool(content) and len(self.incoming) < _LARGEST

    def send(self, content: bytes) -> None:
        self._outgoing += content
        with contextlib.suppress(OSError):  # a closed link shows in `receive`
            del self._outgoing[: self.link.send(self._outgoing)]
        self.open &= len(self._outgoing) < _LARGEST


class LinePeer(Peer):
    def __init__(self, link: socket.socket, answer: Callable[[str], str], greeting: str = "") -> None:
        super().__init__(link)
        self._answer = answer
        self.send(greeting.encode())

    def handle(self) -> None:
        *lines, self.incoming = self.incoming.split(b"\n")
        for line in lines:
            if reply := self._answer(line.decode(errors="replace").rstrip()):
                self.send(reply.encode())
