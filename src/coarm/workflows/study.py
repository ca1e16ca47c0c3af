"""`coarm study`."""

import functools
import hashlib
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import tyro

from coarm.errors import InputError, require_range, require_seed
from coarm.progress import say
from coarm.report.text import text_table
from coarm.studies.code import OwnCode
from coarm.studies.definition import BUILT_IN, Recipe, find_study, load_study
from coarm.studies.folder import held_folder, kept_outcome
from coarm.studies.grid import MAX_RUNS, points_of, require_known_points
from coarm.studies.schedule import Job, run_jobs
from coarm.studies.table import HEADINGS, Row, rows_of
from coarm.studies.workers import started_workers, worker_count
from coarm.workflows.result import Result

Code = Annotated[Path | Mapping[str, Any] | None, tyro.conf.arg(constructor=Path)]


@dataclass(frozen=True)
class StudyList(Result):
    studies: list[str]
    titles: list[str]

    def __str__(self) -> str:
        return "\n".join(f"{name:<14}{title}" for name, title in zip(self.studies, self.titles, strict=True))


@dataclass(frozen=True)
class Studied(Result):
    """A claim that does not hold is a result. Only a failed run makes a study fall short."""

    title: str
    quick: bool
    seeds: int
    runs: int
    cut: list[str]
    failed: list[str]
    rows: list[Row]
    folder: Path
    seconds: float  # of this command, without the runs that were done before

    @property
    def fell_short(self) -> bool:
        return bool(self.failed)

    @property
    def summary(self) -> str:
        form = "This is the QUICK form, not the whole study. " * self.quick
        lines = [f"{form}Runs: {self.runs:,}. Seeds: {self.seeds}.", *(f"Cut: {cut}" for cut in self.cut)]
        return "\n".join([*lines, *(f"FAILED: {reason}" for reason in self.failed)])

    def __str__(self) -> str:
        table = text_table([HEADINGS, *(row.cells() for row in self.rows)])
        return f"{self.title}\n{table}\n{self.summary}\nReport: {self.folder / 'report.html'}"


def study(
    name: str | Path | None = None,
    /,
    *,
    seeds: int | None = None,
    quick: bool = False,
    list: bool = False,
    out: Path | None = None,
    code: Code = None,
    workers: int | None = None,
    ray: str | None = None,
    seed: int = 0,
) -> Studied | StudyList:
    """Run a grid of settings and seeds, and judge claims by it. Started again, it skips what is done.

    Args:
        name: One that --list shows, or the path of a study file.
        seeds: How many for each point of the grid, in place of the file's number.
        quick: Run the study's smaller form.
        list: Show the studies that come with coarm.
        out: The study's folder. By default studies/NAME, or studies/NAME-quick.
        code: A Python file of yours, which is RUN, with the tasks, learners, mixing rules and reward terms
            that the study names. From Python, also a dict of them.
        workers: Runs side by side on this machine. By default one for each core.
        ray: Run on Ray: local, or a cluster's address.
        seed: The first seed.
    """
    if list:
        return StudyList([*BUILT_IN], [load_study(find_study(each)).title for each in BUILT_IN])
    if name is None:
        raise InputError(f"name a study file, or one of: {', '.join(BUILT_IN)}.")
    if ray and workers is not None:
        raise InputError("on Ray there is one worker for each of the cluster's CPUs. Leave out --workers.")
    began, file, count = time.monotonic(), find_study(name), worker_count(workers)
    whole = load_study(file)
    chosen = whole.quickened(file) if quick else whole
    seeds = chosen.seeds if seeds is None else seeds
    require_range("the number of seeds", seeds, 1, MAX_RUNS)
    require_seed(seed)
    require_seed(seed + seeds - 1)
    points = points_of(chosen, seeds, file)
    require_known_points(whole, [*points_of(whole, 1, file), *points] if quick else [*points], file)

    folder = Path(out or Path("studies", file.stem + "-quick" * quick))
    jobs = [*_jobs(points, range(seed, seed + seeds), code, file, folder)]
    with held_folder(folder, "study") as scratch:
        failures: dict[Path, str] = {}
        todo = [job for job in jobs if kept_outcome(job.folder) is None]
        if len(todo) < len(jobs):
            say(f"{len(jobs) - len(todo):,} of {len(jobs):,} runs are done already, in {folder}.")
        if todo:
            try:
                with started_workers(count, scratch, ray) as pool:
                    failures = run_jobs(todo, pool)
            except KeyboardInterrupt:
                raise KeyboardInterrupt("stopped. The same command goes on from the finished runs.") from None
        outcomes: dict[str, Any] = {point: [] for point in points}
        for job in jobs:
            outcomes[job.name].append(kept_outcome(job.folder))
        cuts = [recipe.cut for recipe in points.values()] + [claim.cut for claim in chosen.claims]
        result = Studied(
            title=chosen.title,
            quick=quick,
            seeds=seeds,
            runs=len(jobs),
            cut=[*dict.fromkeys(filter(None, cuts))],
            failed=[*failures.values()],
            rows=rows_of(chosen, points, outcomes),
            folder=folder,
            seconds=round(time.monotonic() - began, 1),
        )
        from coarm.report.study import write_study

        write_study(folder, chosen, result.summary, result.rows, jobs, outcomes)
    return result


def _jobs(points: dict[str, Recipe], seeds: range, code: Any, file: Path, folder: Path) -> Iterator[Job]:
    """Seed by seed, so that workers compile different programs at first, and all reuse them later."""
    from coarm.workflows.recipes import experiment_of  # slow to import, and a refusal should be quick

    own, experiments = OwnCode(code), {}
    starts = {recipe.start for recipe in points.values()}
    stems: dict[str | None, str] = {}
    for name, recipe in points.items():
        experiments[name], mark = experiment_of(recipe, own, file, f"{file}: {name}")
        if recipe.train == "pick" and name in starts:
            experiments[name], mark = replace(experiments[name], keeps_checkpoint=True), f"{mark} whole"
        # A changed recipe gets new folders, so that an old result never stands in for it.
        mark = hashlib.sha256(f"{name} {mark} {stems.get(recipe.start)}".encode()).hexdigest()[:8]
        stems[name] = f"{re.sub(r'[^a-zA-Z0-9.+]+', '-', name)[:100]}-{mark}"
    for seed in seeds:
        folders = {name: folder / "runs" / f"{stem}-seed{seed}" for name, stem in stems.items()}
        for name, recipe in points.items():
            work = functools.partial(experiments[name], seed)
            yield Job(name, seed, folders[name], folders.get(recipe.start), recipe.seconds, work)
