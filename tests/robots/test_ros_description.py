import importlib.util

import pytest
import yaml

from coarm.cell.loading import default_cell
from coarm.errors import InputError
from coarm.robots.connect import connect
from coarm.robots.ros.description import described_model, joint_names, joint_prefix
from coarm.robots.state import RobotStopped


def test_the_arm_is_found_among_other_joints():
    assert joint_prefix(sorted([*joint_names("ur_"), "finger_joint"])) == "ur_"
    assert joint_prefix(joint_names("")[:5]) is None
    with pytest.raises(RobotStopped, match="several arms"):
        joint_prefix(joint_names("left_") + joint_names("right_"))


@pytest.mark.parametrize("model", ["ur3", "ur5", "ur10", "ur3e", "ur5e", "ur10e", "ur16e", "ur20", "ur30"])
def test_each_model_is_told_from_urs_own_description(shared_data, model):
    links = yaml.safe_load((shared_data / "ur" / model / "default_kinematics.yaml").read_text())["kinematics"]
    joints = (
        f'<joint name="{name}"><origin xyz="{link["x"]} {link["y"]} {link["z"]}"/></joint>'
        for name, link in zip(joint_names(""), links.values(), strict=False)
    )
    assert described_model(f"<robot>{''.join(joints)}</robot>", "") == model
    assert described_model("<robot>", "") is None


@pytest.mark.skipif(importlib.util.find_spec("rclpy") is not None, reason="ROS is installed")
def test_without_ros_the_error_says_what_to_source():
    with pytest.raises(InputError, match="Source your ROS 2 workspace"):
        connect("ros2://without_ros", default_cell())
