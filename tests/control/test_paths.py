import mujoco
import numpy as np

from coarm.cell.loading import default_cell
from coarm.cell.reachability import is_clear, joints_at
from coarm.control.mover import Mover
from coarm.control.paths import PathBlocked, find_route, joint_line, tool_line
from coarm.robots.sim import SimRobot
from coarm.robots.world import World

CELL = default_cell("ur10e").changed(tool={"kind": "epick"})


def test_routes_among_random_boxes_touch_nothing_in_mujoco():
    random, routes, detours = np.random.default_rng(1), 0, 0
    for _ in range(20):
        corner = random.uniform((-0.9, -0.15, 0), (-0.6, 0, 0))
        box = {"min": corner.tolist(), "max": (corner + random.uniform(0.05, 0.3, 3)).tolist()}
        cell = CELL.changed(obstacles=[box])
        ends = joints_at(
            cell, random.uniform((-0.9, -0.5, 0.05), (-0.5, -0.3, 0.2), (2, 3)) * [[1, 1, 1], [1, -1, 1]]
        )
        if not is_clear(cell, ends).all():
            continue
        try:
            route = find_route(cell.limiter, *ends)
        except PathBlocked:
            continue
        routes, detours, world = routes + 1, detours + (len(route) > 1), World(cell)
        path = np.concatenate(route)
        assert np.abs(path[[0, -1]] - ends).max() < 1e-6
        assert np.abs(np.diff(path, axis=0)).max() < 0.05
        for joints in path:
            world.data.qpos[:6] = joints
            mujoco.mj_forward(world.model, world.data)
            assert world.data.ncon == 0
    assert routes >= 12
    assert detours >= 4


def test_an_arm_under_a_shelf_leaves_the_way_it_came():
    shelf = {"min": [-1.3, -0.9, 0.47], "max": [-0.85, 0.9, 0.5]}
    cell = CELL.changed(obstacles=[shelf])
    outside, under = joints_at(cell, np.array([[-0.6, 0, 0.05], [-0.95, 0, 0.05]]))
    way_back = tool_line(cell.kinematics, under, cell.kinematics.tool_pose(outside))
    robot = SimRobot(World(cell, under))
    mover = Mover(robot, cell)
    with np.testing.assert_raises(PathBlocked):
        mover.go_home()
    mover.way_back = np.vstack([way_back, joint_line(way_back[-1], way_back[-1] + 0.02)])
    mover.go_home()
    assert np.abs(robot.world.joints - cell.home).max() < 3e-4
