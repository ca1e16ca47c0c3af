"""Connecting to a controller, which only reads until the robot is engaged."""

import socket
import threading

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.robots.state import Identity
from coarm.robots.stream.messages import Open
from coarm.robots.streamed import StreamedRobot
from coarm.robots.ur import wire

_CB3, _E_SERIES = 3, 5


class UrRobot(StreamedRobot):
    def __init__(self, cell: Cell, host: str) -> None:
        try:
            self.host = _resolve(host)
            self._version = major, minor = wire.controller_version(self.host)
            if major not in (_CB3, _E_SERIES):
                raise InputError(
                    f"ur://{host} runs PolyScope {major}.{minor}. coarm drives CB3 (3.x) and e-Series (5.x) "
                    "directly. PolyScope X is untested, and has no dashboard to check it by: use ros2://."
                )
            model = _model(wire.ask_dashboard(self.host, "get robot model"), major)
        except OSError as error:
            raise InputError(
                f"ur://{host} does not answer as a UR controller ({error.strerror or error}). Check the "
                "address and the cable, and that RTDE and Dashboard are on under Settings > Security."
            ) from error
        series, period = ("CB3", 0.008) if major == _CB3 else ("e-Series", 0.002)
        identity = Identity(f"{series} {major}.{minor} at {host}", period, model=model)
        has_payload = minor >= (11 if major == _CB3 else 6)
        request = Open("coarm.robots.ur.link", (self.host, identity, has_payload))
        super().__init__(cell, f"ur://{self.host}", request, gripper_host=self.host)

    def in_remote_control(self) -> bool | None:
        """None before PolyScope 5.6, which cannot be asked. `ur_rtde` skips this check on some hosts."""
        if self._version < (_E_SERIES, 6):
            return None
        try:
            return wire.ask_dashboard(self.host, "is in remote control").lower() == "true"
        except OSError as error:
            raise InputError(f"ur://{self.host}: its dashboard stopped answering ({error}).") from error

    def close(self) -> None:
        stopped = self.stop_reason
        super().close()
        if stopped and self.has_streamed:
            # The stream process may have died, or ur_rtde may have uploaded its script once more.
            wire.stop_program(self.host)


def _model(answer: str, major: int) -> str | None:
    """The dashboard leaves out the "e", and before 3.12 and 5.6 it does not know the question."""
    size = answer.lower().removeprefix("ur").removesuffix("e")
    if not size.isdigit():
        return None
    return f"ur{size}e" if major == _E_SERIES and int(size) < 20 else f"ur{size}"


def _resolve(host: str) -> str:
    """In a thread, since a name server that does not answer cannot be given a timeout."""
    found: list[str] = []

    def look_up() -> None:
        try:
            found.append(socket.gethostbyname(host))
        except (OSError, UnicodeError):
            return

    thread = threading.Thread(target=look_up, daemon=True)
    thread.start()
    thread.join(wire.TIMEOUT)
    if not found:
        raise OSError("no such host")
    return found[0]
