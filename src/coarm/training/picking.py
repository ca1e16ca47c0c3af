"""The driver for one agent that learns to pick. A round is one attempt."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from jaxtyping import PyTree

from coarm.learn.pick.learner import QLearner
from coarm.learn.pick.policy import PickPolicy
from coarm.learn.pick.rim_learner import learner_of, worth_touching
from coarm.learn.protocol import LearnerState
from coarm.tasks.pick.play import Exam, by_score
from coarm.tasks.pick.practice import Practice
from coarm.tasks.pick.scenes import SceneSettings, close_up
from coarm.tasks.pick.sight import Attempt
from coarm.training.members import all_finite
from coarm.training.pick_settings import PickSettings
from coarm.training.session import Schedule

_TALLIES = ("attempts", "lifted", "centred", "greedy", "greedy_lifted")


class PickDriver:
    steps_per_round = 1

    def __init__(
        self,
        learner: QLearner,
        practice: Practice,
        rounds: int,
        seed: int,
        agent: int = 0,
        trial: Callable[[PickPolicy], dict[str, float]] | None = None,
        state: LearnerState | None = None,
    ) -> None:
        """Without a `trial` to measure it by, the learning curve comes from the training attempts alone."""
        self.learner, self.practice, self.trial = learner, practice, trial
        self.touches = learner.settings.touches
        self._rounds, self._seeds = rounds, (seed, 2, agent)
        self.state = state or learner.init(seed, practice.view(), rounds)
        self._tally = np.zeros(len(_TALLIES), np.int32)

    def advance(self, start: int, stop: int) -> None:
        for number in range(start, stop):
            random = np.random.default_rng([*self._seeds, number])
            # JAX works on the last update while this renders the next frame.
            view = self.practice.view()
            scores, offered, chance = self.learner.act(self.state, view, random, number / self._rounds)
            pick = self.practice.best(scores) or self.practice.best(np.ones(len(scores)))
            assert pick is not None  # `view` has seen to that
            greedy, follows = offered[pick.index], not self.practice.is_fresh
            touched = worth_touching(view, chance, self.touches, random)
            touches = [Attempt(**vars(each))._replace(lifted=np.nan) for each in self.practice.touch(touched)]
            outcome = self.practice.attempt(pick)
            attempts = [Attempt(**vars(outcome)), *touches]
            memory = self.learner.remember(view, [pick.index, *touched], attempts, follows)
            self.state = self.learner.update(self.state, memory, np.uint32(random.integers(2**32)))
            self._tally += [1, outcome.lifted, outcome.centred, greedy, greedy and outcome.lifted]

    def is_finite(self) -> bool:
        return all_finite(self.state.weights["q"])

    def check(self) -> dict[str, float]:
        """Rates over the training attempts since the last check, exploration included."""
        attempts, lifted, centred, greedy, greedy_lifted = self._tally.tolist()
        self._tally[:] = 0
        row = {
            "training_success_rate": lifted / max(attempts, 1),
            "training_centre_rate": centred / max(attempts, 1),
            "greedy_success_rate": greedy_lifted / max(greedy, 1),
        }
        return row | (self.trial(self.learner.policy(self.state.weights)) if self.trial else {})

    def snapshot(self) -> PyTree:
        return {"learner": self.state, "place": self.practice.place, "tally": self._tally.copy()}

    def restore(self, snapshot: PyTree) -> None:
        self.state, self._tally = snapshot["learner"], np.array(snapshot["tally"])
        self.practice.go_to(snapshot["place"])

    def policy(self) -> PyTree:
        return self.learner.policy(self.state.weights).weights

    def weights(self) -> PyTree:
        return self.state.weights


def practice_for(settings: PickSettings, learner: QLearner, scenes: SceneSettings, stream: int) -> Practice:
    scenes = replace(scenes, cup=replace(scenes.cup, holds_on_contact=settings.suction == "on-contact"))
    scenes = close_up(scenes) if learner.settings.network == "rim" else scenes
    return Practice(scenes, settings.seed, stream, learner.policy_of(None).eye)


def agent_driver(settings: PickSettings, scenes: SceneSettings, agent: int, checked: int = 100) -> PickDriver:
    """All agents start from the same weights, and each has scenes of its own.

    With `until` in the settings, each check makes `checked` greedy attempts.
    """
    learner, exam = learner_of(settings.learner, scenes.cup.radius), Exam(scenes, settings.seed, "check")

    def trial(policy: PickPolicy) -> dict[str, float]:
        rates = exam.take(by_score(policy, policy.eye), checked)
        return {
            name: getattr(rates, name) for name in ("success_rate", "cleared_rate", "counted_success_rate")
        }

    practice = practice_for(settings, learner, scenes, agent)
    return PickDriver(
        learner, practice, settings.attempts, settings.seed, agent, None if settings.until is None else trial
    )


def schedule_of(settings: PickSettings) -> Schedule:
    score = "greedy_success_rate" if settings.until is None else "counted_success_rate"
    return Schedule(settings.attempts, settings.check_every, settings.until, score, settings.check_growth)
