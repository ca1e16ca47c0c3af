"""Points that a person brings the tool to."""

import numpy as np
from jaxtyping import Float

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.control.checks import is_still
from coarm.control.terminal import ask, say
from coarm.robots.protocol import Robot


def collect_points(
    robot: Robot, cell: Cell, instruction: str, fewest: int, most: int
) -> Float[np.ndarray, "points 3"]:
    say(f"{instruction} Jog with the pendant, or in freedrive.")
    points: list[np.ndarray] = []
    while len(points) < most:
        enough = len(points) >= fewest
        answer = ask(f"Point {len(points) + 1}: press Enter when there{', or type done' * enough}:", robot)
        if enough and answer.lower() == "done":
            break
        if answer:
            say("Not taken. Press Enter alone for a point, or Ctrl-C to leave everything as it is.")
        elif not is_still(robot):
            say("Not taken: the arm is still moving.")
        else:
            points.append(cell.kinematics.tool_position(robot.read().joints))
            say(f"The tool is at {describe(points[-1].round(4))}.")
    return np.array(points)
