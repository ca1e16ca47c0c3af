"""The trials of a search. Workers share them through Optuna's journal, which is lines of JSON."""

import math
import time
import warnings
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, NamedTuple

from coarm.errors import CoarmError, InputError, import_extra
from coarm.progress import progress_bar
from coarm.runs.folder import Metrics
from coarm.studies.search import Space, suggested
from coarm.studies.workers import Workers

_FAILURES_IN_A_ROW = 5


class Trials(NamedTuple):
    journal: Path
    name: str
    stop: Path  # a file whose presence ends the trials that are running
    space: Space
    # Trains with these changes and this seed, and shows each check to the watcher.
    train: Callable[[dict[str, Any], int, Callable[[Metrics], None]], object]
    score: str  # a column of the checks
    passing: float  # a check that scores this ends its trial, as a candidate
    steps: float  # of a whole trial
    longest: float  # seconds
    seed: int

    def open(self, draw: int = 0) -> Any:
        optuna = import_extra("optuna", "tune")
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            backend = optuna.storages.journal.JournalFileBackend(str(self.journal))
            storage = optuna.storages.JournalStorage(backend)
            others = set(optuna.get_all_study_names(storage)) - {self.name}
        except (ValueError, LookupError, TypeError, AssertionError) as error:
            raise InputError(f"{self.journal}: is damaged ({error}). Choose another --out.") from error
        if others:
            raise InputError(
                f"{self.journal.parent}: holds a search of other settings. Choose another --out."
            )
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.TPESampler(seed=(self.seed + draw) % 2**31, n_startup_trials=6)
        return optuna.create_study(
            storage=storage,
            study_name=self.name,
            direction="maximize",
            load_if_exists=True,
            sampler=sampler,
            pruner=optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=4),
        )

    def recovered(self) -> Any:
        """After a kill, the journal may end in half a line, and some trials never ended."""
        self.journal.with_name(f"{self.journal.name}.lock").unlink(missing_ok=True)
        self.stop.unlink(missing_ok=True)
        if self.journal.exists():
            with self.journal.open("r+b") as file:
                file.truncate(file.read().rfind(b"\n") + 1)
        study = self.open()
        for trial in study.trials:
            if trial.state.name == "RUNNING":
                study.tell(trial.number, state=type(trial.state).FAIL)
        return study

    def search(self, workers: Workers, deadline: float, most: float) -> None:
        """Until a trial passes, the time is up, or there are `most` trials."""
        study, began, failures = self.recovered(), time.monotonic(), 0
        started, earlier = len(study.trials), len(study.trials)
        running: set[Future] = set()
        with progress_bar("Searching", max(deadline - began, 1e-3)) as show:
            while True:
                while len(running) < workers.count and started < most and not self.stop.exists():
                    running.add(workers.submit(self._one, started))
                    started += 1
                if not running:
                    return
                done, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
                for error in (future.exception() for future in done):
                    if (failures := failures + 1 if error else 0) == _FAILURES_IN_A_ROW:
                        raise CoarmError(f"{failures} trials in a row failed. The last: {error}") from error
                trials = study.get_trials(deepcopy=False)
                if time.monotonic() > deadline or any(it.user_attrs.get("passed") for it in trials[earlier:]):
                    self.stop.touch()
                best = max((it.user_attrs.get("score", -math.inf) for it in trials), default=-math.inf)
                note = f"{len(trials)} trials" + f", best {self.score.replace('_', ' ')} {best:.3f}" * (
                    best > -math.inf
                )
                show(min(time.monotonic(), deadline) - began, note)

    def _one(self, draw: int) -> None:
        self.open(draw).optimize(self._objective, n_trials=1)

    def _objective(self, trial: Any) -> float:
        """The first trial has the settings that the search starts from."""
        chosen, began = suggested(trial, self.space) if trial.number else {}, time.monotonic()
        trial.set_user_attr("chosen", chosen)
        last: dict[str, float] = {}

        def watch(metrics: Metrics) -> None:
            last.update(metrics[-1])
            trial.report(self._merit(last), len(metrics))
            if last[self.score] >= self.passing or last["steps"] >= self.steps:
                raise _Ended  # before the evaluation, which only the winner needs
            if time.monotonic() - began > self.longest or self.stop.exists():
                raise _Ended
            if trial.should_prune():
                raise import_extra("optuna", "tune").TrialPruned

        try:
            self.train(chosen, (self.seed + trial.number) % 2**31, watch)
        except _Ended:
            pass
        finally:
            if last:
                for name, value in (("score", last[self.score]), ("steps", last["steps"])):
                    trial.set_user_attr(name, value)
                trial.set_user_attr("passed", last[self.score] >= self.passing)
        return self._merit(last)

    def _merit(self, check: dict[str, float]) -> float:
        """Among trials that never succeed, the one that comes closer is better."""
        error = abs(check.get("median_error", 0.0))
        return check[self.score] - 0.1 * error / (error + 0.1)


class _Ended(Exception):
    pass
