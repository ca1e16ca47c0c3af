"""From the address in `--real` to a cell that an agent can learn in."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from coarm.cell.cell import Cell
from coarm.control.camera_lookout import Lookout, lookout_for
from coarm.control.mover import Mover
from coarm.control.pick_places import Places, places_of
from coarm.control.pick_trials import ArmCell
from coarm.control.picking import PickJob
from coarm.control.session import Session, open_session
from coarm.control.terminal import require_yes
from coarm.errors import CoarmError, InputError
from coarm.robots.sim import SimRobot
from coarm.robots.stand_in import StandIn
from coarm.robots.world import World
from coarm.tasks.pick.bench_cell import BenchCell
from coarm.tasks.pick.of_cell import cup_of, require_suction, scenes_of, with_a_tool
from coarm.tasks.pick.real import RealCell
from coarm.tasks.pick.scenes import SceneSettings
from coarm.training.pick_settings import PickSettings
from coarm.training.real_settings import RealSettings
from coarm.workflows.run_pick import rehearse

_STAND_IN_TALLEST = 0.26  # a heap of its larger cubes can be this high


def check_cell(real: RealSettings, cell: Cell, **session_options: Any) -> None:
    """Refuse, before any training, what would keep the arm from starting. Nothing moves."""
    _places(real, cell)
    if not real.is_stand_in:
        with _connected(real, cell, session_options) as (session, lookout):
            PickJob(session.cell, lookout, _places(real, cell))


@contextlib.contextmanager
def real_cell(
    settings: PickSettings, cell: Cell, run: Path, made: int, **session_options: Any
) -> Iterator[RealCell]:
    """`made` is the number of attempts so far."""
    real, truth = settings.real, settings.stand_in(scenes_of(cell))
    assert real is not None
    random, places = np.random.default_rng([settings.seed, 10, made]), _places(real, cell)
    if truth and real.address == "bench":
        yield BenchCell(truth, cup_of(cell), cell.pick.object_size, random)
    elif truth:
        yield stand_in(cell, truth, places, random)
    else:
        moves = run / f"moves-{len(list(run.glob('moves-*'))) + 1}"
        with _connected(real, cell, session_options | {"out": moves}) as (session, lookout):
            job = PickJob(session.cell, lookout, places)
            left = settings.attempts - made
            intent = f"{rehearse(session, job)}.\nIt makes {left} attempts by itself, and some will miss."
            mover = session.start(intent, grips=True)
            yield ArmCell(job, mover, places, lambda: _ask_for_a_refill(session), random)


def stand_in(cell: Cell, truth: SceneSettings, places: Places | None, random: np.random.Generator) -> ArmCell:
    pick = {"size": truth.zone.size, "tallest": max(cell.pick.tallest, _STAND_IN_TALLEST)}
    cell = with_a_tool(cell).changed(pick=pick)
    scenery = StandIn(cell, truth, places.points if places else {}, random)
    robot = SimRobot(World(cell, scenery=[scenery]))
    lookout = Lookout.of_stand_in(scenery.camera, cell, scenery.stated_pose)
    robot.engage(lambda _: None)
    return ArmCell(PickJob(cell, lookout, places), Mover(robot, cell), places, scenery.refill, random)


def _places(real: RealSettings, cell: Cell) -> Places | None:
    return places_of(cell, None, real.is_stand_in) if real.objects == "refilled" else None


@contextlib.contextmanager
def _connected(real: RealSettings, cell: Cell, options: dict[str, Any]) -> Iterator[tuple[Session, Lookout]]:
    require_suction(cell)
    with (
        open_session(real.address, cell, **options) as session,
        lookout_for(session.robot, session.cell) as lookout,
    ):
        lookout.look(session.robot.read().joints)[0][-1].require_depth()
        yield session, lookout


def _ask_for_a_refill(session: Session) -> None:
    """Even with --yes: a person is about to reach into the cell."""
    try:
        require_yes("Nothing is left to pick. Refill the pick area, and stand clear. Go on?", session.robot)
    except InputError as error:
        raise CoarmError(f"the pick area needs a refill, and {error}") from error
