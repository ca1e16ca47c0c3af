"""`coarm run` with a pick policy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.control.camera_lookout import lookout_for
from coarm.control.paths import PathBlocked
from coarm.control.pick_places import Places, places_of
from coarm.control.picking import Clearing, PickJob, Tally
from coarm.control.session import Session, open_session
from coarm.errors import InputError, require_seed
from coarm.physics.items import ObjectSet
from coarm.robots.connect import SIM
from coarm.robots.pile_scenery import PileScenery
from coarm.runs.folder import Run
from coarm.tasks.pick.of_cell import require_suction, with_a_tool, zone_of
from coarm.tasks.pick.play import Scorer
from coarm.training.pick_settings import PickSettings
from coarm.workflows.moved import Moved, rehearsing
from coarm.workflows.pick_policy import pick_policy


@dataclass(frozen=True, kw_only=True)
class Cleared(Moved):
    """`reached` says that something was picked, and that the area is now empty."""

    attempts: int
    placed: int
    places: dict[str, int]
    dropped: int
    empty: bool

    def __str__(self) -> str:
        shares = ", ".join(f"{count} at {name}" for name, count in self.places.items())
        line = f"Placed {self.placed} objects in {self.attempts} attempts" + (
            f" ({shares})." if shares else "."
        )
        return "\n".join([line + " The pick area is empty." * self.empty, super().__str__()])


def run_pick(
    run: Run,
    cell: Cell,
    robot: str | None,
    place: Sequence[float] | None,
    objects: ObjectSet | None,
    seed: int | None,
    **session_options: Any,
) -> Cleared:
    is_sim = (robot or cell.robot.address) == SIM
    if not is_sim and (objects is not None or seed is not None):
        raise InputError("--objects and --seed choose the heap of --robot sim. Give them to `coarm emulate`.")
    require_seed(seed or 0)
    policy, objects = (
        pick_policy(run, cell, "sim" if is_sim else "real"),
        objects or run.settings(PickSettings).objects,
    )
    cell = with_a_tool(cell) if is_sim else cell
    require_suction(cell)
    places = places_of(cell, place, is_sim)
    pile = PileScenery.heap(cell, objects, seed or 0, places.points) if is_sim else None
    return clear(policy, cell, robot, places, pile, **session_options)


def clear(
    policy: Scorer,
    cell: Cell,
    robot: str | None,
    places: Places,
    pile: PileScenery | None,
    **session_options: Any,
) -> Cleared:
    """`pile` is what `sim` has on its table."""
    tally, job, stand_ins = Tally(), None, [pile] if pile else []
    with (
        open_session(robot, cell, scenery=stand_ins, **session_options) as session,
        session.noting_a_stop(),
        lookout_for(session.robot, session.cell, stand_ins) as lookout,
    ):
        lookout.look(session.robot.read().joints)[0][-1].require_depth()
        job = Clearing(session.cell, lookout, policy, places)
        job.run(session.start(f"{rehearse(session, job)}, until none is left.", grips=True), tally)
    stop_reason = session.stop_reason or (None if tally.attempts else "there is nothing to pick.")
    if job and stop_reason:
        stop_reason = job.moves.guards.explain(stop_reason)
    result = Cleared(
        reached=stop_reason is None,
        error_mm=None,
        stop_reason=stop_reason,
        robot=session.robot.identity.name,
        missed_cycles=session.robot.missed_cycles,
        late_decisions=session.robot.late_decisions,
        trace=session.trace.path if session.trace else None,
        attempts=tally.attempts,
        placed=sum(tally.placed.values()),
        places=tally.placed,
        dropped=tally.dropped,
        empty=tally.empty,
    )
    if not (result.trace and tally.picks):
        return result
    from coarm.report.clearing import write_clearing_report

    report = result.trace.with_name("report.html")
    write_clearing_report(report, result.robot, str(result), tally.picks, tally.attempts)
    return replace(result, report=report)


def rehearse(session: Session, job: PickJob) -> str:
    """What the arm will do, in words."""
    with rehearsing("Check the pick area and the places, and start with the tool above pick.tallest."):
        try:
            session.rehearse(job.dry_run)
        except PathBlocked as error:
            raise PathBlocked(job.moves.guards.explain(error)) from error
    zone = zone_of(job.cell)
    places = " or ".join(f"{name} {np.round(point, 3).tolist()}" for name, point in job.points.items())
    then = f"let go of it at {places}" if places else "drop it back there"
    return (
        f"pick what lies in the {zone.size[0]:g} by {zone.size[1]:g} m around "
        f"{np.round(zone.floor, 3).tolist()}, and {then}"
    )
