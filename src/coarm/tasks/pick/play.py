"""Playing scenes to their end, and the rates that come of it."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from coarm.physics.bench import Outcome
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.oracle import oracle_pick
from coarm.tasks.pick.picks import Failures, ranked_picks
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.tasks.pick.view import View

Scorer = Callable[[View], np.ndarray]
"""A score for each of the view's cells. Zero or less means that it would rather not try there."""
Picker = Callable[[Scene], Iterator[Outcome]]
"""Makes attempts in a scene for as long as it sees one worth making."""

Purpose = Literal["eval", "check", "result"]

FAILURES_IN_A_ROW = 3
LEAST_CLEARED = 0.95
_STREAMS = {"eval": 1, "check": 4, "result": 5}  # none shares a scene with another, or with training


@dataclass(frozen=True)
class Rates:
    attempts: int
    success_rate: float
    centre_rate: float
    collision_rate: float
    cleared_rate: float

    @property
    def counted_success_rate(self) -> float:
        """Success, marked down by what was left if that is too much, so that easy picks cannot carry it."""
        return self.success_rate * (1 if self.cleared_rate >= LEAST_CLEARED else self.cleared_rate)


def by_score(scorer: Scorer, eye: Eye | None = None) -> Picker:
    def attempts(scene: Scene) -> Iterator[Outcome]:
        failures = Failures()
        while True:
            view = scene.view(eye=eye)
            pick = next(ranked_picks(view, scorer(view), scene.settings.cup, failures), None)
            if pick is None:
                return
            outcome = scene.bench.attempt(pick.position, pick.normal)
            if not outcome.lifted:
                failures.add(view, pick, outcome.sealed)
            yield outcome

    return attempts


def by_oracle(scene: Scene) -> Iterator[Outcome]:
    while pick := oracle_pick(scene.bench):
        yield scene.bench.attempt(*pick)


def play(scene: Scene, picker: Picker) -> Iterator[Outcome]:
    """Until the picker offers no pick, or fails three times in a row."""
    in_a_row = 0
    for outcome in picker(scene):
        yield outcome
        in_a_row = 0 if outcome.lifted else in_a_row + 1
        if in_a_row == FAILURES_IN_A_ROW:
            return


class Exam:
    """A fixed series of scenes, the same for every picker that takes it."""

    def __init__(self, settings: SceneSettings, seed: int, purpose: Purpose = "eval") -> None:
        self.settings, self._seeds = settings, (seed, _STREAMS[purpose])
        self._oracle: dict[int, list[Outcome]] = {}
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A picker that is still at it on another thread stops, so that Ctrl-C need not wait for it."""
        self._closed = True

    def scene(self, number: int) -> Scene:
        return Scene(self.settings, np.random.default_rng([*self._seeds, number]))

    def oracle(self, number: int) -> list[Outcome]:
        if number not in self._oracle:
            self._oracle[number] = list(play(self.scene(number), by_oracle))
        return self._oracle[number]

    def take(self, picker: Picker, attempts: int, show: Callable[[int], None] = lambda _: None) -> Rates:
        """Whole scenes until there are enough attempts, or it is plain that the picker will not make them."""
        outcomes: list[Outcome] = []
        scenes = ceiling = 0
        while len(outcomes) < attempts and scenes < 5 + attempts // 3:
            if self._closed:
                raise CancelledError
            outcomes += self.oracle(scenes) if picker is by_oracle else play(self.scene(scenes), picker)
            ceiling += sum(outcome.lifted for outcome in self.oracle(scenes))
            scenes += 1
            show(min(len(outcomes), attempts))
        lifted, count = sum(outcome.lifted for outcome in outcomes), max(len(outcomes), 1)
        return Rates(
            attempts=len(outcomes),
            success_rate=lifted / count,
            centre_rate=sum(outcome.centred for outcome in outcomes) / count,
            collision_rate=sum(outcome.collided for outcome in outcomes) / count,
            cleared_rate=lifted / max(ceiling, 1),
        )
