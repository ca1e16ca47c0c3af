"""What `ur_rtde`'s control script does with its registers, for the commands of a servo stream."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from coarm.robots.emulator.controller import Controller
from coarm.robots.state import Program

COMMAND = "input_int_register_0"
_READY, _DONE = 1, 2
_CLEAR, _SERVO, _SERVO_STOP, _PAYLOAD, _PROTECTIVE_STOP, _STOP_JOINTS, _WATCHDOG, _END = (
    0, 11, 16, 17, 31, 34, 35, 255,
)  # fmt: skip
_ANGLES = [f"input_double_register_{joint}" for joint in range(6)]
_OUTPUT_BANKS = {"standard": 0, "configurable": 8, "tool": 16}


class Script:
    """Registers hold only their latest value, and the script looks at them once a cycle."""

    def __init__(self, controller: Controller) -> None:
        self.status = 0
        self.loaded = False
        self.commands: Counter[int] = Counter()
        self._controller = controller
        self._registers: defaultdict[str, Any] = defaultdict(int)
        self._watchdog, self._fed_at = np.inf, 0.0

    def load(self) -> None:
        if self._controller.may_move and self._controller.remote:
            self._controller.start_program()
            self.loaded, self.status, self._watchdog = True, _READY, np.inf

    def write(self, values: dict[str, Any]) -> None:
        controller = self._controller
        self._registers.update(values)
        if COMMAND in values:
            self._fed_at = controller.time
            self.commands[values[COMMAND]] += 1
            if values[COMMAND] == _SERVO:
                controller.on_target(controller.time, self._target())
        for bank, first in _OUTPUT_BANKS.items():
            if mask := values.get(f"{bank}_digital_output_mask", 0) << first:
                levels = values.get(f"{bank}_digital_output", 0) << first
                controller.outputs = controller.outputs & ~mask | levels & mask
        if values.get("speed_slider_mask"):
            controller.slider = float(np.clip(values.get("speed_slider_fraction", 1), 0, 1))

    def cycle(self) -> None:
        controller, command = self._controller, self._registers[COMMAND]
        self.loaded &= controller.program != Program.STOPPED
        if not self.loaded or controller.program != Program.PLAYING:
            self._fed_at = controller.time
        elif controller.time - self._fed_at > self._watchdog:
            controller.stop_program("the watchdog")
        elif command == _SERVO:
            controller.servo(self._target())
        elif command == _CLEAR:
            self.status = _READY
        elif self.status != _DONE and self._carry_out(command):
            self.status = _DONE

    def _carry_out(self, command: int) -> bool:
        """Whether the command is done."""
        controller, value = self._controller, self._registers[_ANGLES[0]]
        if command in (_SERVO_STOP, _STOP_JOINTS):
            controller.servo(None)
            return controller.at_rest
        if command == _WATCHDOG and value > 0:
            self._watchdog = 1 / value
        elif command == _PAYLOAD:
            controller.payload = value
        elif command == _PROTECTIVE_STOP:
            controller.protective_stop("the program asked for it")
        elif command == _END:
            controller.stop_program("the client")
        else:
            controller.stop_program(f"command {command}, which is not emulated")
            return False
        return True

    def _target(self) -> np.ndarray:
        return np.array([self._registers[name] for name in _ANGLES], float)
