"""Measuring a reach policy in MuJoCo."""

import contextlib
import functools
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import jax
import numpy as np

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.compiling import jit
from coarm.control.evaluation import BATCH, Decide, Episodes, Scores, score, standard_episodes
from coarm.control.reach import ReachController
from coarm.files import writing_whole
from coarm.progress import progress_bar
from coarm.report.rates import confidence_interval, percent, spread
from coarm.runs.trace import HEADER, trace_rows
from coarm.workflows.result import Result


@dataclass(frozen=True)
class ReachEvaluation(Result):
    """MuJoCo's figures. An episode's error and tilt are the worst of its last 1.5 s."""

    arm: str
    episodes: int
    success_rate: float
    confidence_interval: tuple[float, float]  # 95%
    tolerance: float
    tilt_deg: float
    error_mm: dict[str, float]
    tilt_error_deg: dict[str, float]
    shake_mm: dict[str, float]  # of the commanded tool at rest
    collisions: int  # episodes with any contact
    guard_rate: float  # decisions that the guard refused

    def __str__(self) -> str:
        low, high = self.confidence_interval
        return (
            f"{self.arm} in MuJoCo: {percent(self.success_rate)} of {self.episodes:,} episodes within "
            f"{self.tolerance * 1000:g} mm and {self.tilt_deg:g} degrees "
            f"(95% interval {percent(low)} to {percent(high)}).\n"
            f"Error: median {self.error_mm['median']:.2f} mm, 99th percentile {self.error_mm['p99']:.2f} mm. "
            f"Collisions: {self.collisions}."
        )


class Measured(NamedTuple):
    summary: ReachEvaluation
    scores: Scores
    succeeded: np.ndarray
    sample: Episodes  # the first batch


class Decisions:
    """Batched decisions for any controller of one form, so they can compile while it is being trained."""

    def __init__(self, like: ReachController) -> None:
        joints = np.zeros((BATCH, 6), np.float32)
        self._example = (like, like.limiter.at_rest(joints), joints, joints[:, :3])
        self._lock, self._compiled = threading.Lock(), None

    def compiled(self) -> Any:
        with self._lock:
            if self._compiled is None:
                decide = jit(lambda controller, *rows: jax.vmap(controller.decide)(*rows))
                self._compiled = decide.lower(*self._example).compile()
            return self._compiled

    def of(self, controller: ReachController) -> Decide:
        return functools.partial(self.compiled(), jax.device_put(controller))


def measure(
    cell: Cell,
    decide: Decide,
    tolerance: float,
    tilt_deg: float,
    episodes: int,
    seed: int,
    goals: Array | None = None,
    trace: Path | None = None,
) -> Measured:
    batches: list[Scores] = []
    with (
        progress_bar("Evaluating in MuJoCo", episodes) as show,
        writing_whole(trace) if trace else contextlib.nullcontext() as file,
    ):
        for batch in standard_episodes(cell, decide, episodes, seed, goals):
            done = BATCH * len(batches)
            if not batches:
                sample = batch
            if file:
                write_traces(file, batch, done)
            batches.append(score(cell, batch))
            show(done + len(batch.goals), "")

    scores = Scores(*map(np.concatenate, zip(*batches, strict=True)))
    summary = summarise(cell, scores, tolerance, tilt_deg)
    return Measured(summary, scores, scores.successes(tolerance, tilt_deg), sample)


def write_traces(file: IO[bytes], batch: Episodes, first: int) -> None:
    file.write(b"" if first else HEADER)
    file.writelines(trace_rows(batch.trace(row, first + row)) for row in range(len(batch.goals)))


def summarise(cell: Cell, scores: Scores, tolerance: float, tilt_deg: float) -> ReachEvaluation:
    succeeded, episodes = scores.successes(tolerance, tilt_deg), len(scores.error)
    return ReachEvaluation(
        arm=cell.arm_name,
        episodes=episodes,
        success_rate=float(succeeded.mean()),
        confidence_interval=confidence_interval(int(succeeded.sum()), episodes),
        tolerance=tolerance,
        tilt_deg=tilt_deg,
        error_mm=spread(1000 * scores.error),
        tilt_error_deg=spread(scores.tilt_deg),
        shake_mm=spread(1000 * scores.shake),
        collisions=int(scores.contact.sum()),
        guard_rate=float(scores.guard_rate.mean()),
    )
