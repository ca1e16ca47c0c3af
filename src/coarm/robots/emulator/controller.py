"""The emulated controller: its program, its safety state and its servo, one cycle at a time."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from coarm.physics.model import TIMESTEP
from coarm.robots.state import RUNNING, Program, Safety
from coarm.robots.world import World

JUMP = 0.05  # radians from one target to the next that make a protective stop
_BRAKING = 10.0  # rad/s^2


class Controller:
    """Like a real one, it goes back to its last target when a pause or a safeguard stop ends."""

    def __init__(self, world: World, period: float) -> None:
        self.world, self.period = world, period
        self.time = 0.0
        self.safety: int = Safety.NORMAL
        self.mode: int = RUNNING
        self.program: int = Program.STOPPED
        self.slider = 1.0
        self.speed_cap = np.inf  # rad/s, as a safety configuration may set
        self.remote = True
        self.payload = world.cell.tool.mass
        self.inputs = self.outputs = 0
        self.events: Counter[str] = Counter()
        self.announce: Callable[[str], None] = lambda _: None
        self.on_target: Callable[[float, np.ndarray], None] = lambda *_: None
        self._target: np.ndarray | None = None
        self._setpoint, self._speed = world.joints, np.zeros(6)
        self._fastest = np.radians(world.cell.model.speed_deg)

    @property
    def may_move(self) -> bool:
        return self.safety in (Safety.NORMAL, Safety.REDUCED) and self.mode == RUNNING

    @property
    def at_rest(self) -> bool:
        return not self._speed.any()

    def note(self, event: str) -> None:
        self.events[event] += 1
        self.announce(event)

    def start_program(self) -> None:
        self.program, self._target = Program.PLAYING, None
        self.note("program started")

    def stop_program(self, cause: str) -> None:
        if self.program != Program.STOPPED:
            self.note(f"program stopped by {cause}")
        self.program, self._target = Program.STOPPED, None

    def pause(self) -> None:
        if self.program == Program.PLAYING:
            self.program = Program.PAUSED

    def play(self) -> None:
        if self.program == Program.PAUSED and self.may_move:
            self.program = Program.PLAYING

    def protective_stop(self, cause: str) -> None:
        self.safety = Safety.PROTECTIVE_STOP
        self.pause()
        self.note(f"protective stop: {cause}")

    def servo(self, target: np.ndarray | None) -> None:
        """None ends the servo, and the arm brakes."""
        before = self._setpoint if self._target is None else self._target
        if target is not None and not np.abs(target - before).max() <= JUMP:
            self.protective_stop("the target jumped")
        else:
            self._target = target

    def jog(self, joints: np.ndarray) -> None:
        self._setpoint, self._speed = joints, np.zeros(6)
        self.world.put(joints)

    def cycle(self) -> None:
        target = self._target if self.program == Program.PLAYING and self.may_move else None
        if target is None:
            self._speed *= max(1 - _BRAKING * self.period / (np.abs(self._speed).max() + 1e-12), 0)
        else:
            cap = np.minimum(self._fastest * self.slider, self.speed_cap)
            self._speed = np.clip((target - self._setpoint) / self.period, -cap, cap)
        for _ in range(round(self.period / TIMESTEP)):
            self._setpoint = self._setpoint + self._speed * TIMESTEP
            self.world.step(self._setpoint)
            if self.world.collision and target is not None and self.may_move:
                self.protective_stop(self.world.collision)
        self.time += self.period
