"""What a controller says of itself, and when that forbids motion. The stream process imports this too."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from coarm.errors import CoarmError


class RobotStopped(CoarmError):
    """The arm has stopped, or is coming to rest, and will not go on. The message is the reason."""


class Safety(IntEnum):
    NORMAL = 1
    REDUCED = 2
    PROTECTIVE_STOP = 3
    RECOVERY = 4
    SAFEGUARD_STOP = 5
    SYSTEM_EMERGENCY_STOP = 6
    ROBOT_EMERGENCY_STOP = 7
    VIOLATION = 8
    FAULT = 9


class Program(IntEnum):
    STOPPING = 0
    STOPPED = 1
    PLAYING = 2
    PAUSING = 3
    PAUSED = 4
    RESUMING = 5


RUNNING = 7  # the robot mode with power on and the brakes released
FULL_SLIDER = 0.99

_UNSAFE: dict[int, str] = {
    Safety.PROTECTIVE_STOP: "a protective stop. Find its cause, such as a contact or a wrong payload, "
    "then unlock it on the pendant",
    Safety.RECOVERY: "recovery mode. Jog the arm back within its safety limits",
    Safety.SAFEGUARD_STOP: "a safeguard stop. Clear the guarded area",
    Safety.SYSTEM_EMERGENCY_STOP: "an emergency stop. Release it once all is safe",
    Safety.ROBOT_EMERGENCY_STOP: "an emergency stop. Release it once all is safe",
    Safety.VIOLATION: "a safety violation. See the pendant's log",
    Safety.FAULT: "a safety fault. See the pendant's log",
}


class Identity(NamedTuple):
    """None is for what a back end cannot tell."""

    name: str
    period: float  # of the servo
    real: bool = True  # the emulator counts, since nothing tells it from a controller
    model: str | None = None
    owns_program: bool = False  # the back end needs its own program to be playing, as ROS does


class State(NamedTuple):
    time: float  # on the controller's clock
    joints: np.ndarray
    force: np.ndarray | None = None  # newtons on the tool, in the base frame, with the sensor's bias
    tool_position: np.ndarray | None = None  # as the controller works it out
    safety: int = Safety.NORMAL
    mode: int = RUNNING
    program: int = Program.STOPPED
    slider: float = 1.0
    payload: float | None = None
    inputs: int = 0  # one bit for each digital pin
    outputs: int = 0


def why_unsafe(state: State) -> str | None:
    if state.safety not in (Safety.NORMAL, Safety.REDUCED):
        unknown = f"safety mode {state.safety}. See the pendant"
        return f"the controller reports {_UNSAFE.get(state.safety, unknown)}."
    if state.mode != RUNNING:
        return f"the arm is not running (robot mode {state.mode}). Power it on and release its brakes."
    if not np.isfinite(state.joints).all():
        return "the controller reports joint angles that are not numbers."
    return None


def why_busy(state: State) -> str | None:
    if state.program in (Program.STOPPED, Program.STOPPING):
        return None
    return "a program is playing or paused on the controller, and coarm would end it. Stop it first."


def why_slowed(state: State) -> str | None:
    if state.slider >= FULL_SLIDER:
        return None
    return (
        f"the speed slider is at {state.slider:.0%}, which would take the arm off its checked path. "
        "Set it to 100%, and use --speed to go slowly."
    )
