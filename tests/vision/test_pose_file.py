import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from coarm.errors import InputError
from coarm.vision.pose_file import read_pose
from coarm.vision.poses import make_pose

POSE = make_pose((0.4, -0.2, 0.9), (2.0, 0.3, -0.5))


def easy_handeye(tmp_path, version=1, **parameters):
    place = dict(zip("xyz", POSE[:3, 3].tolist(), strict=True))
    turn = dict(zip("xyzw", Rotation.from_matrix(POSE[:3, :3]).as_quat().tolist(), strict=True))
    stored = {
        1: {"transformation": place | {f"q{axis}": value for axis, value in turn.items()}},
        2: {"transform": {"translation": place, "rotation": turn}},
    }[version]
    (path := tmp_path / "handeye.yaml").write_text(yaml.dump({"parameters": parameters, **stored}))
    return read_pose(path)


def test_a_real_matrix(shared_data):
    pose = read_pose(shared_data / "vision/camera_files/vpg/camera_pose.txt").base_from_camera()
    assert pose[:3, 3] == pytest.approx((0.5519, 0.3495, 0.2036), abs=1e-4)


def test_a_real_wrist_result_is_never_taken_for_one_in_the_base(shared_data):
    pose = read_pose(shared_data / "vision/camera_files/easy_handeye_xarm.yaml")
    assert pose.matrix[:3, 3] == pytest.approx((0.06298, -0.03222, 0.01940), abs=1e-5)
    turn = Rotation.from_matrix(pose.matrix[:3, :3]).as_quat(canonical=True, scalar_first=True)
    assert turn == pytest.approx((0.70131, 0.00398, -0.00348, 0.71284), abs=1e-5)
    with pytest.raises(InputError, match="on the wrist"):
        pose.base_from_camera()
    with pytest.raises(InputError, match="link_eef"):
        pose.base_from_camera(np.eye(4))


@pytest.mark.parametrize(
    ("version", "kind"), [(1, {"eye_on_hand": False}), (2, {"calibration_type": "eye_on_base"})]
)
def test_base_link_is_turned_into_the_controllers_base(tmp_path, version, kind):
    pose = easy_handeye(tmp_path, version, robot_base_frame="base_link", **kind).base_from_camera()
    assert pose[:3, 3] == pytest.approx((-0.4, 0.2, 0.9))
    np.testing.assert_allclose(easy_handeye(tmp_path, version, robot_base_frame="base", **kind).matrix, POSE)


def test_the_flange_is_turned_into_tool0(tmp_path):
    flange_from_tool0 = make_pose(
        rotation_vector=Rotation.from_euler("xyz", (90, 0, 90), degrees=True).as_rotvec()
    )
    pose = easy_handeye(tmp_path, eye_on_hand=True, robot_effector_frame="flange")
    np.testing.assert_allclose(pose.base_from_camera(flange_from_tool0), POSE, atol=1e-9)


def test_a_pose_in_tool0_is_of_a_wrist_camera_even_with_no_mount_stated(tmp_path):
    (path := tmp_path / "pose.yaml").write_text(yaml.dump({"parent": "tool0", "matrix": POSE.tolist()}))
    assert read_pose(path).mount == "wrist"


def test_the_camera_body_frame_is_refused(tmp_path):
    with pytest.raises(InputError, match="optical"):
        easy_handeye(tmp_path, eye_on_hand=False, robot_base_frame="base", tracking_base_frame="camera_link")


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (POSE.T, "transposed"),
        (POSE * (1, 1, -1, 1), "mirrors"),
        (POSE * (1.1, 1.1, 1.1, 1), "scales"),
        (make_pose((400, -200, 900)), "metres"),
        (np.eye(3), "9 numbers"),
        (POSE * np.nan, "pose"),
    ],
)
def test_matrices_that_are_no_pose(tmp_path, matrix, cause):
    np.savetxt(path := tmp_path / "pose.txt", matrix)
    with pytest.raises(InputError, match=cause):
        read_pose(path)
