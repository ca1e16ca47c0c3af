"""A vacuum valve on a digital output, with a vacuum switch on an input."""

import time
from typing import Protocol

from coarm.cell.robot import GripperSection
from coarm.errors import InputError
from coarm.robots.grippers.waiting import wait_until
from coarm.robots.state import State

_READ_BACK = 1.0  # seconds


class Pins(Protocol):
    def read(self) -> State: ...

    def set_output(self, pin: int, level: bool) -> None: ...


class VacuumGripper:
    def __init__(self, pins: Pins, settings: GripperSection) -> None:
        if settings.valve_pin is None or settings.switch_pin is None:
            raise InputError(
                "a vacuum tool needs robot.gripper.valve_pin and robot.gripper.switch_pin in the cell. "
                "coarm does not guess, since anything may be wired to an output."
            )
        self._pins, self._settings = pins, settings
        self._valve, self._switch = settings.valve_pin, settings.switch_pin

    def activate(self) -> None:
        if self._switch_closed() and not self._is_set(self._valve, self._settings.valve_level):
            raise InputError(
                f"input {self._switch} shows a vacuum while the valve is off, so every grip would seem to "
                "hold. Check robot.gripper.switch_pin, switch_level and valve_level."
            )

    def grip(self) -> None:
        self._set(self._valve, self._settings.valve_level)

    def release(self) -> None:
        settings = self._settings
        self._set(self._valve, not settings.valve_level)
        if settings.blow_off_pin is not None:
            try:
                self._set(settings.blow_off_pin, True)
                time.sleep(settings.blow_off)
            finally:
                self._set(settings.blow_off_pin, False)
        wait_until(lambda: not self._switch_closed(), settings.timeout, "the vacuum did not fall on release.")

    def holding(self) -> bool:
        return self._is_set(self._valve, self._settings.valve_level) and self._switch_closed()

    def close(self) -> None:
        pass

    def _switch_closed(self) -> bool:
        return bool(self._pins.read().inputs >> self._switch & 1) == self._settings.switch_level

    def _is_set(self, pin: int, level: bool) -> bool:
        return bool(self._pins.read().outputs >> pin & 1) == level

    def _set(self, pin: int, level: bool) -> None:
        """The controller acknowledges nothing, so read the pin back."""
        self._pins.set_output(pin, level)
        wait_until(lambda: self._is_set(pin, level), _READ_BACK, f"digital output {pin} did not switch.")
