"""Waiting for a gripper to do as it was told."""

import time
from collections.abc import Callable

from coarm.robots.state import RobotStopped


def wait_until(condition: Callable[[], bool], seconds: float, otherwise: str) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise RobotStopped(otherwise)
        time.sleep(0.01)
