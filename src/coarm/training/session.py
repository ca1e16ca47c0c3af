"""A training run from start or checkpoint to policy, whatever steps the learners."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from jaxtyping import PyTree

from coarm.compiling import in_background
from coarm.errors import CoarmError
from coarm.progress import progress_bar
from coarm.runs.folder import Metrics, Progress, Run

CHECKPOINT_EVERY = 3.0  # seconds, or longer where saving would take over a twentieth of the time
_SLICE = 0.25  # seconds between looks at Ctrl-C and the progress bar


class Driver(Protocol):
    """Steps all agents by rounds. A round's outcome depends on its number and the snapshot alone."""

    @property
    def steps_per_round(self) -> int:
        """For each agent."""

    def advance(self, start: int, stop: int) -> None: ...

    def is_finite(self) -> bool: ...

    def check(self) -> dict[str, float]:
        """A row for the learning curve, with the schedule's `score` among its columns."""

    def snapshot(self) -> PyTree: ...

    def restore(self, snapshot: PyTree) -> None: ...

    def policy(self) -> PyTree: ...


class Schedule(NamedTuple):
    rounds: int
    check_every: int  # rounds
    until: float | None = None  # stop at the first check whose score is at least this
    score: str = "success_rate"
    growth: float = 0.0  # checks lie at least this share of the rounds so far apart

    def next_check(self, rounds: int) -> int:
        at = 0 if self.growth else rounds - rounds % self.check_every
        while at <= rounds:
            at += max(self.check_every, int(self.growth * at))
        return min(at, self.rounds)

    def is_met(self, metrics: Metrics) -> bool:
        return self.until is not None and bool(metrics) and metrics[-1][self.score] >= self.until


def train(
    driver: Driver,
    run: Run,
    schedule: Schedule,
    meanwhile: Callable[[], None] | None = None,
    watch: Callable[[Metrics], None] | None = None,
) -> Progress:
    """Go on from the run's checkpoint, if it has one, and save the policy at the end.

    `meanwhile` starts on another thread after the first round, when compiling no longer needs every core.
    `watch` gets the metrics so far after each check, and may end the run by raising.
    """
    with run.held(), _deferred_interrupt() as interrupted, progress_bar("Training", schedule.rounds) as show:
        progress = Progress(0, 0.0, [])
        if stored := run.checkpoint(driver.snapshot()):
            driver.restore(stored[0])
            progress = stored[1]
        began, save_at, stride = time.monotonic() - progress.seconds, time.monotonic() + CHECKPOINT_EVERY, 1

        while progress.rounds < schedule.rounds and not schedule.is_met(progress.metrics):
            if interrupted():
                run.save_checkpoint(driver.snapshot(), progress)
                raise KeyboardInterrupt(f"stopped and saved. Go on with: {_resume_command(run)}")
            if (now := time.monotonic()) >= save_at:
                run.save_checkpoint(driver.snapshot(), progress)
                save_at = time.monotonic() + max(CHECKPOINT_EVERY, 20 * (time.monotonic() - now))

            check_at = schedule.next_check(progress.rounds)
            stop, now = min(progress.rounds + stride, check_at), time.monotonic()
            driver.advance(progress.rounds, stop)
            _require_finite(driver, run, stop)
            if meanwhile:
                in_background(meanwhile)
                meanwhile = None
            pace = (stop - progress.rounds) / max(time.monotonic() - now, 1e-6)
            stride = max(1, min(int(pace * _SLICE), 10 * stride))

            metrics = progress.metrics
            if stop == check_at:
                row = driver.check()
                metrics = [
                    *metrics,
                    {"steps": stop * driver.steps_per_round, "seconds": _since(began), **row},
                ]
                if watch:
                    watch(metrics)
            progress = Progress(stop, _since(began), metrics)
            show(
                stop,
                f"{schedule.score.replace('_', ' ')} {metrics[-1][schedule.score]:.3f}" if metrics else "",
            )

        run.save_checkpoint(driver.snapshot(), progress)
        run.save_policy(driver.policy())
    return progress


def _since(moment: float) -> float:
    return round(time.monotonic() - moment, 3)


def _resume_command(run: Run) -> str:
    return f"coarm train {run.kind} --resume {run.path}"


def _require_finite(driver: Driver, run: Run, rounds: int) -> None:
    if not driver.is_finite():
        raise CoarmError(
            f"{run.path}: training turned to NaN by step {rounds * driver.steps_per_round:,}, and has "
            "stopped with no policy. Look for a reward or an observation that is not finite, or lower the "
            "learning rate."
        )


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """The first Ctrl-C waits for a moment when the state is whole. A second one does not."""
    asked = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield asked.is_set
        return

    def note(*_: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield asked.is_set
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if asked.is_set():
        raise KeyboardInterrupt("stopped after training ended. The policy is saved.")
