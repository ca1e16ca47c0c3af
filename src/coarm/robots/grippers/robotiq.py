"""Robotiq's EPick and 2F-85, through the socket that their URCap opens on the controller."""

import socket
import threading
from abc import ABC, abstractmethod

from coarm.cell.robot import GripperSection
from coarm.errors import InputError
from coarm.robots.grippers.waiting import wait_until
from coarm.robots.state import RobotStopped
from coarm.robots.ur.wire import ROBOTIQ_PORT, TIMEOUT

_ACTIVE = 3
_MOVING, _NO_OBJECT = 0, 3
_POLL = 0.02
_PATIENCE = 5.0
# Lower codes are notices, such as the EPick's grip timeout, which only means that nothing is held.
_FAULTS = {
    8: "it is too hot",
    10: "its supply voltage is low",
    11: "it is releasing by itself",
    12: "an internal fault",
    13: "its activation failed",
    14: "it draws too much current",
    15: "it has released by itself",
}


class RobotiqGripper(ABC):
    """A thread polls the gripper, so that `holding` never waits for the network."""

    def __init__(self, host: str, settings: GripperSection) -> None:
        self._settings = settings
        self._one_at_a_time = threading.RLock()
        self._closed = threading.Event()
        self._failure: str | None = None
        try:
            self._link = socket.create_connection((host, ROBOTIQ_PORT), TIMEOUT)
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"no Robotiq gripper answers at {host}, port {ROBOTIQ_PORT} ({error}). "
                "Install Robotiq's URCap on the controller, or correct tool.kind."
            ) from error
        self._replies = self._link.makefile("rb")
        try:
            # An earlier run may have left something in the gripper.
            self._requested = self._get("PRE")
            self._holding = self._detect()
        except RobotStopped:
            self.close()
            raise
        threading.Thread(target=self._poll, daemon=True).start()

    @abstractmethod
    def grip(self) -> None: ...

    @abstractmethod
    def release(self) -> None: ...

    @abstractmethod
    def _has_object(self, status: int) -> bool: ...

    def activate(self) -> None:
        if self._get("STA") == _ACTIVE:
            return  # a reset would drop whatever it holds
        self._set(ACT=0, ATR=0)
        wait_until(lambda: self._get("STA") == 0, _PATIENCE, "the gripper did not reset.")
        self._set(ACT=1)
        wait_until(lambda: self._get("STA") == _ACTIVE, _PATIENCE, "the gripper did not activate.")

    def holding(self) -> bool:
        if self._failure:
            raise RobotStopped(self._failure)
        return self._holding

    def close(self) -> None:
        self._closed.set()
        with self._one_at_a_time:
            self._replies.close()
            self._link.close()

    def _request(self, position: int, **registers: int) -> None:
        with self._one_at_a_time:
            self._requested, self._holding = position, False
            self._set(POS=position, **registers)
            self._set(GTO=1)

    def _status(self) -> int:
        """OBJ tells of the request before, until PRE echoes this one."""
        return self._get("OBJ") if self._get("PRE") == self._requested and self._get("GTO") else _MOVING

    def _detect(self) -> bool:
        if (fault := self._get("FLT")) in _FAULTS:
            raise RobotStopped(f"the gripper reports fault {fault}: {_FAULTS[fault]}.")
        return self._has_object(self._status())

    def _poll(self) -> None:
        try:
            while not self._closed.wait(_POLL):
                with self._one_at_a_time:
                    self._holding = self._detect()
        except RobotStopped as stop:
            self._failure = str(stop)

    def _set(self, **registers: int) -> None:
        request = " ".join(["SET", *(f"{name} {value}" for name, value in registers.items())])
        if (reply := self._exchange(request, reply_size=3)) != "ack":  # with no newline after it
            raise RobotStopped(f"the gripper answered {reply!r} to {request!r}.")

    def _get(self, name: str) -> int:
        echo, _, value = self._exchange(f"GET {name}").partition(" ")
        if echo != name or not value.isdigit():
            raise RobotStopped("the gripper has no power or no cable, as in an emergency stop.")
        return int(value)

    def _exchange(self, request: str, reply_size: int | None = None) -> str:
        try:
            with self._one_at_a_time:
                self._link.sendall(f"{request}\n".encode())
                reply = self._replies.read(reply_size) if reply_size else self._replies.readline(100)
        except (OSError, ValueError) as error:
            raise RobotStopped(f"the link to the gripper was lost ({error}).") from error
        if not reply:
            raise RobotStopped("the link to the gripper was lost.")
        return reply.decode(errors="replace").strip()


class EPick(RobotiqGripper):
    """Its registers give pressure as 100 minus the vacuum in percent."""

    _RELEASE = 255
    _PUMP_TENTHS = 250  # near the longest timeout, since the pump may run all through a slow approach

    def grip(self) -> None:
        if self.holding():
            return
        target, least = (
            round(100 * (1 - part)) for part in (self._settings.vacuum, self._settings.least_vacuum)
        )
        self._set(GTO=0)  # after a timeout, only a rising edge starts the pump
        self._request(target, MOD=1, FOR=least, SPE=self._PUMP_TENTHS)

    def release(self) -> None:
        self._set(GTO=0)
        self._request(self._RELEASE)
        wait_until(lambda: self._status() == _NO_OBJECT, _PATIENCE, "the EPick did not let go.")

    def _has_object(self, status: int) -> bool:
        return status in (1, 2)


class TwoFinger(RobotiqGripper):
    _OPEN, _CLOSED = 0, 255

    def grip(self) -> None:
        if not self.holding():
            self._move(self._CLOSED)

    def release(self) -> None:
        self._move(self._OPEN)
        wait_until(lambda: self._status() != _MOVING, _PATIENCE, "the gripper's fingers did not open.")

    def _move(self, position: int) -> None:
        self._request(position, SPE=round(255 * self._settings.speed), FOR=round(255 * self._settings.force))

    def _has_object(self, status: int) -> bool:
        return status == 2  # 1 is a contact while opening, which holds nothing between the fingers


ROBOTIQ_KINDS: dict[str, type[EPick | TwoFinger]] = {"epick": EPick, "2f-85": TwoFinger}
