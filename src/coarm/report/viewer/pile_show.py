"""Simulated piles, which the user can have picked one object at a time."""

import itertools

import viser

from coarm.cell.cell import Cell
from coarm.learn.pick.policy import PickPolicy
from coarm.report.viewer.pick_show import PICKS, PickShow
from coarm.report.viewer.server import button
from coarm.tasks.pick.of_cell import zone_of
from coarm.tasks.pick.picks import Failures, ranked_picks
from coarm.tasks.pick.play import Exam

_MOST_CELLS = 20_000


class PileShow(PickShow):
    def __init__(self, server: viser.ViserServer, cell: Cell, policy: PickPolicy, exam: Exam) -> None:
        self._wants_pick, self._wants_scene = button(server, "Make this pick"), button(server, "New scene")
        super().__init__(server, cell, zone_of(cell).floor)
        self._policy, self._scenes = policy, map(exam.scene, itertools.count())
        self._new_scene()

    def step(self) -> None:
        super().step()
        if self._wants_scene():
            self._new_scene()
        if self._wants_pick() and self._picks:
            outcome = self._scene.bench.attempt(self._picks[0].position, self._picks[0].normal)
            if not outcome.lifted:
                self._failures.add(self._view, self._picks[0], outcome.sealed)
            self._look(
                "Lifted." if outcome.lifted else "The grip was lost." if outcome.sealed else "No seal."
            )

    def _new_scene(self) -> None:
        self._scene, self._failures = next(self._scenes), Failures()
        self._look("A new scene.")

    def _look(self, news: str) -> None:
        scene, cup, frame = self._scene, self._scene.settings.cup, self._scene.photograph()
        self._view = view = self._policy.eye.view(frame, scene.base_from_camera, scene.zone, _MOST_CELLS)
        self._picks = list(
            itertools.islice(ranked_picks(view, self._policy(view), cup, self._failures), PICKS)
        )
        left = f"{news} {len(scene.bench.remaining)} objects are left, in MuJoCo."
        self.draw(
            frame,
            self._policy.eye.corrected(scene.base_from_camera),
            view,
            self._policy.judge(view)[1],
            self._picks,
            left,
        )
