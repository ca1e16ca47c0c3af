"""From a search's trials to a winner that has been confirmed on fresh seeds."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from coarm.errors import CoarmError
from coarm.progress import say
from coarm.runs.folder import Metrics
from coarm.studies.folder import kept_outcome
from coarm.studies.schedule import Job, run_jobs
from coarm.studies.search import changed
from coarm.studies.trials import Trials
from coarm.studies.workers import Workers
from coarm.workflows.experiment import Experiment

# The column that steers the search, and the result that confirms its winner.
SCORES = {
    "reach": ("success_rate", "success_rate"),
    "task": ("success_rate", "model_success_rate"),
    "pick": ("counted_success_rate", "counted_success_rate"),
    "gym": ("mean_return", "mean_return"),
}
MOST_SEEDS = 100

_FRESH = 2**30  # seeds this far from the search's are for confirming


def train_trial(
    experiment: Experiment, chosen: dict[str, Any], seed: int, watch: Callable[[Metrics], None]
) -> None:
    replace(experiment, settings=changed(experiment.settings, chosen))(seed, {}, watch)


def find_winner(
    search: Trials,
    pool: Workers,
    confirm: Callable[[Any], list[float]],
    target: float,
    deadline: float,
    most: float,
) -> tuple[Any, list[float], list[Any]]:
    """The winning trial, its scores, and all trials.

    Each trial that passes is a candidate, until one is confirmed. If none passes in time, the best one is.
    """
    confirmed: dict[int, list[float]] = {}
    while True:
        tried = search.recovered().trials
        ended = [trial for trial in tried if trial.state.name == "COMPLETE"]
        over = time.monotonic() > deadline or len(tried) >= most
        candidates = [trial for trial in ended if trial.user_attrs["passed"]]
        if over and not candidates:
            if not ended:
                raise CoarmError("no trial came to its end. Give it more --minutes or --trials.")
            candidates = [max(ended, key=lambda trial: trial.value)]
        for trial in candidates:
            if trial.number not in confirmed:
                confirmed[trial.number] = confirm(trial)
            if min(confirmed[trial.number]) >= target:
                return trial, confirmed[trial.number], tried
        if over:
            number = max(confirmed, key=lambda number: min(confirmed[number]))
            return tried[number], confirmed[number], tried
        search.search(pool, deadline, most)


def confirmed_scores(
    experiment: Experiment, pool: Workers, folder: Path, seed: int, seeds: int, trial: Any
) -> list[float]:
    """Of whole runs, with their evaluations, on seeds that no trial had."""
    experiment = replace(experiment, settings=changed(experiment.settings, trial.user_attrs["chosen"]))
    name, jobs = f"trial-{trial.number}", []
    for index in range(seeds):
        fresh = (seed + _FRESH + trial.number * MOST_SEEDS + index) % 2**31
        work = functools.partial(experiment, fresh)
        jobs.append(Job(name, fresh, folder / "runs" / f"{name}-seed{fresh}", None, None, work))
    if todo := [job for job in jobs if kept_outcome(job.folder) is None]:
        say(f"Confirming trial {trial.number} on fresh seeds.")
        run_jobs(todo, pool)
    outcomes = (kept_outcome(job.folder) for job in jobs)
    values = (outcome.values[SCORES[experiment.train][1]] if outcome else None for outcome in outcomes)
    scores = [-math.inf if value is None else value for value in values]
    say(f"Trial {trial.number} on fresh seeds: {', '.join(f'{score:.4g}' for score in scores)}.")
    return scores
