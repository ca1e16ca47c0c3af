"""`coarm train pick --real`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import CoarmError, InputError
from coarm.progress import say
from coarm.report.rates import percent
from coarm.runs.folder import Run
from coarm.runs.tensors import load_arrays
from coarm.tasks.pick.of_cell import scenes_of
from coarm.tasks.pick.play import Exam
from coarm.training.pick_settings import PickSettings
from coarm.training.real_joining import simulate_first, tune_alone
from coarm.training.real_journal import Journal
from coarm.training.real_session import ZERO_SHOT, RealSession
from coarm.training.real_settings import STAND_INS
from coarm.training.real_start import FILE, inherit, read_start
from coarm.training.real_team import new_agent, real_team
from coarm.workflows.real_cells import check_cell, real_cell
from coarm.workflows.training import Trained, Training

TARGET = 0.8


@dataclass(frozen=True)
class TrainedReal(Trained):
    real: str
    real_attempts: int
    real_success_rate: float  # on a stand-in, of separate trials; on an arm, of its latest greedy attempts
    real_cleared_rate: float | None
    zero_shot_success_rate: float | None
    success_rate: float  # the real one, marked down by what was left uncleared
    attempts_per_agent: int  # of the busiest partner since this command began, touches included
    joined_at: float | None  # the success in simulation, with --join-at
    fit: dict[str, Any] | None
    kept_earlier: bool
    stop_reason: str | None
    target: float

    @property
    def fell_short(self) -> bool:
        return bool(self.stop_reason) or self.success_rate < self.target

    def __str__(self) -> str:
        how = "of the latest greedy attempts"
        if self.real_cleared_rate is not None:
            how = f"in trials on the MuJoCo stand-in, with {percent(self.real_cleared_rate)} cleared"
        lines = [
            f"After {self.real_attempts} real attempts: {percent(self.real_success_rate)} success {how}."
        ]
        if self.zero_shot_success_rate is not None:
            lines.append(f"Zero-shot it was {percent(self.zero_shot_success_rate)}.")
        if self.fit:
            lines.append(
                "Fitted: the camera is off by {0[0]:.1f} mm in x and {0[1]:.1f} in y, the cup acts as one of "
                "{1:.0f} mm, depth ripples by {2:.1f} mm, and {3:.0%} of colours leak.".format(
                    *self.fit.values()
                )
            )
        if self.kept_earlier:
            lines.append("Later learning made things worse, so an earlier policy is kept.")
        if self.stop_reason:
            again = "" if self.real in STAND_INS else f" --real {self.real}"
            lines.append(
                f"Stopped: {self.stop_reason}\nGo on with: coarm train pick --resume {self.run}{again}"
            )
        elif self.fell_short:
            lines.append(f"MISSED the target of {self.target:.0%}.")
        return "\n".join([*lines, f"Run folder: {self.run}", f"Report: {self.run / 'report.html'}"])


def train_real(
    training: Training[PickSettings],
    cell: Cell,
    source: Run | None,
    beside: Run | None,
    **session_options: Any,
) -> TrainedReal:
    settings, real = training.settings, training.settings.real
    assert real is not None
    scenes, truth = scenes_of(cell, settings.objects), settings.stand_in(scenes_of(cell))
    if training.agents > 1:
        settings.consensus.agreement_rate(settings.consensus.build_graph())  # refuses an unstable mixing
    check_cell(real, cell, **session_options)
    run = training.start([cell])
    with run.held():
        if not (run.path / FILE).exists():
            inherit(source or simulate_first(run, settings, scenes), run)
        start, journal = read_start(run, settings, scenes.cup.radius), Journal(run.path)
        agent = new_agent(start, settings, scenes, (truth or scenes).zone)
        training.connect(agent.state)
        trials, stop_reason = Exam(truth, settings.seed, "check") if truth else None, None
        with real_team(
            agent, start, settings, scenes, training.consensus, journal, training.options.get("ray")
        ) as team:
            session = RealSession(team, run, settings, trials)
            try:
                if not session.is_done:
                    with real_cell(settings, cell, run.path, session.made, **session_options) as opened:
                        session.train(opened, training.options.get("watch"))
            except InputError:
                raise
            except CoarmError as stop:
                stop_reason = str(stop)
            except KeyboardInterrupt as interrupt:
                raise KeyboardInterrupt(
                    f"every attempt is saved. Go on with: coarm train pick --resume {run.path}"
                ) from interrupt
            if stop_reason:
                # The stop may have come in the middle of learning, so begin again from what is on disk.
                session = session.reopened(new_agent(start, settings, scenes, (truth or scenes).zone))
        session.check()
        progress = session.save()

    result = TrainedReal(
        **training.outcome(run, progress), **_figures(session, run, settings), stop_reason=stop_reason
    )
    run.write_json("result.json", result)
    if not training.brief:
        from coarm.report.real import write_real_report

        alone = load_arrays(beside.path / "checkpoint.safetensors")[1]["metrics"] if beside else None
        if truth and not (alone or stop_reason) and training.agents > 1:
            say("For the report: fine-tuning alone, from the same start.")
            alone = tune_alone(run, settings, scenes, truth, cell.pick.object_size, session.made)
        write_real_report(
            run.path,
            str(result),
            progress.metrics,
            alone,
            result.zero_shot_success_rate,
            session.team.history,
            real.gap,
        )
    return result


def _figures(session: RealSession, run: Run, settings: PickSettings) -> dict[str, Any]:
    real, team, last = settings.real, session.team, session.metrics[-1]
    assert real is not None
    first = [lifted for lifted, _ in team.history[:ZERO_SHOT]]
    zero_shot = float(np.mean(first)) if len(first) == ZERO_SHOT else None
    simulation, fit = run.path / "simulation" / "checkpoint.safetensors", team.policy().fit
    has_joined = real.join_at is not None and simulation.exists()
    rounds = max(team.partners.rounds.values(), default=0)
    return {
        "real": real.address,
        "real_attempts": session.made,
        "real_success_rate": last["real_success_rate"],
        "real_cleared_rate": last.get("real_cleared_rate"),
        "zero_shot_success_rate": session.metrics[0]["real_success_rate"] if real.is_stand_in else zero_shot,
        "success_rate": last["counted_success_rate"],
        "attempts_per_agent": rounds * min(real.partner_attempts, 1 + team.agent.learner.settings.touches),
        "joined_at": load_arrays(simulation)[1]["metrics"][-1]["counted_success_rate"]
        if has_joined
        else None,
        "fit": None
        if fit is None
        else {
            "shift_mm": (1000 * fit.shift).round(1).tolist(),
            "cup_diameter_mm": round(2000 * float(fit.cup_radius), 1),
            "ripple_mm": round(1000 * float(fit.ripple), 2),
            "leaky_colours": round(float(np.mean(fit.holds < 0.5)), 3),
        },
        "kept_earlier": team.has_gone_back,
        "target": TARGET if settings.until is None else settings.until,
    }
