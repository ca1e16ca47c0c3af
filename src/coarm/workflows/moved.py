"""How a command that moves a robot ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from coarm.control.aim import Outcome
from coarm.control.paths import PathBlocked, Stalled
from coarm.control.session import Session
from coarm.errors import CoarmError, InputError
from coarm.workflows.result import Result

_LISTED = 10


@dataclass(frozen=True)
class Moved(Result):
    reached: bool  # every goal, and with no stop
    error_mm: float | None  # the worst of the goals that the arm went to
    stop_reason: str | None
    robot: str
    goals: list[dict] = field(default_factory=list)
    gap_mm: float | None = None  # the most between the arm's path and the twin's
    missed_cycles: int = 0
    late_decisions: int = 0
    trace: Path | None = None
    report: Path | None = None

    @property
    def fell_short(self) -> bool:
        return not self.reached

    def __str__(self) -> str:
        lines = [
            f"Goal {number}: {'reached' if goal['reached'] else 'MISSED'}, {goal['error_mm']:.2f} mm and "
            f"{goal['tilt_deg']:.2f} degrees off, after {goal['seconds']:.1f} s."
            for number, goal in enumerate(self.goals, start=1)
            if len(self.goals) <= _LISTED or not goal["reached"]
        ]
        if len(self.goals) > _LISTED:
            reached = sum(goal["reached"] for goal in self.goals)
            lines.append(
                f"Reached {reached} of {len(self.goals)} goals. The worst was {self.error_mm:.2f} mm off."
            )
        if self.gap_mm is not None:
            lines.append(f"The path on {self.robot} stayed within {self.gap_mm:.1f} mm of the twin's.")
        if self.missed_cycles or self.late_decisions:
            lines.append(f"Missed cycles: {self.missed_cycles}. Late decisions: {self.late_decisions}.")
        if self.stop_reason:
            lines.append(f"Stopped: {self.stop_reason}")
        lines += [
            f"{name}: {path}" for name, path in (("Trace", self.trace), ("Report", self.report)) if path
        ]
        return "\n".join(lines)


@contextmanager
def rehearsing(advice: str = "") -> Iterator[None]:
    """Around a rehearsal: what stops the twin has not moved the arm."""
    try:
        yield
    except PathBlocked as error:
        raise InputError(f"nothing has moved, since in the twin {error} {advice}".strip()) from error
    except Stalled as error:
        raise CoarmError(f"nothing has moved, since in the twin {error}") from error


def conclude(session: Session, outcomes: list[Outcome], stop_reason: str | None) -> Moved:
    """Call it once the session has closed. After a stop it draws no report, so as to answer at once."""
    robot, trace = session.robot, session.trace.path if session.trace else None
    gap_mm = report = None
    if trace and session.rehearsal and session.rehearsal.moves and not stop_reason:
        from coarm.report.move import compare, write_move_report

        moves = compare(trace, session.cell.kinematics, session.rehearsal.paths)
        gap_mm, report = 1000 * max(float(move.gaps.max()) for move in moves), trace.with_name("report.html")
        summary = (
            f"The {session.cell.arm_name} reached {sum(end.reached for end in outcomes)} of "
            f"{len(outcomes)} goals, and its path stayed within {gap_mm:.1f} mm of the twin's."
        )
        write_move_report(report, robot.identity.name, summary, moves, outcomes)
    return Moved(
        reached=not stop_reason and all(outcome.reached for outcome in outcomes),
        error_mm=max((outcome.error_mm for outcome in outcomes), default=None),
        stop_reason=stop_reason,
        robot=robot.identity.name,
        goals=[outcome._asdict() for outcome in outcomes],
        gap_mm=gap_mm,
        missed_cycles=robot.missed_cycles,
        late_decisions=robot.late_decisions,
        trace=trace,
        report=report,
    )
