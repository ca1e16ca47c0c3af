"""From checked input to each of the viewer's shows. Each imports only what it needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from coarm.cell.cell import Cell
from coarm.runs.folder import Run

Staging = Callable[[Any], Any]  # from a viser server to a show


def of_cell(file: Path) -> Staging:
    from coarm.report.viewer.cell_show import CellShow

    return lambda server: CellShow(server, file)


def of_trace(cell: Cell, path: Path) -> Staging:
    from coarm.report.viewer.trace_show import TraceShow
    from coarm.runs.trace_reader import TraceReader

    reader = TraceReader(path / "trace.csv" if path.is_dir() else path)
    return lambda server: TraceShow(server, cell, reader)


def of_reach(run: Run, cell: Cell, seed: int) -> Staging:
    from coarm.control.aim import Aim
    from coarm.control.reacher import require_same_arm
    from coarm.report.viewer.dragging import DragFollower
    from coarm.report.viewer.reach_show import ReachShow
    from coarm.workflows.reach_policy import ReachPolicy

    require_same_arm(run.cell(), cell)
    policy = ReachPolicy.open(run, cell)
    pilot_for = DragFollower(policy.tracker()).towards if policy.can_follow else policy.pilot_for()
    aim, leans = (
        Aim(policy.settings.tolerance, policy.settings.tilt_deg),
        policy.is_routed and not policy.can_follow,
    )
    return lambda server: ReachShow(server, cell, pilot_for, aim, seed, leans)


def of_scenes(run: Run, cell: Cell, objects: Any, seed: int) -> Staging:
    from coarm.report.viewer.pile_show import PileShow
    from coarm.tasks.pick.of_cell import scenes_of, with_a_tool
    from coarm.tasks.pick.play import Exam
    from coarm.training.pick_settings import PickSettings
    from coarm.workflows.pick_policy import pick_policy

    policy = pick_policy(run, cell, where="sim")
    exam = Exam(scenes_of(cell, objects or run.settings(PickSettings).objects), seed)
    return lambda server: PileShow(server, with_a_tool(cell), policy, exam)


def of_frame(run: Run, cell: Cell | None, pose: Path | None, files: tuple) -> Staging:
    from coarm.report.viewer.pick_show import PICKS, PickShow
    from coarm.workflows.picker import Picker

    picker = Picker(run.path, cell, pose)
    frame = picker.read(*files)
    map_from_camera, seen, picks, _ = picker.rank(frame, PICKS)
    axes = f"Positions are in the {'table' if picker.base_from_camera is None else 'base'} frame."

    def stage(server: Any) -> PickShow:
        show = PickShow(server, cell)
        show.draw(frame, map_from_camera, seen, picker.policy.judge(seen)[1], picks, axes)
        return show

    return stage
