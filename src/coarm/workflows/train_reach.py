"""`coarm train reach`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal, Unpack

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.cell.reachability import require_reachable_workspace
from coarm.cell.team import shared_cell, with_equal_obstacle_counts
from coarm.control.reach import ReachController
from coarm.errors import InputError
from coarm.learn.protocol import Learner, ModelLearner
from coarm.tasks.protocol import Reward
from coarm.tasks.reach.rewards import REWARDS
from coarm.tasks.reach.task import ReachTask
from coarm.training.reach_presets import Preset, Setting
from coarm.training.settings import ReachSettings
from coarm.workflows.eval_reach import Decisions, ReachEvaluation, measure
from coarm.workflows.result import PYTHON_ONLY
from coarm.workflows.stepwise import Stepwise
from coarm.workflows.train_preset import TrainedPreset, asks_for_preset, train_preset, weighted
from coarm.workflows.train_task import prepare, train_compiled
from coarm.workflows.training import Trained, TrainOptions

EPISODES = 200
DEFAULT_TARGET = 0.95


@dataclass(frozen=True)
class TrainedReach(Trained, ReachEvaluation):
    steps_per_agent: int
    target: float  # the success rate in MuJoCo below which the run counts as a miss

    @property
    def fell_short(self) -> bool:
        return self.success_rate < self.target or self.collisions > 0

    def __str__(self) -> str:
        verdict = (
            f"MISSED the target of {self.target:.0%} with no contact. More --steps may help.\n"
            if self.fell_short
            else ""
        )
        return (
            f"{ReachEvaluation.__str__(self)}\n{verdict}"
            f"Trained for {self.steps_per_agent:,} steps an agent; {self.seconds:.1f} s in all.\n"
            f"Run folder: {self.run}\nReport: {self.run / 'report.html'}"
        )


def train_reach(
    *,
    arm: str | None = None,
    cell: Sequence[Path] = (),
    algo: Literal["apg", "sac", "ddpg"] | None = None,
    preset: Preset | None = None,
    setting: Setting | None = None,
    tolerance: float | None = None,
    tilt_deg: float | None = None,
    steps: int | None = None,
    arms_per_agent: int | None = None,
    from_: Path | None = None,
    rewards: Annotated[Mapping[str, Reward] | None, PYTHON_ONLY] = None,
    learner: Annotated[Learner | ModelLearner | None, PYTHON_ONLY] = None,
    **options: Unpack[TrainOptions],
) -> TrainedReach | TrainedPreset:
    """Learn to bring the tool, pointing down, to any goal in the workspace; then measure that in MuJoCo.

    Args:
        arm: Use this arm's default cell. Without --arm or --cell, a ur10e's.
        cell: Your cell file. Repeat it to give each agent a cell of its own.
        algo: apg (the default) follows gradients through a model of the arm; sac and ddpg use none.
        preset: A thesis's own task and learner, with no limiter, for simulation only.
        setting: Of a preset: Tikka's first or second, or the pretraining of consensus.
        tolerance: Metres from the goal that count as there. 0.001 by default.
        tilt_deg: Degrees from straight down that count as down. 0.5 by default.
        steps: Decisions for each agent to learn from.
        arms_per_agent: Simulated arms that each agent drives side by side.
        from_: Start from the weights of this run.
        rewards: Terms to add to the reward, or to replace, by name.
        learner: A learner of your own, or one of coarm's with other settings.
    """
    flags = {
        "algo": algo,
        "tolerance": tolerance,
        "tilt_deg": tilt_deg,
        "steps": steps,
        "arms_per_agent": arms_per_agent,
    }
    files = [cell] if isinstance(cell, str | Path | Cell) else cell or ()
    if asks_for_preset(preset, setting, options):
        chosen = flags | {"preset": preset, "setting": setting}
        return train_preset(chosen, arm, files, from_, rewards or {}, learner, options)
    own_terms = [f"rewards.{name}" for name in rewards or {}]
    training = Stepwise("reach", ReachSettings, options, flags, learner, from_, own_terms)
    settings = training.settings
    cells = _cells(training, arm, files)
    terms = weighted(REWARDS, settings.rewards, rewards or {})
    exam, *own = (
        ReachTask(each, settings.tolerance, settings.tilt_deg, terms, settings.seed)
        for each in with_equal_obstacle_counts(cells)
    )
    prepare(training, exam)
    run = training.start(cells)

    untrained = ReachController(training.learner.policy(training.state.weights), cells[0])
    decisions = Decisions(untrained)
    training.meanwhile.append(decisions.compiled)
    policy, progress = train_compiled(training, run, own or [exam] * training.agents, exam)

    decide = decisions.of(ReachController(policy, cells[0]))
    summary, scores, succeeded, sample = measure(
        cells[0], decide, settings.tolerance, settings.tilt_deg, EPISODES, settings.seed
    )
    result = TrainedReach(
        **asdict(summary),
        **training.outcome(run, progress),
        steps_per_agent=int(progress.metrics[-1]["steps"]),
        target=DEFAULT_TARGET if settings.until is None else settings.until,
    )
    parts = []
    if not options.get("brief"):
        from coarm.report.reach import reach_parts  # Matplotlib was imported during training

        parts = reach_parts(cells[0], scores, succeeded, sample, settings.tolerance)
    text = "Checks on the training model, not in MuJoCo."
    training.finish(run, progress, result, ("success_rate", "median_error", "mean_return"), text, parts)
    return result


def _cells(
    training: Stepwise[ReachSettings], arm: str | None, files: Sequence[Path | str | Cell]
) -> list[Cell]:
    """The run's cell, then one for each agent if they differ."""
    if training.resumed:
        if files or arm not in (None, training.resumed.cell().arm.model):
            raise InputError("--resume goes on in the run's own cell. Leave out --arm and --cell.")
        return training.resumed.cells()
    cells = [choose_cell(arm, file) for file in files] or [choose_cell(arm)]
    for cell, file in zip(cells, files, strict=False):
        require_reachable_workspace(cell, "the cell" if isinstance(file, Cell) else str(file))
    if len(cells) == 1:
        return cells
    if training.agents % len(cells):
        raise InputError(
            f"{len(cells)} cells cannot be shared out evenly. Set --agents {len(cells)}, or a multiple."
        )
    return [shared_cell(cells), *(cells * (training.agents // len(cells)))]
