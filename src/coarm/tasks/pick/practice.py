"""An endless series of randomised scenes to learn in."""

import numpy as np

from coarm.errors import CoarmError
from coarm.physics.bench import Outcome
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.picks import Failures, Pick, pick_at, ranked_picks
from coarm.tasks.pick.play import FAILURES_IN_A_ROW
from coarm.tasks.pick.scenes import Scene, SceneSettings, randomised
from coarm.tasks.pick.view import View

_CANDIDATES = 512  # half of those of a real look, which is as good to learn from
_MOST_EMPTY_SCENES = 30


class Practice:
    """Its whole state is `place`: the scene's number, and the cells that have been tried in it."""

    _tried: list[int]
    _view: View | None
    _failures: Failures
    _in_a_row: int

    def __init__(self, settings: SceneSettings, seed: int, agent: int = 0, eye: Eye | None = None) -> None:
        self.settings, self._seeds = settings, (seed, 0, agent)
        self.eye = eye
        self._begin(0)

    @property
    def place(self) -> np.ndarray:
        padding = FAILURES_IN_A_ROW * (self.settings.count + 1) - len(self._tried)
        return np.array([self._number, *self._tried, *[-1] * padding], np.int32)

    def go_to(self, place: np.ndarray) -> None:
        self._begin(int(place[0]))
        for index in place[1:][place[1:] >= 0]:
            self.attempt(pick_at(self._look(), int(index), self.settings.cup))

    def change_to(self, settings: SceneSettings, eye: Eye) -> None:
        """From the next scene on, which begins at once if the cup's size or the camera is much changed."""
        now = self._scene.settings
        is_other = (
            settings.cup.radius != now.cup.radius or settings.camera.ripple > 2 * now.camera.ripple + 3e-4
        )
        self.settings, self.eye = settings, eye
        if is_other:
            self._begin(self._number + 1)

    @property
    def is_fresh(self) -> bool:
        return not self._tried

    def view(self) -> View:
        """Of a scene that has something to try."""
        for _ in range(_MOST_EMPTY_SCENES):
            view = self._look() if self._in_a_row < FAILURES_IN_A_ROW else None
            if view is not None and self.best(np.ones(len(view.cells))) is not None:
                return view
            self._begin(self._number + 1)
        raise CoarmError(
            f"in {_MOST_EMPTY_SCENES} scenes in a row, the cup fitted on no object. "
            "Check pick.cup_diameter, the tool and the tote against the size of the objects."
        )

    def best(self, scores: np.ndarray) -> Pick | None:
        return next(ranked_picks(self._look(), scores, self.settings.cup, self._failures), None)

    def touch(self, indices: list[int]) -> list[Outcome]:
        """Test the seal at these cells. Nothing moves."""
        picks = [pick_at(self._look(), index, self.settings.cup) for index in indices]
        return self._scene.bench.try_seals([(pick.position, pick.normal) for pick in picks]) if picks else []

    def attempt(self, pick: Pick) -> Outcome:
        outcome = self._scene.bench.attempt(pick.position, pick.normal)
        self._tried.append(pick.index)
        self._in_a_row = 0 if outcome.lifted else self._in_a_row + 1
        if not outcome.lifted:
            self._failures.add(self._look(), pick, outcome.sealed)
        if outcome.sealed:  # otherwise nothing has moved, and the last frame still holds
            self._view = None
        return outcome

    def _begin(self, number: int) -> None:
        random = np.random.default_rng([*self._seeds, number])
        self._number, self._scene = number, Scene(randomised(self.settings, random), random)
        self._tried, self._view = [], None
        self._failures, self._in_a_row = Failures(), 0

    def _look(self) -> View:
        if self._view is None:
            self._view = self._scene.view(_CANDIDATES, self.eye)
        return self._view
