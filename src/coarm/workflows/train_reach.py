"""`coarm train reach`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Unpack

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.cell.reachability import require_reachable_workspace
from coarm.cell.team import shared_cell, with_equal_obstacle_counts
from coarm.control.reach import ReachController
from coarm.documents import read_toml
from coarm.errors import InputError
from coarm.learn.protocol import Learner, ModelLearner
from coarm.progress import say
from coarm.runs.folder import Run
from coarm.tasks.protocol import Reward, weighted
from coarm.tasks.reach.rewards import REWARDS
from coarm.tasks.reach.task import ReachTask
from coarm.training.reach_presets import Preset, Setting
from coarm.training.route_settings import RouteSettings, is_routed
from coarm.training.settings import ReachSettings
from coarm.workflows.eval_reach import Decisions, measure
from coarm.workflows.result import PYTHON_ONLY
from coarm.workflows.stepwise import Stepwise
from coarm.workflows.train_options import TrainOptions
from coarm.workflows.train_preset import TrainedPreset, asks_for_preset, train_preset
from coarm.workflows.train_task import prepare, train_compiled
from coarm.workflows.trained_reach import EPISODES, TrainedReach, reach_outcome

_NEAR_HOME_KEYS = {"algo", "learner", "rewards"}  # a settings file with these is for the standard task


def train_reach(
    *,
    arm: str | None = None,
    cell: Sequence[Path] = (),
    anywhere: bool = False,
    moving: bool = False,
    near_home: bool = False,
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
    """Learn to bring the tool to any goal in the workspace; then measure that in MuJoCo.

    Args:
        arm: Use this arm's default cell. Without --arm or --cell, a ur10e's.
        cell: Your cell file. Repeat it to give each agent a cell of its own.
        anywhere: Learn routes: from anywhere, around obstacles, to goals with an orientation. This is the
            default in a cell with obstacles.
        moving: Learn routes, and also to follow a goal that moves.
        near_home: Learn the standard task even among obstacles: from near home, with the tool down.
        algo: apg (the default) follows gradients through a model of the arm; sac and ddpg use none.
        preset: A thesis's own task and learner, with no limiter, for simulation only.
        setting: Of a preset: Tikka's first or second, or the pretraining of consensus.
        tolerance: Metres from the goal that count as there. 0.001 by default.
        tilt_deg: Degrees from straight down that count as down. 0.5 by default.
        steps: Decisions for each agent to learn from. With routes, each is a whole route.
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
        "anywhere": anywhere or moving or None,
        "moving": moving or None,
    }
    files = [cell] if isinstance(cell, str | Path | Cell) else cell or ()
    if asks_for_preset(preset, setting, options):
        chosen = flags | {"preset": preset, "setting": setting}
        return train_preset(chosen, arm, files, from_, rewards or {}, learner, options)
    own_terms = [f"rewards.{name}" for name in rewards or {}]
    routes = _wants_routes(flags, near_home, arm, files, from_, bool(rewards or learner), options)
    training: Stepwise[Any] = Stepwise(
        "reach", RouteSettings if routes else ReachSettings, options, flags, learner, from_, own_terms
    )
    settings, cells = training.settings, _cells(training, arm, files)
    if routes:
        from coarm.workflows.train_routes import train_routes  # SciPy would slow the start of other runs

        return train_routes(training, cells[0], rewards or {})
    if cells[0].obstacles and not near_home:
        say("This policy will brake before obstacles. One trained with --anywhere goes around them.")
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
    result = TrainedReach(**asdict(summary), **reach_outcome(training, run, progress))
    parts = []
    if not options.get("brief"):
        from coarm.report.reach import reach_parts  # Matplotlib was imported during training

        parts = reach_parts(cells[0], scores, succeeded, sample, settings.tolerance)
    text = "Checks on the training model, not in MuJoCo."
    training.finish(run, progress, result, ("success_rate", "median_error", "mean_return"), text, parts)
    return result


def _wants_routes(
    flags: dict[str, Any],
    near_home: bool,
    arm: str | None,
    files: Sequence[Path | str | Cell],
    from_: Path | None,
    has_own_code: bool,
    options: TrainOptions,
) -> bool:
    """When asked; and among obstacles, unless something was given that belongs to the standard task."""
    stated = read_toml(Path(config)) if (config := options.get("config")) else {}
    asked = bool(flags["anywhere"] or stated.keys() & {"anywhere", "moving"})
    if earlier := options.get("resume") or from_:
        routed = is_routed(Run.open(earlier))
        if near_home if routed else asked:
            kind = "learned routes" if routed else "starts near home"
            raise InputError(f"{earlier}: {kind}, and a policy cannot change its kind. Train a new one.")
        asked = routed
    if asked and near_home:
        raise InputError("--near-home goes with neither --anywhere nor --moving.")
    if asked and (len(files) > 1 or flags["algo"] not in (None, "apg")):
        raise InputError("routes are learned by apg, for one cell. Leave out --algo, and give --cell once.")
    if asked or earlier or near_home or has_own_code or stated.keys() & _NEAR_HOME_KEYS:
        return asked
    return flags["algo"] in (None, "apg") and len(files) == 1 and bool(choose_cell(arm, files[0]).obstacles)


def _cells(
    training: Stepwise[ReachSettings], arm: str | None, files: Sequence[Path | str | Cell]
) -> list[Cell]:
    """The run's cell, then one for each agent if they differ."""
    if stored := training.resumed_cells(arm, bool(files)):
        return stored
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
