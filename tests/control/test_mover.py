import mujoco
import numpy as np
import pytest

from coarm.cell.loading import default_cell
from coarm.cell.reachability import is_clear, joints_at
from coarm.control.mover import Mover
from coarm.control.paths import PathBlocked
from coarm.robots.sim import SimRobot
from coarm.robots.state import RobotStopped
from coarm.robots.world import Scenery, World

CELL = default_cell("ur10e").changed(tool={"kind": "epick"})
WALL = [{"min": [-1.1, -0.02, 0.0], "max": [-0.5, 0.02, 0.2]}]


def start(cell=CELL, at=None, scenery=()):
    steps = []
    robot = SimRobot(World(cell, None if at is None else joints_at(cell, np.array(at)), scenery))
    robot.engage(steps.append)
    return Mover(robot, cell), lambda: np.concatenate([part.commanded for part in steps])


class Block(Scenery):
    def furnish(self, spec):
        body = spec.worldbody.add_body(pos=(-0.7, 0, 0.05))
        body.add_freejoint()
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(0.05, 0.05, 0.05), mass=0.2)


@pytest.mark.parametrize(
    "limits", [{}, {"speed": 0.1}, {"speed": 2.0, "acceleration": 15.0}, {"acceleration": 1.0, "jerk": 4.0}]
)
def test_joint_moves_arrive_within_the_limits(limits):
    cell = CELL.changed(limits=limits)
    mover, commands = start(cell)
    targets = cell.home + np.random.default_rng(0).uniform(-0.35, 0.35, (8, 6))
    for target in targets[is_clear(cell, targets)][:4]:
        mover.move_joints(target)
        assert mover.robot.world.joints == pytest.approx(target, abs=3e-4)
    for order, limit in enumerate((cell.limits.speed, cell.limits.acceleration, cell.limits.jerk), start=1):
        assert np.abs(np.diff(commands(), order, axis=0)).max() / 0.002**order <= limit * 1.001


@pytest.mark.parametrize(("tool_speed", "straying"), [(0.05, 2e-4), (1.0, 2e-3)])
def test_a_line_is_straight_and_no_faster_than_asked(tool_speed, straying):
    first, last = np.array([-0.6, -0.2, 0.3]), np.array([-0.8, 0.1, 0.1])
    mover, commands = start(at=first)
    assert not mover.move_line(last, tool_speed=tool_speed)
    path = CELL.kinematics.tool_position(commands())
    along = (last - first) / np.linalg.norm(last - first)
    assert np.linalg.norm(np.cross(path - first, along), axis=-1).max() < straying
    assert np.linalg.norm(np.diff(path, axis=0), axis=-1).max() / 0.002 <= tool_speed
    assert mover.tool_pose[:3, 3] == pytest.approx(last, abs=2e-4)


def test_a_line_ends_on_force():
    mover, _ = start(at=(-0.7, 0, 0.11), scenery=[Block()])
    assert mover.move_line(np.array([-0.7, 0, 0.05]), tool_speed=0.01, force=3)
    assert 0.096 < mover.tool_pose[2, 3] < 0.1


def test_a_hard_push_is_a_protective_stop_for_good():
    mover, _ = start(at=(-0.7, 0, 0.11), scenery=[Block()])
    with pytest.raises(RobotStopped, match="push"):
        mover.move_line(np.array([-0.7, 0, 0.05]), tool_speed=0.05)
    with pytest.raises(RobotStopped, match="push"):
        mover.go_home()


def test_a_joint_move_goes_over_a_wall():
    cell = CELL.changed(obstacles=WALL)
    mover, commands = start(cell, at=(-0.7, -0.25, 0.08))
    mover.move_joints(joints_at(cell, np.array([-0.7, 0.25, 0.08])))
    assert mover.tool_pose[:3, 3] == pytest.approx([-0.7, 0.25, 0.08], abs=3e-4)
    assert cell.limiter.gaps(commands()[::5]).min() >= cell.limits.clearance


def test_another_limiter_blocks_a_line_before_it_starts_and_the_arm_can_go_on():
    mover, commands = start(at=(-0.7, -0.25, 0.08))
    with pytest.raises(PathBlocked, match=r"obstacles\[0\]"):
        mover.move_line(np.array([-0.7, 0.25, 0.08]), limiter=CELL.changed(obstacles=WALL).limiter)
    assert np.ptp(commands(), axis=0).max() < 1e-12
    mover.move_line(np.array([-0.7, 0.25, 0.08]))
    assert mover.tool_pose[1, 3] == pytest.approx(0.25, abs=3e-4)


def test_another_limiter_cannot_raise_the_speed():
    mover, commands = start(CELL.changed(limits={"speed": 0.2}))
    mover.move_joints(CELL.home + 0.2, limiter=CELL.limiter)
    assert np.abs(np.diff(commands(), axis=0)).max() / 0.002 <= 0.2


@pytest.mark.parametrize("end", [(-3.0, 0, 0.3), (0.7, 0, 0.3), (np.nan, 0, 0), (-0.7, 0, -0.1)])
def test_impossible_lines_are_refused(end):
    with pytest.raises(PathBlocked):
        start(at=(-0.7, 0, 0.3))[0].move_line(np.array(end))


def test_grip_tells_whether_it_holds():
    mover, _ = start()
    assert not mover.grip()
    mover.robot.world.sealed = True
    assert mover.grip()
    mover.release()
    assert not mover.gripper.holding()
