import numpy as np
import pytest

from coarm.arm.calibration import read_calibration
from coarm.arm.kinematics import Kinematics, nominal_origins
from coarm.arm.models import MODELS
from coarm.robots.emulator.services import denavit_hartenberg
from coarm.robots.ur.calibration import calibration_text, joint_origins

JOINTS = np.random.default_rng(0).uniform(-np.pi, np.pi, (50, 6))
# A real UR10e, from the description of UR's ur_calibration. Its upper arm lies 439 m along its axis.
PUBLISHED = np.array(
    [
        [
            -2.4147806894359e-07,
            1.60233952386695,
            -1.68607190752171,
            0.0837331147700119,
            -1.0126e-07,
            3.9199e-08,
        ],
        [2.12234865571206e-05, 0.0193171326277006, -0.569251663611088, -4.6140902e-05, -6.3928005e-05, 0],
        [0.180539811714259, 439.140974079901, -446.027059806332, 7.0603368964236, 0.1198113411, 0.1156709173],
        [1.57014608044242, 0.0013941666682559, 0.00693818880325995, 1.56998468543761, -1.57038520649543, 0],
    ]
)


def textbook_pose(table, joints):
    pose = np.eye(4)
    for (theta, a, d, alpha), angle in zip(table.T, joints, strict=True):
        c, s, ca, sa = np.cos(theta + angle), np.sin(theta + angle), np.cos(alpha), np.sin(alpha)
        pose = pose @ [[c, -s * ca, s * sa, a * c], [s, c * ca, -c * sa, a * s], [0, sa, ca, d], [0, 0, 0, 1]]
    return pose


def poses(origins):
    return Kinematics(origins, np.zeros(3)).tool_pose(JOINTS)


def test_a_real_table_becomes_a_file_of_the_same_arm_with_its_links_in_place(tmp_path):
    (file := tmp_path / "own.yaml").write_text(calibration_text(joint_origins(PUBLISHED, MODELS["ur10e"])))
    origins = read_calibration(file, "ur10e")
    assert poses(origins) == pytest.approx(np.array([textbook_pose(PUBLISHED, q) for q in JOINTS]), abs=1e-9)
    assert origins == pytest.approx(nominal_origins(MODELS["ur10e"]), abs=0.01)


@pytest.mark.parametrize("model", MODELS)
def test_the_emulator_gives_urs_own_table_for_a_nominal_arm(model):
    d1, a2, a3, d4, d5, d6 = MODELS[model].lengths
    expected = [[0] * 6, [0, a2, a3, 0, 0, 0], [d1, 0, 0, d4, d5, d6], np.radians([90, 0, 0, 90, -90, 0])]
    table = denavit_hartenberg(Kinematics(nominal_origins(MODELS[model]), np.zeros(3)))
    assert np.array([textbook_pose(table, q) for q in JOINTS]) == pytest.approx(
        np.array([textbook_pose(np.array(expected), q) for q in JOINTS]), abs=1e-9
    )


@pytest.mark.parametrize("name", ["ur3e_cambel", "ur3e_river", "ur5e_pablotrelis", "ur10e_sfp"])
def test_real_calibrations_survive_the_way_through_a_table(shared_data, name):
    model = name.split("_")[0]
    origins = read_calibration(next(shared_data.glob(f"ur/*/{name}.yaml")), model)
    table = denavit_hartenberg(Kinematics(origins, np.zeros(3)))
    assert poses(joint_origins(table, MODELS[model])) == pytest.approx(poses(origins), abs=1e-6)
