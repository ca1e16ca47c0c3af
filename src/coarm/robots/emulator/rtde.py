"""One RTDE connection, from the controller's side."""

import socket
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from coarm.robots.emulator.fields import FORMATS, NOT_FOUND, Reader, field_type
from coarm.robots.emulator.peers import Peer
from coarm.robots.ur.wire import RTDE_HEADER, rtde_packet


class Registers(NamedTuple):
    """The controller, as RTDE sees it."""

    version: tuple[int, int]
    period: float
    outputs: dict[str, Reader]
    write: Callable[[dict[str, Any]], None]
    in_use: Callable[["RtdePeer", str], bool]  # an input has one owner


class RtdePeer(Peer):
    def __init__(self, link: socket.socket, registers: Registers) -> None:
        super().__init__(link)
        self.owned: set[str] = set()
        self._registers = registers
        self._inputs: list[tuple[list[str], struct.Struct]] = []
        self._readers: list[Reader] = []
        self._layout = struct.Struct(">")
        self._started = False
        self._cycles, self._every = 0, 1

    def publish(self) -> None:
        self._cycles += 1
        if self._started and self._cycles % self._every == 0:
            values = [value for reader in self._readers for value in reader()]
            self.send(rtde_packet("U", b"\1" + self._layout.pack(*values)))

    def handle(self) -> None:
        while self.open and len(self.incoming) >= RTDE_HEADER.size:
            size, kind = RTDE_HEADER.unpack_from(self.incoming)
            if len(self.incoming) < size:
                return
            body = bytes(self.incoming[RTDE_HEADER.size : size])
            del self.incoming[:size]
            try:
                reply = self._answer(chr(kind), body) if size >= RTDE_HEADER.size else None
            except (struct.error, LookupError, ValueError, ArithmeticError):
                reply = None
            self.open = reply is not None
            if reply:
                self.send(rtde_packet(chr(kind), reply))

    def _answer(self, kind: str, body: bytes) -> bytes | None:
        """None for a packet that makes no sense, which ends the connection."""
        match kind:
            case "U":
                names, layout = self._inputs[body[0] - 1]
                self._registers.write(dict(zip(names, layout.unpack(body[1:]), strict=False)))
                return b""
            case "V":
                return bytes([body == b"\0\2"])
            case "v":
                return struct.pack(">4I", *self._registers.version, 0, 0)
            case "O":
                return self._set_up_outputs(struct.unpack(">d", body[:8])[0], _names(body[8:]))
            case "I":
                return self._set_up_inputs(_names(body))
            case "S" | "P":
                self._started = kind == "S"
                return b"\1"
        return None

    def _set_up_outputs(self, frequency: float, names: list[str]) -> bytes:
        kinds = [field_type(name) for name in names]
        if NOT_FOUND not in kinds:
            self._every = max(round(1 / (frequency * self._registers.period)), 1)
            self._layout = _layout(kinds)
            self._readers = [
                self._registers.outputs.get(name) or _zeros(kind)
                for name, kind in zip(names, kinds, strict=True)
            ]
        return b"\1" + ",".join(kinds).encode()

    def _set_up_inputs(self, names: list[str]) -> bytes:
        kinds = ["IN_USE" if self._registers.in_use(self, name) else field_type(name) for name in names]
        if not set(kinds) <= set(FORMATS):
            return b"\0" + ",".join(kinds).encode()
        self.owned.update(names)
        self._inputs.append((names, _layout(kinds)))
        return bytes([len(self._inputs)]) + ",".join(kinds).encode()


def _names(listed: bytes) -> list[str]:
    return listed.decode().rstrip(",").split(",")


def _layout(kinds: list[str]) -> struct.Struct:
    return struct.Struct(">" + "".join(FORMATS[kind] for kind in kinds))


def _zeros(kind: str) -> Reader:
    zeros = [0] * int(FORMATS[kind][:-1] or 1)
    return lambda: zeros
