"""RTDE's fields: the type of each, and the value of each output."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import mujoco
import numpy as np

from coarm.robots.emulator.controller import Controller
from coarm.robots.emulator.script import Script
from coarm.robots.state import RUNNING, Program, Safety

FORMATS = {
    "VECTOR6D": "6d", "VECTOR3D": "3d", "VECTOR6INT32": "6i", "INT32": "i", "UINT32": "I", "UINT64": "Q",
    "UINT8": "B", "DOUBLE": "d",
}  # fmt: skip
NOT_FOUND = "NOT_FOUND"

_NAMES = {
    "VECTOR6D": r"(target|actual)_(q|qd|current|TCP_pose|TCP_speed)|target_(qdd|moment)|actual_TCP_force"
    r"|joint_(control_output|temperatures)|actual_(joint_voltage|current_as_torque)|ft_raw_wrench"
    r"|payload_inertia|external_force_torque",
    "VECTOR3D": r"actual_tool_accelerometer|payload_cog",
    "VECTOR6INT32": r"joint_mode",
    "INT32": r"(robot|safety)_mode|(in|out)put_int_register_\d+",
    "UINT32": r"runtime_state|(robot|safety)_status_bits|speed_slider_mask",
    "UINT64": r"actual_digital_(in|out)put_bits",
    "UINT8": r"(standard|configurable|tool)_digital_output(_mask)?|standard_analog_output_(mask|type)",
    "DOUBLE": r"timestamp|speed_(scaling|slider_fraction)|target_speed_fraction|payload"
    r"|actual_(execution_time|momentum|main_voltage|robot_voltage|robot_current)"
    r"|standard_analog_(in|out)put_?[01]|(in|out)put_double_register_\d+",
}
_SAFETY_BITS: dict[int, int] = {
    Safety.NORMAL: 1 << 0,
    Safety.REDUCED: 1 << 1,
    Safety.PROTECTIVE_STOP: 1 << 2 | 1 << 10,
    Safety.SAFEGUARD_STOP: 1 << 4 | 1 << 10,
    Safety.ROBOT_EMERGENCY_STOP: 1 << 6 | 1 << 7 | 1 << 10,
}
_NOISE = 3e-5  # radians, as in the standard evaluation

Reader = Callable[[], Sequence[Any]]


def field_type(name: str) -> str:
    return next((kind for kind, names in _NAMES.items() if re.fullmatch(names, name)), NOT_FOUND)


def output_readers(controller: Controller, script: Script) -> dict[str, Reader]:
    """Outputs that are not here read as zero."""
    world, random = controller.world, np.random.default_rng(0)
    return {
        "timestamp": lambda: [controller.time],
        "actual_q": lambda: (world.data.qpos[:6] + random.normal(0, _NOISE, 6)).tolist(),
        "actual_qd": lambda: world.data.qvel[:6].tolist(),
        "target_q": lambda: world.data.ctrl[:6].tolist(),
        "actual_TCP_pose": lambda: _tool_pose(world.data.site("tcp")),
        "actual_TCP_force": lambda: [*world.force.tolist(), 0, 0, 0],
        "robot_mode": lambda: [controller.mode],
        "safety_mode": lambda: [controller.safety],
        "runtime_state": lambda: [controller.program],
        "robot_status_bits": lambda: [
            (controller.mode == RUNNING) | (controller.program == Program.PLAYING) << 1
        ],
        "safety_status_bits": lambda: [_SAFETY_BITS[controller.safety]],
        "speed_scaling": lambda: [float(controller.program == Program.PLAYING)],
        "target_speed_fraction": lambda: [controller.slider],
        "payload": lambda: [controller.payload],
        "actual_digital_input_bits": lambda: [controller.inputs],
        "actual_digital_output_bits": lambda: [controller.outputs],
        "output_int_register_0": lambda: [script.status],
    }


def _tool_pose(site: Any) -> list[float]:
    quaternion, rotation_vector = np.empty(4), np.empty(3)
    mujoco.mju_mat2Quat(quaternion, site.xmat)
    mujoco.mju_quat2Vel(rotation_vector, quaternion, 1)
    return site.xpos.tolist() + rotation_vector.tolist()
