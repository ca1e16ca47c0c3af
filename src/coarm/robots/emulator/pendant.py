"""What a person, or bad luck, can do to a controller. Each is a line of text on the pendant's port."""

import json
import socket
from collections.abc import Callable
from typing import Any

import numpy as np

from coarm.errors import InputError, unknown_name
from coarm.robots.emulator.controller import Controller
from coarm.robots.state import RUNNING, Program, Safety

PENDANT_PORT = 30100
_POWER_OFF = 3


class Pendant:
    """Each public method but `answer` is an action. Its arguments are numbers."""

    def __init__(self, controller: Controller, more_status: Callable[[], dict[str, Any]] = dict) -> None:
        self._controller, self._more_status = controller, more_status
        self.frozen = self.link_dropped = self.registers_reserved = self.scripts_ignored = False
        self.connections_to_refuse = 0

    def answer(self, line: str) -> str:
        name, *values = line.split() or ["status"]
        actions = [name.replace("_", "-") for name in vars(Pendant) if name[0] != "_" and name != "answer"]
        try:
            if name not in actions:
                raise unknown_name("action", name[:40], actions)
            numbers = [float(value) for value in values]
            if not np.isfinite(numbers).all():
                raise ValueError("its values must be finite")
            getattr(self, name.replace("-", "_"))(*numbers)
        except (TypeError, ValueError) as error:
            return json.dumps({"error": f"{name[:40]}: {error}"}) + "\n"
        return json.dumps(self._status()) + "\n"

    def status(self) -> None:
        pass

    def protective_stop(self, still_playing: float = 0) -> None:
        """With 1, the program goes on showing as it did."""
        program = self._controller.program
        self._controller.protective_stop("injected")
        if still_playing:
            self._controller.program = program

    def safeguard_stop(self) -> None:
        self._controller.safety = Safety.SAFEGUARD_STOP
        self._controller.pause()

    def emergency_stop(self) -> None:
        self._controller.safety = Safety.ROBOT_EMERGENCY_STOP
        self._controller.pause()

    def power_off(self) -> None:
        self._controller.mode = _POWER_OFF
        self._controller.stop_program("a loss of power")

    def pause(self) -> None:
        self._controller.pause()

    def stop(self) -> None:
        self._controller.stop_program("the pendant")

    def play(self) -> None:
        """Resume a paused program, or start one of the user's own."""
        if self._controller.program == Program.STOPPED:
            self._controller.start_program()
        self._controller.play()

    def slider(self, fraction: float) -> None:
        self._controller.slider = float(np.clip(fraction, 0, 1))

    def limit_speed(self, speed: float) -> None:
        self._controller.speed_cap = abs(speed)

    def lag_ms(self, lag: float) -> None:
        self._controller.world.set_lag(float(np.clip(lag, 2, 1000)) / 1000)

    def local(self) -> None:
        self._controller.remote = False

    def payload(self, mass: float) -> None:
        self._controller.payload = mass

    def jog(self, q1: float, q2: float, q3: float, q4: float, q5: float, q6: float) -> None:
        self._controller.jog(np.array([q1, q2, q3, q4, q5, q6]))

    def object(self, present: float = 1) -> None:
        """Hold something against the gripper, or take it away."""
        self._controller.world.sealed = bool(present)

    def freeze(self) -> None:
        self.frozen = True

    def drop_link(self) -> None:
        self.link_dropped = True

    def reserve_registers(self) -> None:
        self.registers_reserved = True

    def ignore_scripts(self) -> None:
        self.scripts_ignored = True

    def refuse_connections(self, count: float) -> None:
        self.connections_to_refuse = int(count)

    def clear(self) -> None:
        """End every fault. A program that a fault has paused goes on, as if someone had pressed play."""
        controller = self._controller
        controller.safety, controller.mode, controller.remote = Safety.NORMAL, RUNNING, True
        controller.slider, controller.speed_cap = 1.0, np.inf
        controller.payload = controller.world.cell.tool.mass
        self.frozen = self.registers_reserved = self.scripts_ignored = False
        self.connections_to_refuse = 0
        controller.play()

    def _status(self) -> dict[str, Any]:
        controller, world = self._controller, self._controller.world
        return {
            "time": controller.time,
            "joints": world.joints.tolist(),
            "speed": float(np.abs(world.data.qvel[:6]).max()),
            "tool": world.data.site("tcp").xpos.tolist(),
            "safety": Safety(controller.safety).name.lower(),
            "program": Program(controller.program).name.lower(),
            "gripping": world.gripping,
            "holding": world.holding,
            "outputs": controller.outputs,
            "events": controller.events,
        } | self._more_status()


def press(host: str, action: str) -> dict[str, Any]:
    """Do something to the emulator at `host`, such as "slider 0.5". Returns its status afterwards."""
    try:
        with socket.create_connection((host, PENDANT_PORT), 5) as link, link.makefile("rb") as replies:
            link.sendall(f"{' '.join(action.split())}\n".encode())
            status = json.loads(replies.readline())
    except (OSError, ValueError) as error:
        raise InputError(f"no emulator answers at {host} ({error}). Start one: coarm emulate") from error
    if "error" in status:
        raise InputError(status["error"])
    return status
