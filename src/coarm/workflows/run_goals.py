"""`coarm run --goal`, `--goals` and `--home`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.control.aim import Outcome
from coarm.control.mover import Mover
from coarm.control.reacher import Reacher
from coarm.control.session import Session, open_session
from coarm.errors import CoarmError
from coarm.workflows.moved import Moved, conclude, rehearsing


def run_goals(
    goals: np.ndarray,
    home: bool,
    cell: Cell,
    reacher_for: Callable[[Cell], Reacher],
    robot: str | None,
    **session_options: Any,
) -> Moved:
    outcomes: list[Outcome] = []
    with open_session(robot, cell, **session_options) as session, session.noting_a_stop():
        reacher = reacher_for(session.cell)
        _visit(session.start(_rehearse(session, reacher, goals, home)), reacher, goals, home, outcomes)
    return conclude(session, outcomes, session.stop_reason)


def _visit(mover: Mover, reacher: Reacher, goals: np.ndarray, home: bool, outcomes: list[Outcome]) -> None:
    for index, goal in enumerate(goals):
        if index and not reacher.starts_anywhere:
            reacher.go_home(mover)
        outcomes.append(reacher.reach(mover, goal))
    if home:
        reacher.go_home(mover)


def _rehearse(session: Session, reacher: Reacher, goals: np.ndarray, home: bool) -> str:
    """What the arm will do, in words."""
    outcomes: list[Outcome] = []
    with rehearsing("Jog the arm nearer home."):
        session.rehearse(lambda mover: _visit(mover, reacher, goals, home, outcomes))
    missed = [outcome for outcome in outcomes if not outcome.reached]
    if missed and session.robot.identity.real:
        raise CoarmError(
            f"nothing has moved, since the twin ended {missed[0].error_mm:.1f} mm and "
            f"{missed[0].tilt_deg:.1f} degrees from the goal {describe(missed[0].goal)}. "
            "Train for this cell, or use --ik."
        )
    assert session.rehearsal is not None
    names = [move.name for move in session.rehearsal.moves]
    listed = names if len(names) <= 8 else [*names[:7], f"make {len(names) - 7} more moves"]
    seconds = session.rehearsal.seconds
    return f"{', then '.join(listed)}.\nIn the twin that took {seconds:.0f} s, with no contact."
