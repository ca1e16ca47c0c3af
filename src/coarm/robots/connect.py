"""From the address in `--robot` to a connected robot."""

import os
import re
import sys
from collections.abc import Sequence

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.robots.protocol import Robot
from coarm.robots.sim import SimRobot
from coarm.robots.stream.messages import Open
from coarm.robots.streamed import StreamedRobot
from coarm.robots.ur.robot import UrRobot
from coarm.robots.world import Scenery, World

SIM = "sim"


def connect(address: str, cell: Cell, scenery: Sequence[Scenery] = ()) -> Robot:
    """Nothing moves and no program stops. `scenery` furnishes the world of `sim`."""
    if address == SIM:
        return SimRobot(World(cell, scenery=scenery))
    ur = re.fullmatch(r"ur://([A-Za-z0-9][\w.-]{0,252})/?", address, re.ASCII)
    ros = re.fullmatch(r"ros2://([A-Za-z_]\w*(?:/[A-Za-z_]\w*)*/?)?", address, re.ASCII)
    if (ur or ros) and sys.platform != "linux":
        raise InputError(f"{address}: coarm drives a controller from Linux only. `sim` works everywhere.")
    if ur:
        return UrRobot(cell, ur[1])
    if ros:
        namespace = "/" + (ros[1] or "").rstrip("/")
        name = f"ros2:/{namespace} in domain {os.environ.get('ROS_DOMAIN_ID') or 0}"
        return StreamedRobot(cell, name, Open("coarm.robots.ros.link", (namespace,)), cell.robot.gripper.host)
    raise InputError(
        f"the robot's address is {address!r}. Give sim, ur://HOST with no port, ros2:// or ros2://NAMESPACE."
    )
