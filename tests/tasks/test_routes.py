import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from coarm.arm.inverse import pose_error
from coarm.cell.changes import changes
from coarm.cell.loading import default_cell
from coarm.errors import InputError
from coarm.tasks.follow.courses import draw_courses
from coarm.tasks.follow.fits import TIMES, Fit, classical_predictor
from coarm.tasks.route.goals import checked_poses, draw_poses, goal_poses, joints_for
from coarm.tasks.route.routes import ACTION_SIZE, basis, control_points, detours

BOX = {"min": [-0.8, -0.1, 0.0], "max": [-0.6, 0.1, 0.2]}
POINT = np.array([[-0.7, 0.3, 0.3]])


def test_a_pose_points_along_its_direction_with_its_turn():
    cell = default_cell()
    (down,) = goal_poses(cell, POINT, turns=np.radians([90]))
    assert down == pytest.approx(np.array([[0, 1, 0, -0.7], [1, 0, 0, 0.3], [0, 0, -1, 0.3], [0, 0, 0, 1]]))
    (tipped,) = goal_poses(cell, POINT, np.array([[2.0, 0, -2]]), np.radians([90]))
    assert tipped[:3, 2] == pytest.approx([0.5**0.5, 0, -(0.5**0.5)])
    assert tipped[:3, 0] == pytest.approx([0, 1, 0])


def test_the_pose_error_is_the_rotation_vector_at_any_angle():
    cell, random = default_cell(), np.random.default_rng(0)
    turns, poses = Rotation.random(100, random), np.tile(cell.kinematics.tool_pose(cell.home), (100, 1, 1))
    poses[:, :3, :3] = turns.as_matrix() @ poses[:, :3, :3]
    frames = np.tile(cell.kinematics.frames(cell.home), (100, 1, 1, 1))
    assert pose_error(cell.kinematics, frames, poses)[:, 3:] == pytest.approx(turns.as_rotvec(), abs=1e-6)


def test_drawn_goals_fill_the_cone_and_the_turn_within_each_joints_range():
    cell = default_cell().changed(obstacles=[BOX], joints={"min_deg": [-360, -360, -180, -360, -360, 0]})
    poses = draw_poses(cell, np.random.default_rng(0), 1000)
    joints, tilts = joints_for(cell, poses), np.degrees(np.arccos(-poses[:, 2, 2]))
    assert cell.kinematics.tool_pose(joints) == pytest.approx(poses, abs=1e-6)
    assert 44 < tilts.max() <= 45 and 25 < np.median(tilts) < 35
    assert joints[:, 5].min() >= 0 and np.ptp(joints[:, 5]) > 6.2
    assert cell.limiter.gaps(joints).min() >= 0.01


@pytest.mark.parametrize(
    ("position", "direction", "reason"),
    [
        ([-0.7, 0, 0.1], [0, 0, -1], r"is inside obstacles\[0\]"),
        ([-0.7, 0.15, 0.08], [0, 1, -1], r"would touch obstacles\[0\]"),
        ([-0.7, 0.3, 0.3], [1, 0, -0.9], "not within 45 degrees"),
        ([-0.7, 0.3, 0.3], [0, 0, 0], "not within 45 degrees"),
        ([-0.7, 0.3, 0.3], [0, np.nan, -1], "not within 45 degrees"),
        ([-0.7, 0.3, 0.9], [0, 0, -1], "outside the workspace"),
    ],
)
def test_a_goal_that_cannot_be_held_is_refused_with_the_reason(position, direction, reason):
    with pytest.raises(InputError, match=reason):
        checked_poses(
            default_cell().changed(obstacles=[BOX]), "it", np.array([position]), np.array([direction])
        )


def test_any_action_gives_routes_from_start_to_goal_within_the_ranges():
    cell = default_cell().changed(joints={"min_deg": [-30, -120, 60, -120, -120, -30]})
    limits, random = cell.limiter.limits, np.random.default_rng(0)
    for _ in range(20):
        start, goal = cell.home + random.uniform(-0.4, 0.4, (2, 6))
        points = control_points(limits, start, goal, detours(random.choice([-1.0, 1.0], ACTION_SIZE)))
        routes = basis(np.linspace(0, 1, 50)) @ np.asarray(points)
        assert np.abs(routes[:, 0] - start).max() < 1e-6 and np.abs(routes[:, -1] - goal).max() < 1e-6
        assert (routes >= limits.lower - 1e-6).all()


def test_a_fit_at_the_right_turn_rate_predicts_a_circle_exactly():
    def circle(times):
        return 0.15 * np.stack([np.cos(1.5 * times), np.sin(1.5 * times), 1 + 0 * times], axis=-1)

    position, velocity = classical_predictor([Fit(2, 20), Fit(3, 20, 1.5, 0.9)], 60)(circle(TIMES), 0.3)
    now, later = circle(np.array([0.3, 0.35]))
    assert np.abs(position - now).max() < 1e-5 and np.abs(velocity - (later - now) / 0.05).max() < 1e-3


def test_moving_goals_keep_to_the_exams_ranges():
    cell = default_cell()
    courses = draw_courses(cell, np.random.default_rng(0), 41, 0.25)
    points = courses.after(0.25 * np.linspace(3, 5, 201))
    assert np.linalg.norm(np.diff(points, axis=1), axis=-1) / 0.01 == pytest.approx(0.25, rel=1e-3)
    assert (points >= cell.workspace.min).all() and (points <= cell.workspace.max).all()
    radii = 1 / courses.curvature
    assert len(radii) == 41 and radii[::2].min() > 1e6 and 0.15 <= radii[1::2].min() < 0.16
    with pytest.raises(InputError, match="--goal-speed"):
        draw_courses(default_cell("ur3e"), np.random.default_rng(0), 4, 0.5)


def test_changes_name_each_key_and_obstacle():
    cell, moved = default_cell().changed(obstacles=[BOX]), BOX | {"max": [-0.6, 0.1, 0.3]}
    assert changes(cell, cell.changed(robot={"address": "ur://somewhere"})) == []
    assert changes(cell, cell.changed(limits={"speed": 0.5}, obstacles=[moved])) == [
        "limits.speed was 1.0, and is 0.5",
        "obstacles[0], from (-0.8, -0.1, 0) to (-0.6, 0.1, 0.3), is new",
        "the obstacle from (-0.8, -0.1, 0) to (-0.6, 0.1, 0.2) is gone",
    ]
