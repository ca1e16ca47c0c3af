import jax
import mujoco
import numpy as np
import pytest
import ur_files

from coarm.arm.inverse import beyond_reach, inverse, tool_down
from coarm.arm.models import JOINT_NAMES, MODELS
from coarm.cell.loading import default_cell
from coarm.physics.model import cell_spec

JOINTS = np.random.default_rng(0).uniform(-np.pi, np.pi, (300, 6)).astype(np.float32).astype(float)
FILES = {f"{arm}/default_kinematics.yaml": arm for arm in MODELS} | ur_files.CALIBRATIONS


@pytest.mark.parametrize(("file", "arm"), FILES.items())
def test_forward_kinematics_match_urs_files_in_numpy_jax_and_mujoco(shared_data, file, arm):
    path, cell = shared_data / "ur" / file, default_cell(arm)
    if file in ur_files.CALIBRATIONS:
        cell = cell.changed(arm={"calibration": path})
    expected = ur_files.flange_poses(path, JOINTS)
    assert np.abs(cell.kinematics.tool_pose(JOINTS) - expected).max() < 1e-8
    in_jax = jax.jit(lambda kinematics: kinematics.tool_position(JOINTS))(cell.kinematics)
    assert np.linalg.norm(in_jax - expected[:, :3, 3], axis=1).max() < 1e-6
    model = cell_spec(cell).compile()
    data = mujoco.MjData(model)
    for joints, pose in zip(JOINTS, expected, strict=True):
        data.qpos = joints
        mujoco.mj_kinematics(model, data)
        assert np.abs(data.site("tcp").xpos - pose[:3, 3]).max() < 1e-8
        assert np.abs(data.site("tcp").xmat - pose[:3, :3].ravel()).max() < 1e-8


@pytest.mark.parametrize("arm", MODELS)
def test_limits_and_masses_are_urs(shared_data, arm):
    limits = ur_files.read(shared_data / "ur" / arm / "joint_limits.yaml")["joint_limits"]
    physical = ur_files.read(shared_data / "ur" / arm / "physical_parameters.yaml")["inertia_parameters"]
    joints = [limits[f"{name}_joint"] for name in JOINT_NAMES]
    links = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
    assert MODELS[arm].speed_deg == tuple(joint["max_velocity"] for joint in joints)
    assert MODELS[arm].torque == tuple(joint["max_effort"] for joint in joints)
    assert MODELS[arm].link_masses == pytest.approx([physical[f"{link}_mass"] for link in links])


def test_the_declared_derivatives_are_the_true_ones():
    box = {"min": [-0.8, -0.1, 0], "max": [-0.6, 0.1, 0.2]}
    limiter = default_cell().changed(tool={"tcp": [0.02, 0.01, 0.2]}, obstacles=[box]).limiter
    kinematics = limiter.kinematics

    def plain(joints):
        return np.concatenate([*kinematics.tool(kinematics.frames(joints)), limiter.gaps(joints)], axis=-1)

    def declared(joints):
        return jax.numpy.concatenate([*kinematics.moving_tool(joints), limiter.moving_gaps(joints)])

    joints = JOINTS[limiter.gaps(JOINTS).min(axis=1) > 0][:20, None]
    by_differences = (plain(joints + 1e-6 * np.eye(6)) - plain(joints - 1e-6 * np.eye(6))) / 2e-6
    slopes = jax.jit(jax.vmap(jax.jacrev(declared)))(joints[:, 0])
    assert np.abs(slopes - by_differences.swapaxes(1, 2)).max() < 2e-3


@pytest.mark.parametrize("arm", MODELS)
def test_inverse_kinematics_find_the_pose_on_the_same_branch(arm):
    kinematics = default_cell(arm).changed(tool={"tcp": [0.03, -0.02, 0.15]}).kinematics
    found = inverse(kinematics, kinematics.tool_pose(JOINTS), near=JOINTS)
    assert np.abs(found - JOINTS).max() < 1e-4


def test_inverse_kinematics_take_in_the_calibration(shared_data):
    path = shared_data / "ur" / "calibration_no_licence" / "ur10e_sfp.yaml"
    cell = default_cell().changed(arm={"calibration": path})
    goals = np.random.default_rng(1).uniform(cell.workspace.min, cell.workspace.max, (200, 3))
    poses = ur_files.flange_poses(
        path, inverse(cell.kinematics, tool_down(cell.kinematics, goals, cell.home), cell.home)
    )
    assert np.abs(poses[:, :3, 3] - goals).max() < 1e-6
    assert np.abs(poses[:, :3, 2] - [0, 0, -1]).max() < 1e-6


def test_a_pose_out_of_reach_gives_nan_and_says_how_far():
    cell = default_cell()
    # With the wrist level with the shoulder and the arm along -x, the reach is a2 + a3 + d5.
    pose = tool_down(
        cell.kinematics, np.array([-0.6127 - 0.57155 - 0.11985 - 0.2, -0.17415, 0.06415]), cell.home
    )
    assert np.isnan(inverse(cell.kinematics, pose, cell.home)).all()
    assert beyond_reach(cell.kinematics, pose, cell.home) == pytest.approx(0.2)
