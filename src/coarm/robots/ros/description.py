"""Which joints are the arm's, and which arm it is, from what ROS publishes."""

from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np

from coarm.arm.models import JOINT_NAMES, MODELS
from coarm.robots.state import RobotStopped

_SAME_LENGTH = 0.008  # metres: more than a calibration changes, and less than two models differ


def joint_prefix(names: Sequence[str]) -> str | None:
    """The driver's `tf_prefix`. None if these are other joints, such as a gripper's."""
    first = f"{JOINT_NAMES[0]}_joint"
    prefixes = [name.removesuffix(first) for name in names if name.endswith(first)]
    whole = [prefix for prefix in prefixes if set(joint_names(prefix)) <= set(names)]
    if len(whole) > 1:
        raise several_arms(whole)
    return whole[0] if whole else None


def several_arms(prefixes: Sequence[str]) -> RobotStopped:
    return RobotStopped(
        f"joint_states tells of several arms, with the prefixes {list(prefixes)}. "
        "Give each driver a namespace, and use ros2://NAMESPACE."
    )


def joint_names(prefix: str) -> list[str]:
    """In the controller's order. That of joint_states differs from one release to the next."""
    return [f"{prefix}{name}_joint" for name in JOINT_NAMES]


def described_model(urdf: str, prefix: str) -> str | None:
    try:
        joints = {joint.get("name"): joint for joint in ElementTree.fromstring(urdf).findall("joint")}
        pan, _, elbow, wrist, _, _ = (
            np.array(joints[name].findall("origin")[0].attrib["xyz"].split(), float)
            for name in joint_names(prefix)
        )
        lengths = np.array([pan[2], elbow[0], wrist[0], wrist[2]])
    except (ElementTree.ParseError, LookupError, ValueError):
        return None
    fits = (
        name for name, model in MODELS.items() if np.abs(lengths - model.lengths[:4]).max() < _SAME_LENGTH
    )
    return next(fits, None)
