"""`coarm train pick`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Unpack

import jax
import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell
from coarm.compiling import in_background
from coarm.errors import InputError
from coarm.learn.pick.policy import PickPolicy
from coarm.learn.pick.rim_learner import learner_of
from coarm.learn.pick.settings import Network
from coarm.report.rates import percent
from coarm.tasks.pick.of_cell import scenes_of
from coarm.tasks.pick.play import LEAST_CLEARED, Exam, by_score
from coarm.tasks.pick.practice import Practice
from coarm.tasks.pick.scenes import SceneSettings, close_up
from coarm.training.pick_settings import PickSettings, Preset
from coarm.training.picking import PickDriver
from coarm.training.session import Schedule
from coarm.workflows.eval_pick import PickEvaluation, baseline_rates, judged, rate_table
from coarm.workflows.training import Trained, Training, TrainOptions

RESULT_ATTEMPTS, CHECK_ATTEMPTS, BRIEF_ATTEMPTS = 200, 100, 50
DEFAULT_TARGET = 0.9


@dataclass(frozen=True)
class TrainedPick(Trained, PickEvaluation):
    attempts_per_agent: int
    training_success_rate: float  # over all training attempts, exploration included, as the thesis counts
    target: float

    @property
    def fell_short(self) -> bool:
        return self.counted_success_rate < self.target

    def __str__(self) -> str:
        missed = (
            f"MISSED the target of {self.target:.0%} with {LEAST_CLEARED:.0%} cleared. Train for longer.\n"
        )
        return (
            f"{PickEvaluation.__str__(self)}\n{missed * self.fell_short}"
            f"Trained on {self.attempts_per_agent:,} attempts an agent, of which "
            f"{percent(self.training_success_rate)} succeeded while exploring; {self.seconds:.1f} s in all.\n"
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
    **options: Unpack[TrainOptions],
) -> TrainedPick:
    """Learn from simulated attempts where a suction cup will hold; then measure that on new scenes.

    Args:
        arm: Use this arm's default cell. Without --arm or --cell, a ur10e's.
        cell: Your cell file, for its cup, tool, tote and meshes.
        objects: mixed by default.
        attempts: For each agent. By default 1,100 with mixed objects and 300 with cubes.
        preset: Liu's method, with his centre or his binary reward. It downloads ResNet weights.
        network: In place of the default's or the preset's own.
        height_mask: Liu's height-sensitive mask, which only his presets have on.
    """
    mask = None if height_mask is None else height_mask == "on"
    changes = {
        name: value for name, value in (("network", network), ("height_mask", mask)) if value is not None
    }
    flags = {"objects": objects, "attempts": attempts, "preset": preset, "learner": changes}
    training = Training("pick", PickSettings, options, flags)
    settings, chosen = training.settings, _cell(training, arm, cell)
    scenes = scenes_of(chosen, settings.objects)
    first = agent_driver(settings, scenes, 0)
    training.connect(first.state, jax.tree.map(lambda _: True, first.state.weights))
    run = training.start([chosen])

    score = "greedy_success_rate" if settings.until is None else "counted_success_rate"
    schedule = Schedule(settings.attempts, settings.check_every, settings.until, score)
    here = {} if options.get("ray") else {0: first}
    with Exam(scenes, settings.seed, "result") as exam:
        baselines = in_background(
            lambda: {} if training.brief else baseline_rates(exam, RESULT_ATTEMPTS, settings.seed)
        )
        driver, progress = training.train(
            run, schedule, lambda k: here.get(k) or agent_driver(settings, scenes, k)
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
    curves = (score, "training_success_rate", "training_centre_rate")
    training.finish(run, progress, result, curves, text, pick_parts(rate_table(result), policy, exam))
    return result


def agent_driver(settings: PickSettings, scenes: SceneSettings, agent: int) -> PickDriver:
    """All agents start from the same weights, and each has scenes of its own."""
    cup = replace(scenes.cup, holds_on_contact=settings.suction == "on-contact")
    practised = close_up(scenes) if settings.learner.network == "rim" else scenes
    learner = learner_of(settings.learner, cup.radius)
    practice = Practice(replace(practised, cup=cup), settings.seed, agent, learner.policy_of(None).eye)
    exam = Exam(scenes, settings.seed, "check")

    def trial(policy: PickPolicy) -> dict[str, float]:
        rates = exam.take(by_score(policy, policy.eye), CHECK_ATTEMPTS)
        return {
            name: getattr(rates, name) for name in ("success_rate", "cleared_rate", "counted_success_rate")
        }

    return PickDriver(
        learner, practice, settings.attempts, settings.seed, agent, None if settings.until is None else trial
    )


def _cell(training: Training[PickSettings], arm: str | None, file: Path | None) -> Cell:
    if training.resumed is None:
        return choose_cell(arm, file)
    if file or arm not in (None, training.resumed.cell().arm.model):
        raise InputError("--resume goes on in the run's own cell. Leave out --arm and --cell.")
    return training.resumed.cell()
