"""The agent in the real cell: which pick to try, and what to learn from it."""

from collections.abc import Iterable, Iterator

import numpy as np

from coarm.learn.pick.fit import CellFit, shades_at
from coarm.learn.pick.fitting import RADII, CellFitter
from coarm.learn.pick.policy import PickPolicy
from coarm.physics.suction import Cup
from coarm.tasks.pick.picks import Failures, Pick, ranked_picks
from coarm.tasks.pick.real import RealAttempt
from coarm.tasks.pick.sight import Attempt
from coarm.tasks.pick.view import CELL, View
from coarm.training.real_start import Start

_WORTH_ASKING = 0.08  # nats
_ONE_FACE = 0.03 / CELL
_NEAR_ENOUGH = 0.004  # a view made with a shift this far from the fit is still learned from


class RealAgent:
    def __init__(self, start: Start, like: View, cup: Cup, attempts: int, fits: bool) -> None:
        self.learner, self.state, self._cup = start.learner, start.state(like, attempts), cup
        # The other networks keep crops whose size depends on the cup's.
        radii = RADII if start.learner.settings.network == "rim" else {1.0: 1.0}
        self._fitter = CellFitter(cup.radius, cup.give, radii) if fits else None
        self._failures = Failures()

    @property
    def fit(self) -> CellFit | None:
        return self._fitter.fit if self._fitter else None

    def policy(self) -> PickPolicy:
        return self.learner.policy(self.state.weights, self.fit)

    def picks(
        self, view: View, policy: PickPolicy, explores: bool, random: np.random.Generator
    ) -> tuple[Iterator[Pick], np.ndarray]:
        """Best first, and for each cell whether the policy itself would choose it."""
        by_shape, score = policy.by_shape(view)
        chance, score = policy.less_leaks(view, by_shape, score)
        greedy = chance > policy.settings.least_chance
        # A face may fail for a reason of its own, which the fit would take for a fact about the whole cell.
        failed = np.minimum(self._failures.counts(view), 20)
        if explores and (asked := self._worth_asking(view, by_shape, random)) is not None:
            # It takes a second try to tell a colour that leaks from a miss.
            asked = asked * 0.3 ** np.maximum(failed - 1, 0)
            return ranked_picks(view, asked, self._cup), np.zeros_like(greedy)
        score = np.maximum(score, 1e-30) * 0.01**failed
        if greedy.any() and policy.settings.reward == "outcomes":
            # Objects come back, so the very best pick would be of one object again and again.
            odds = np.sqrt(score) * greedy
            around = view.cells[random.choice(len(odds), p=odds / odds.sum())]
            score *= np.where(greedy, 1e6, 1) * np.where(
                np.hypot(*(view.cells - around).T) < _ONE_FACE, 1e6, 1
            )
        return ranked_picks(view, score / score.max(), self._cup), greedy

    def take_in(self, attempts: Iterable[RealAttempt]) -> None:
        """Into the fit. Several at once are those of a run that is resumed."""
        count = 0
        for count, each in enumerate(attempts, start=1):  # noqa: B007
            if self._fitter:
                self._fitter.add(each.view, each.shift, each.pick.index, each.pick.normal, each.lifted)
        if self._fitter and count:
            self._fitter.refit(passes=2 if count == 1 else 5)
        if count and not each.lifted:
            self._failures.add(each.view, each.pick, each.sealed)

    def learn(self, attempt: RealAttempt, seed: np.uint32, only_keep: bool = False) -> None:
        """Into the shared network, unless it tells of this cell's camera or colours, and so not of shape."""
        view, index, fit = attempt.view, attempt.pick.index, self.fit
        outcome = Attempt(attempt.sealed, attempt.lifted, np.nan, np.nan)
        if fit is not None and not (
            np.linalg.norm(fit.shift - attempt.shift) < _NEAR_ENOUGH
            and np.isclose(fit.cup_radius, view.cup_radius or 0)
            and fit.holds[shades_at(view.colours, view.cells[[index]])] > 0.7
        ):
            outcome = Attempt(np.nan, np.nan, np.nan, np.nan)
        memory = self.learner.with_fit(fit).remember(view, [index], [outcome], follows=True)
        learner, state = self.learner, self.state
        self.state = learner.keep(state, memory) if only_keep else learner.update(state, memory, seed)

    def _worth_asking(self, view: View, chance: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
        """Scores for exploring by, or None if there is little left to learn in this view."""
        if self._fitter is None:
            return self.learner.explore(view, chance, int(self.state.private["attempts"]), random)
        # A face that takes no cup anywhere tells nothing of where the cup lands.
        likely = view.cells[chance > 0.5 * chance.max()]
        apart = np.abs(view.cells[:, None] - likely[:: len(likely) // 128 + 1]).max(axis=-1)
        information = self._fitter.information(view, random) * (apart.min(axis=1) < _ONE_FACE / 3)
        return information if information.max() > _WORTH_ASKING else None
