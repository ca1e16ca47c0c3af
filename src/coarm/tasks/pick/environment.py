"""`coarm/Pick-v0`: an episode is one scene, and an action is a cell of the heightmap."""

from pathlib import Path
from typing import Any, get_args

import gymnasium
import numpy as np
from gymnasium import spaces

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.errors import InputError, unknown_name
from coarm.physics.bench import Outcome
from coarm.physics.items import ObjectSet
from coarm.physics.pile import Layout
from coarm.tasks.pick.of_cell import scenes_of
from coarm.tasks.pick.picks import surface_at
from coarm.tasks.pick.play import FAILURES_IN_A_ROW
from coarm.tasks.pick.scenes import Scene, randomised
from coarm.tasks.pick.view import look
from coarm.vision.heightmap import BELOW_TABLE

Observation = dict[str, Any]


class PickEnv(gymnasium.Env[Observation, np.ndarray]):
    """The reward is 1 for a lift. It ends when no object is left, or after three failures in a row."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        arm: str | None = None,
        cell: str | Path | Cell | None = None,
        objects: ObjectSet = "mixed",
        scene: Layout = "heap",
        randomise: bool = False,
        render_mode: str | None = None,
    ) -> None:
        for kind, name, choices in (("objects", objects, ObjectSet), ("scene", scene, Layout)):
            if name not in get_args(choices):
                raise unknown_name(kind, name, get_args(choices))
        self._settings, self._randomise = scenes_of(choose_cell(arm, cell), objects, scene), randomise
        self.render_mode = render_mode
        shape = self._settings.zone.area().shape
        self.action_space = spaces.MultiDiscrete(list(shape))
        self.observation_space = spaces.Dict(
            heights=spaces.Box(-BELOW_TABLE, 0.5, shape, np.float32),
            colours=spaces.Box(0, 255, (*shape, 3), np.uint8),
            seen=spaces.MultiBinary(shape),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        settings = randomised(self._settings, self.np_random) if self._randomise else self._settings
        self._scene, self._in_a_row = Scene(settings, self.np_random), 0
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict]:
        if not self.action_space.contains(np.asarray(action)):
            raise InputError(f"the action {action} is not a row and a column of the heightmap.")
        bench, outcome = self._scene.bench, Outcome(False, False, False, np.inf)
        if self._on_objects[tuple(action)]:
            outcome = bench.attempt(*surface_at(self._heightmap, action, bench.cup.radius))
        self._in_a_row = 0 if outcome.lifted else self._in_a_row + 1
        left = sum(bench.inside(bench.data.xipos[body]) for body in bench.remaining)
        info = {**vars(outcome), "objects_left": left, "is_success": not left}
        return (
            self._observe(),
            float(outcome.lifted),
            not left or self._in_a_row >= FAILURES_IN_A_ROW,
            False,
            info,
        )

    def render(self) -> Any:
        return self._frame.color if self.render_mode else None

    def _observe(self) -> Observation:
        scene = self._scene
        self._frame = scene.photograph()
        self._heightmap, self._on_objects = heightmap, _ = look(
            self._frame, scene.base_from_camera, scene.zone
        )
        heights = np.clip(np.nan_to_num(heightmap.heights), -BELOW_TABLE, 0.5)
        return {
            "heights": heights,
            "colours": np.array(heightmap.color),
            "seen": heightmap.seen.astype(np.int8),
        }
