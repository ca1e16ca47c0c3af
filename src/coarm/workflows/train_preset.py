"""`coarm train reach --preset`: a thesis's reach experiment."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.cell.reachability import require_reachable_workspace
from coarm.documents import read_toml
from coarm.errors import InputError
from coarm.learn.protocol import Learner, ModelLearner
from coarm.progress import say
from coarm.runs.folder import Run
from coarm.runs.out import require_unused
from coarm.tasks.protocol import Reward, weighted
from coarm.training.reach_presets import PresetSettings
from coarm.workflows.eval_preset import PresetEvaluation, eval_preset, is_preset_run
from coarm.workflows.stepwise import Stepwise
from coarm.workflows.train_options import TrainOptions
from coarm.workflows.train_task import prepare, train_compiled
from coarm.workflows.training import Trained


@dataclass(frozen=True)
class TrainedPreset(Trained, PresetEvaluation):
    """That a thesis's setting fails is a result, so only `--until` can be missed."""

    steps_per_agent: int
    model_success_rate: float  # at the last check
    target: float | None

    @property
    def fell_short(self) -> bool:
        return self.target is not None and self.success_rate < self.target

    def __str__(self) -> str:
        missed = f"MISSED the target of {self.target:.0%}.\n" if self.fell_short else ""
        return (
            f"{PresetEvaluation.__str__(self)}\n{missed}"
            f"On the training model: {self.model_success_rate:.1%}, after {self.steps_per_agent:,} steps an "
            f"agent; {self.seconds:.1f} s in all. This policy is for simulation only.\n"
            f"Run folder: {self.run}\nReport: {self.run / 'report.html'}"
        )


def asks_for_preset(preset: str | None, setting: str | None, options: TrainOptions) -> bool:
    """By a flag, in the settings file, or in the run to resume."""
    config, resume = options.get("config"), options.get("resume")
    found = is_preset_run(Run.open(resume)) if resume else config and "preset" in read_toml(Path(config))
    if resume and preset and not found:
        raise InputError("--resume goes on with the run's own settings. Leave out: preset.")
    if setting and not (preset or found):
        raise InputError("--setting chooses among a preset's settings. Give --preset too.")
    return bool(preset or found)


def train_preset(
    flags: dict[str, Any],
    arm: str | None,
    cells: Sequence[Path | str | Cell],
    from_: Path | None,
    rewards: Mapping[str, Reward],
    learner: Learner | ModelLearner | None,
    options: TrainOptions,
) -> TrainedPreset:
    if isinstance(learner, ModelLearner):
        raise InputError(
            "the theses' rewards have no gradient, so a preset needs a learner like DDPG or SAC."
        )
    own_terms = [f"rewards.{name}" for name in rewards]
    training = Stepwise("reach", PresetSettings, options, flags, learner, from_, own_terms)
    settings = training.settings
    cell = _cell(training, arm, cells)
    terms = weighted(settings.terms, settings.rewards, rewards)
    exam, task = (settings.build_task(cell, terms, randomised) for randomised in (False, settings.randomised))
    with tempfile.TemporaryDirectory() as scratch:
        if settings.preset == "consensus" and training.lacks_frozen_layers:
            require_unused(options.get("out"))
            if (team := settings.consensus).agents > 1:
                team.agreement_rate(team.build_graph())  # refuses an unstable one before the long wait
            training.take_start(_pretrained(settings, cell, Path(scratch)))
        prepare(training, exam)
        run = training.start([cell])
        policy, progress = train_compiled(training, run, [task] * training.agents, exam)

    summary = eval_preset(run, policy, episodes=settings.episodes, seed=settings.seed)
    result = TrainedPreset(
        **vars(summary),
        **training.outcome(run, progress),
        steps_per_agent=int(progress.metrics[-1]["steps"]),
        model_success_rate=progress.metrics[-1]["success_rate"],
        target=settings.until,
    )
    parts = []
    if not options.get("brief"):
        from coarm.report.preset import path_part

        parts = [path_part(summary.first_episode)]
    text = "Checks on the training model, with no exploration."
    training.finish(run, progress, result, ("success_rate", "median_error", "mean_return"), text, parts)
    return result


def _cell(training: Stepwise[PresetSettings], arm: str | None, files: Sequence[Path | str | Cell]) -> Cell:
    if stored := training.resumed_cells(arm, bool(files)):
        return stored[0]
    if len(files) > 1:
        raise InputError("a preset's agents share one cell. Give --cell once.")
    if not files:
        return training.settings.default_cell(arm)
    cell = choose_cell(arm, files[0])
    require_reachable_workspace(cell, "the cell" if isinstance(files[0], Cell) else str(files[0]))
    return cell


def _pretrained(settings: PresetSettings, cell: Cell, scratch: Path) -> Path:
    say("First, one agent trains the layers that will be frozen. `--setting pretraining` keeps such a run.")
    flags = {"preset": "consensus", "setting": "pretraining", "algo": None, "episodes": 1}
    flags |= {"steps": settings.steps, "learner": {"hidden": settings.learner["hidden"]}}  # type: ignore[dict-item]
    options = TrainOptions(seed=settings.seed, out=scratch, brief=True)
    return train_preset(flags, None, [cell], None, {}, None, options).run
