"""Keeping the workers busy until every run of a study is done or has failed."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any, NamedTuple

from coarm.files import write_whole
from coarm.progress import progress_bar, say
from coarm.studies.folder import files_of, keep_run
from coarm.studies.workers import Workers


class Job(NamedTuple):
    name: str
    seed: int
    folder: Path
    start: Path | None  # the folder of an earlier job
    seconds: float | None  # as the study file expects
    work: Callable[[dict[str, bytes]], Any]  # from the files of the start to a run's files and its outcome


def about(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds, -1), 10):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def run_jobs(jobs: Sequence[Job], workers: Workers) -> dict[Path, str]:
    """Jobs come after those that they start from. Returns why each failed one did."""
    known = [job.seconds for job in jobs if job.seconds]
    expected = {job.folder: job.seconds or (sum(known) / len(known) if known else 1.0) for job in jobs}
    side_by_side, total = min(workers.count, len(jobs)), sum(expected.values())
    lasting = (
        f"about {about(total / min(side_by_side, workers.cores))}"
        if known
        else "how long will show after the first"
    )
    say(f"{len(jobs):,} runs to do, {side_by_side} at a time: {lasting}.")

    waiting, unfinished = list(jobs), set(expected)
    running: dict[Future, tuple[Job, float]] = {}
    failures: dict[Path, str] = {}
    done = spent = 0.0
    with progress_bar("Study", total) as show:
        while unfinished:
            while len(running) < workers.count and (job := _next_ready(waiting, unfinished)):
                running[_submit(job, workers, failures)] = (job, time.monotonic())
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, began = running.pop(future)
                if error := future.exception():
                    failures[job.folder] = _note_failure(job, error)
                else:
                    keep_run(job.folder, *future.result())
                    (job.folder / "failed.txt").unlink(missing_ok=True)
                unfinished.remove(job.folder)
                done, spent = done + expected[job.folder], spent + time.monotonic() - began
            left = f", about {about((total - done) * spent / done / side_by_side)} left" * bool(unfinished)
            show(done, f"{len(jobs) - len(unfinished)} of {len(jobs)} runs{left}")
    return failures


def _next_ready(waiting: list[Job], unfinished: set[Path]) -> Job | None:
    index = next((index for index, job in enumerate(waiting) if job.start not in unfinished), None)
    return None if index is None else waiting.pop(index)


def _submit(job: Job, workers: Workers, failures: dict[Path, str]) -> Future:
    if job.start not in failures:
        return workers.submit(job.work, files_of(job.start) if job.start else {})
    refused: Future = Future()
    refused.set_exception(RuntimeError("the run that it starts from failed."))
    return refused


def _note_failure(job: Job, error: BaseException) -> str:
    cause = getattr(error, "cause", None) or error  # Ray wraps it
    reason = (
        f"{job.name}, seed {job.seed}: {type(cause).__name__}: {str(cause).strip().partition(chr(10))[0]}"
    )
    job.folder.mkdir(parents=True, exist_ok=True)
    write_whole(job.folder / "failed.txt", f"{error}\n{error.__cause__ or ''}")
    say(f"Failed: {reason}")
    return reason
