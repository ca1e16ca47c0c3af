"""The stand-in for a real cell, without its arm: the same gaps, camera and cup, and far quicker."""

from collections.abc import Iterator

import numpy as np

from coarm.physics.suction import Cup
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.real import Record, free_spots
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.sight import Attempt
from coarm.tasks.pick.view import View


class BenchCell:
    def __init__(self, truth: SceneSettings, cup: Cup, size: float, random: np.random.Generator) -> None:
        """`cup` and `size`, the longest side of an object, are as the cell file states them."""
        self.cup, self._truth, self._size, self._random = cup, truth, size, random
        self.refill()

    def look(self, eye: Eye) -> View:
        return self._scene.view(eye=eye)

    def attempt(self, view: View, picks: Iterator[Pick], record: Record) -> bool:
        if (pick := next(picks, None)) is None:
            return False
        bench, before = self._scene.bench, set(self._scene.bench.remaining)
        outcome = bench.attempt(pick.position, pick.normal)
        record(pick, Attempt(outcome.sealed, outcome.lifted, np.nan, np.nan))
        for body in before - set(bench.remaining):
            spot = free_spots(view.heightmap, self._scene.zone, self._size, self._random)[0]
            bench.put_back(body, spot, self._random.uniform(0, 2 * np.pi))
        return True

    def refill(self) -> None:
        self._scene = Scene(self._truth, self._random)
