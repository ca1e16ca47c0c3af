"""`coarm train pick`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Unpack

import jax
import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.compiling import in_background
from coarm.errors import InputError
from coarm.learn.pick.settings import Network
from coarm.report.rates import percent
from coarm.runs.folder import Run
from coarm.tasks.pick.gaps import GapName
from coarm.tasks.pick.of_cell import scenes_of
from coarm.tasks.pick.play import LEAST_CLEARED, Exam
from coarm.training.pick_settings import PickSettings, Preset
from coarm.training.picking import agent_driver, schedule_of
from coarm.workflows.eval_pick import PickEvaluation, baseline_rates, judged, rate_table
from coarm.workflows.real_options import inherited, require_consistent
from coarm.workflows.train_options import TrainOptions
from coarm.workflows.training import Trained, Training

RESULT_ATTEMPTS, CHECK_ATTEMPTS, BRIEF_ATTEMPTS = 200, 100, 50
DEFAULT_TARGET = 0.9


@dataclass(frozen=True)
class TrainedPick(Trained, PickEvaluation):
    attempts_per_agent: int
    touches_per_agent: int  # tests of the seal alone, on top of those
    training_success_rate: float  # over all training attempts, exploration included, as the thesis counts
    target: float

    @property
    def fell_short(self) -> bool:
        return self.counted_success_rate < self.target

    def __str__(self) -> str:
        missed = (
            f"MISSED the target of {self.target:.0%} with {LEAST_CLEARED:.0%} cleared. Train for longer.\n"
        )
        touches = f", and {self.touches_per_agent:,} touches" * bool(self.touches_per_agent)
        return (
            f"{PickEvaluation.__str__(self)}\n{missed * self.fell_short}"
            f"Trained on {self.attempts_per_agent:,} attempts an agent, of which "
            f"{percent(self.training_success_rate)} succeeded while exploring{touches}; "
            f"{self.seconds:.1f} s in all.\n"
            f"Run folder: {self.run}\nReport: {self.run / 'report.html'}"
        )


def train_pick(
    *,
    arm: str | None = None,
    cell: Path | None = None,
    objects: Literal["cubes", "mixed"] | None = None,
    attempts: int | None = None,
    preset: Preset | None = None,
    network: Network | None = None,
    height_mask: Literal["on", "off"] | None = None,
    real: str | None = None,
    from_: Path | None = None,
    join_at: float | None = None,
    gap: GapName | None = None,
    refill: bool = False,
    beside: Path | None = None,
    speed: float | None = None,
    yes: bool = False,
    **options: Unpack[TrainOptions],
) -> Any:
    """Learn from simulated attempts where a suction cup will hold; then measure that on new scenes.

    With --real it goes on learning in a real cell, as agent 0 of --agents (4 by default; 1 is plain
    fine-tuning). That moves the arm: read docs/sim-and-real.md first.

    Args:
        arm: Use this arm's default cell. Without --arm or --cell, a ur10e's.
        cell: Your cell file, for its cup, tool, tote and meshes.
        objects: mixed by default.
        attempts: For each agent. By default 1,100 with mixed objects and 300 with cubes; with
            --real, 150 real ones.
        preset: Liu's method, with his centre or binary reward, or as in his sim-and-real chapter.
            It downloads ResNet weights.
        network: In place of the default's or the preset's own.
        height_mask: Liu's height-sensitive mask, which only his presets have on.
        real: ur://HOST or ros2://; stand-in, a cell in MuJoCo; or bench, that cell without its arm.
        from_: The pick run to go on from. Left out, it trains in simulation first,
        join_at: until its success there is this rate, or by default to the end.
        gap: How the stand-in differs from training. mixed by default.
        refill: Take objects to the cell's place, and ask for more. By default they are dropped back.
        beside: A run with --agents 1 in the same cell, for the report to draw.
        speed: A fraction of the cell's limits. Left out, a real arm moves at 0.25.
        yes: Do not ask before the arm starts. Every check still runs.
    """
    mask = None if height_mask is None else height_mask == "on"
    changes = {
        name: value for name, value in (("network", network), ("height_mask", mask)) if value is not None
    }
    flags: dict[str, Any] = {"objects": objects, "attempts": attempts, "preset": preset, "learner": changes}
    of_cell = {"address": real, "gap": gap, "join_at": join_at, "objects": "refilled" if refill else None}
    flags["real"] = {name: value for name, value in of_cell.items() if value is not None} or None
    source, other = (None if path is None else Run.open(path) for path in (from_, beside))
    if not real and not (options.get("config") or options.get("resume")) and (flags["real"] or source):
        raise InputError(
            "--from, --join-at, --gap and --refill go with --real. Give --real stand-in to try them."
        )
    training = Training("pick", PickSettings, options, flags, defaults=inherited(source))
    settings, chosen = training.settings, _cell(training, arm, cell, source)
    if settings.real:
        from coarm.workflows.train_real import train_real  # the robots' code is slow to import

        require_consistent(training, chosen, real, source, other)
        return train_real(training, chosen, source, other, speed=speed, yes=yes)
    if source or other or speed is not None or yes:
        raise InputError("--from, --beside, --speed and --yes go with --real.")
    return _simulated(training, chosen)


def _simulated(training: Training[PickSettings], chosen: Cell) -> TrainedPick:
    settings = training.settings
    scenes, checked = (
        scenes_of(chosen, settings.objects),
        BRIEF_ATTEMPTS if training.brief else CHECK_ATTEMPTS,
    )
    first = agent_driver(settings, scenes, 0, checked)
    training.connect(first.state)
    run = training.start([chosen])

    schedule = schedule_of(settings)
    here = {} if training.options.get("ray") else {0: first}
    with Exam(scenes, settings.seed, "result") as exam:
        baselines = in_background(
            lambda: {} if training.brief else baseline_rates(exam, RESULT_ATTEMPTS, settings.seed)
        )
        driver, progress = training.train(
            run, schedule, lambda k: here.get(k) or agent_driver(settings, scenes, k, checked)
        )
        policy = first.learner.policy_of(jax.device_put(driver.policy()))
        others = baselines.result()
        rates = judged(policy, exam, BRIEF_ATTEMPTS if training.brief else RESULT_ATTEMPTS)

    steps, successes = np.array([(row["steps"], row["training_success_rate"]) for row in progress.metrics]).T
    result = TrainedPick(
        **vars(rates),
        **training.outcome(run, progress),
        objects=settings.objects,
        scene=scenes.layout,
        baselines=others,
        attempts_per_agent=progress.rounds,
        touches_per_agent=progress.rounds * settings.learner.touches,
        training_success_rate=float(np.average(successes, weights=np.diff(steps, prepend=0))),
        target=DEFAULT_TARGET if settings.until is None else settings.until,
    )
    if training.brief:
        run.write_json("result.json", result)
        return result
    from coarm.report.picking import pick_parts

    text = (
        "A step is one attempt, in a randomised scene. The training rates include exploration, as the thesis "
        "counts them. The greedy rate is over the attempts that the policy itself chose."
    )
    curves = (schedule.score, "training_success_rate", "training_centre_rate")
    training.finish(run, progress, result, curves, text, pick_parts(rate_table(result), policy, exam))
    return result


def _cell(training: Training[PickSettings], arm: str | None, file: Path | None, source: Run | None) -> Cell:
    if stored := training.resumed_cells(arm, bool(file)):
        return stored[0]
    return source.cell() if source and not (arm or file) else choose_cell(arm, file)
