"""Measuring the policy of a thesis's reach preset, as that thesis does."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
from jaxtyping import PyTree

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.control.thesis_loops import Loop, Paths, play
from coarm.control.thesis_scores import ThesisScores, score
from coarm.documents import read_toml
from coarm.errors import InputError, unknown_name
from coarm.files import require_new
from coarm.progress import progress_bar
from coarm.report.rates import confidence_interval, percent, spread
from coarm.runs.folder import Run
from coarm.tasks.reach.episodes import draw_goals
from coarm.training.reach_presets import PresetSettings
from coarm.workflows.result import Result

_BATCH = 100
_WHERE = {
    "twin": "in MuJoCo, following a twin",
    "closed": "in MuJoCo, in closed loop",
    "model": "on the training model",
    "inverse": "in MuJoCo, by inverse kinematics",
}


@dataclass(frozen=True)
class PresetEvaluation(Result):
    """An episode ends with its success. Errors are medians, at that end."""

    arm: str
    preset: str
    loop: str
    episodes: int
    success_rate: float
    confidence_interval: tuple[float, float]  # 95%
    error_mm: dict[str, float]
    model_error_mm: float  # at the same commands, on the arm of training
    collisions: int
    goals_in_100_s: float
    path_error: float | None  # of the successes
    steady_rate: float  # episodes that Liu's smoothness term never penalises
    smooth_rate: float  # episodes with no severe jerk
    peak_jerk: float  # rad/s^3
    first_episode: list[dict[str, float]]  # the tool's path: of the arm, and of the model

    def __str__(self) -> str:
        low, high = self.confidence_interval
        return (
            f"Preset {self.preset}, {self.arm} {_WHERE[self.loop]}, with no limiter: "
            f"{percent(self.success_rate)} of {self.episodes:,} episodes within 50 mm, by the thesis's rule "
            f"(95% interval {percent(low)} to {percent(high)}).\n"
            f"Error: median {self.error_mm['median']:.1f} mm. Collisions: {self.collisions}. "
            f"Goals in 100 s: {self.goals_in_100_s:.0f}."
        )


def is_preset_run(run: Run) -> bool:
    return run.kind == "reach" and "preset" in read_toml(run.path / "settings.toml")


def eval_preset(
    run: Run,
    policy: PyTree,
    *,
    episodes: int | None = None,
    loop: Loop | None = None,
    cell: Path | Cell | None = None,
    report: Path | None = None,
    seed: int = 0,
) -> PresetEvaluation:
    if report:
        require_new(Path(report))
    if (loop := loop or "twin") not in _WHERE:
        raise unknown_name("loop", loop, get_args(Loop))
    if loop == "model" and cell is not None:
        raise InputError("--loop model runs on the arm of training. Leave out --cell.")
    settings, trained = run.settings(PresetSettings), run.cell()
    present = trained
    if cell is not None:  # another arm and surroundings, with the start and the goals of training
        present = choose_cell(cell=cell).changed(
            arm={"home_deg": trained.arm.home_deg}, workspace=trained.workspace.model_dump()
        )
    task, count = settings.build_task(present if loop == "closed" else trained, {}), episodes or 1000
    random, batches = np.random.default_rng([seed, 1]), []
    first: list[dict[str, float]] = []
    with progress_bar(f"Evaluating {_WHERE[loop]}", count) as show:
        for done in range(0, count, _BATCH):
            goals = draw_goals(trained, random, min(_BATCH, count - done))
            paths = play(loop, task, policy, trained, present, goals, random)
            batches.append(score(paths, task, present))
            first = first or _rows(paths, int(batches[0].end[0]), task.PERIOD)
            show(done + len(goals), "")

    scores = ThesisScores(*map(np.concatenate, zip(*batches, strict=True)))
    successes = int(scores.succeeded.sum())
    result = PresetEvaluation(
        arm=present.arm_name,
        preset=settings.preset,
        loop=loop,
        episodes=count,
        success_rate=successes / count,
        confidence_interval=confidence_interval(successes, count),
        error_mm=spread(1000 * scores.error),
        model_error_mm=float(np.median(1000 * scores.model_error)),
        collisions=int(scores.contact.sum()),
        goals_in_100_s=float(100 * successes / (scores.end.sum() * task.PERIOD)),
        path_error=float(np.median(scores.path_error[scores.succeeded])) if successes else None,
        steady_rate=float(scores.steady.mean()),
        smooth_rate=float(1 - scores.severe.mean()),
        peak_jerk=float(np.median(scores.peak_jerk)),
        first_episode=first,
    )
    if report:
        from coarm.report.page import write_page
        from coarm.report.preset import path_part

        write_page(Path(report), str(run.path), str(result), [path_part(first)])
    return result


def _rows(paths: Paths, end: int, period: float) -> list[dict[str, float]]:
    columns = {"seconds": np.arange(paths.tool.shape[1]) * period}
    for name, path in (("", paths.tool[0]), ("model_", paths.modelled[0])):
        columns |= {f"{name}{axis}": values for axis, values in zip("xyz", path.T, strict=True)}
        columns[f"{name}distance"] = np.linalg.norm(path - paths.goals[0], axis=-1)
    steps = np.unique(np.linspace(0, end, 60).round().astype(int))
    return [{name: round(float(values[step]), 4) for name, values in columns.items()} for step in steps]
