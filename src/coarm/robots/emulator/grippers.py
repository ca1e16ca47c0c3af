"""The grippers, as the controller shows them: Robotiq's socket, or a valve and a switch on its pins."""

from coarm.robots.emulator.controller import Controller
from coarm.robots.state import Safety

_RESPONSE = 0.06  # seconds for which a gripper still reports on the request before


class RobotiqSocket:
    def __init__(self, controller: Controller) -> None:
        self._controller, self._world = controller, controller.world
        self._suction = self._world.cell.tool.kind == "epick"
        self._written = dict.fromkeys(("ACT", "ATR", "GTO", "MOD", "POS", "SPE", "FOR", "SID", "FLT"), 0)
        self._in_effect, self._written_at = dict(self._written), 0.0

    def answer(self, request: str) -> str:
        match request.split():
            case ["SET", *pairs] if set(pairs[::2]) <= set(self._written) and len(pairs) % 2 == 0:
                if all(value.isdecimal() and len(value) <= 3 for value in pairs[1::2]):
                    self._written |= zip(pairs[::2], map(int, pairs[1::2]), strict=True)
                    self._written_at = self._controller.time
                    return "ack"
            case ["GET", name]:
                powered = self._controller.safety != Safety.ROBOT_EMERGENCY_STOP
                return f"{name} {self._readings().get(name, '?') if powered else '?'}\n"
        return "?\n"

    def cycle(self) -> None:
        if self._controller.time - self._written_at < _RESPONSE:
            return
        self._in_effect = now = dict(self._written)
        closing = now["POS"] < 100 if self._suction else now["POS"] > 127
        if not now["ACT"] or (self._suction and not now["GTO"]):
            self._world.gripping = False
        elif now["GTO"]:
            self._world.gripping = closing

    def _readings(self) -> dict[str, int]:
        now, world = self._in_effect, self._world
        # An EPick that pumps against open air knows nothing yet. Fingers know once they have closed.
        status = 2 if world.holding else 0 if self._suction and world.gripping else 3
        return now | {"PRE": now["POS"], "STA": 3 * now["ACT"], "OBJ": status}


class VacuumPins:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def cycle(self) -> None:
        controller, world = self._controller, self._controller.world
        wiring = world.cell.robot.gripper
        if wiring.valve_pin is not None and wiring.switch_pin is not None:
            world.gripping = bool(controller.outputs >> wiring.valve_pin & 1) == wiring.valve_level
            controller.inputs = (world.holding == wiring.switch_level) << wiring.switch_pin
