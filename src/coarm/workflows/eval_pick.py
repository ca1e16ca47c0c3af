"""The pick half of `coarm eval`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from coarm.cell.loading import choose_cell
from coarm.compiling import in_background
from coarm.errors import InputError, require_range
from coarm.files import require_new
from coarm.learn.pick.policy import PickPolicy
from coarm.physics.camera_scene import SENSOR
from coarm.physics.items import ObjectSet
from coarm.physics.pile import Layout
from coarm.progress import progress_bar, say
from coarm.report.rates import percent
from coarm.runs.folder import Run
from coarm.tasks.pick.baselines import GeometricRule, at_random
from coarm.tasks.pick.of_cell import scenes_of
from coarm.tasks.pick.play import Exam, Rates, by_oracle, by_score
from coarm.training.pick_settings import PickSettings
from coarm.workflows.pick_policy import pick_policy
from coarm.workflows.result import Result

Camera = Literal["standard", "other"]

ATTEMPTS, MAX_ATTEMPTS = 500, 100_000
_RANDOM_ATTEMPTS = 60  # it fails so often that it gets through many scenes


@dataclass(frozen=True)
class PickEvaluation(Result, Rates):
    objects: str
    scene: str
    baselines: dict[str, Rates]

    def __str__(self) -> str:
        rows = [f"{self.objects}, {self.scene}, in MuJoCo:", *(_line(*row) for row in rate_table(self))]
        return "\n".join(rows)


def rate_table(evaluation: PickEvaluation) -> list[tuple[str, ...]]:
    def row(name: str, rates: Rates) -> tuple[str, ...]:
        shares = (rates.success_rate, rates.cleared_rate, rates.centre_rate, rates.collision_rate)
        return name, str(rates.attempts), *map(percent, shares)

    pickers = {"policy": evaluation, **evaluation.baselines}
    return [
        ("", "attempts", "success", "cleared", "centred", "collided"),
        *(row(*each) for each in pickers.items()),
    ]


def _line(name: str, *cells: str) -> str:
    return f"  {name:<10}" + "".join(f"{cell:>10}" for cell in cells)


def baseline_rates(exam: Exam, attempts: int, seed: int) -> dict[str, Rates]:
    return {
        "random": exam.take(at_random(seed), min(attempts, _RANDOM_ATTEMPTS)),
        "geometric": exam.take(by_score(GeometricRule(exam.settings.cup.radius)), attempts),
        "oracle": exam.take(by_oracle, attempts),
    }


def judged(policy: PickPolicy, exam: Exam, attempts: int) -> Rates:
    with progress_bar("Picking", attempts) as show:
        return exam.take(by_score(policy, policy.eye), attempts, lambda made: show(made, ""))


def eval_pick(
    run: Run,
    *,
    attempts: int | None = None,
    objects: ObjectSet | None = None,
    scene: Layout | None = None,
    cube_side: float | None = None,
    camera: Camera | None = None,
    calibration_error: float | None = None,
    cell: Path | None = None,
    report: Path | None = None,
    seed: int = 0,
    baselines: bool = True,
) -> PickEvaluation:
    attempts = ATTEMPTS if attempts is None else attempts
    require_range("--attempts", attempts, 1, MAX_ATTEMPTS)
    chosen = run.cell() if cell is None else choose_cell(cell=cell)
    trained = run.settings(PickSettings)
    truth = trained.stand_in(scenes_of(chosen))
    policy = pick_policy(run, chosen, "stand-in" if truth else "sim")
    objects = objects or ("cubes" if cube_side is not None or truth else trained.objects)
    settings = replace(truth or scenes_of(chosen), objects=objects, layout=scene or "heap")
    if truth:
        say("The scenes are those of the stand-in that this run learned on, with its gap.")
    if cube_side is not None:
        require_range("--cube-side, in metres,", cube_side, 0.025, 0.1)
        if objects != "cubes":
            raise InputError("--cube-side goes with --objects cubes.")
        settings = replace(settings, cube_side=cube_side)
    if calibration_error is not None:
        require_range("--calibration-error, in metres,", calibration_error, 0, 0.05)
        settings = replace(settings, calibration_error=calibration_error)
    if camera == "other":
        settings = replace(settings, camera=SENSOR, camera_tilt_deg=15.0)
    if report:
        require_new(Path(report))

    exam = Exam(settings, seed)
    others = in_background(lambda: baseline_rates(exam, attempts, seed) if baselines else {})
    with exam:
        rates = judged(policy, exam, attempts)
        result = PickEvaluation(
            **vars(rates), objects=objects, scene=settings.layout, baselines=others.result()
        )
    if report:
        from coarm.report.page import write_page
        from coarm.report.picking import pick_parts

        write_page(Path(report), str(run.path), "", pick_parts(rate_table(result), policy, exam))
    return result
