"""What `coarm export` takes of a reach run."""

import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.arm.models import JOINT_NAMES
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.cell.reachability import joints_at
from coarm.control.reach import ReachController
from coarm.control.reacher import require_same_arm
from coarm.runs.folder import Run
from coarm.runs.onnx_file import Case, Exportable
from coarm.tasks.reach.episodes import draw_goals, draw_starts
from coarm.training.settings import ReachSettings

_CASES = 1000
_LEAVES_OUT = (
    "THE LIMITER. Nothing in it bounds acceleration, jerk, the tool's speed or the joints' ranges, or keeps "
    "the arm off the table, obstacles and itself. Nor are the checks of the goal, the start and the robot. "
    "Never send its output straight to an arm."
)


def exportable(run: Run, cell: Cell) -> Exportable:
    run.settings(ReachSettings)
    require_same_arm(run.cell(), cell)
    controller = ReachController(run.policy(), run.cell(), cell)

    def speeds(joints: Array, commands: Array, goal: Array) -> list[Array]:
        # Of a plan, the policy reads only the three knots after the first.
        return [controller.propose(jnp.concatenate([commands[:1], commands]), joints, goal)]

    inputs = {
        "joints": "as measured",
        "commands": "the joint targets of the last three decisions, oldest first; at rest, all the same",
        "goal": "the tool point in the controller's base frame",
    }
    facts = {
        "joint_order": JOINT_NAMES,
        "rate_hz": round(1 / DECISION_PERIOD),
        "frame": "base",
        "leaves_out": _LEAVES_OUT,
    }
    return Exportable(
        speeds, inputs, {"joint_speeds": "that the policy wants, in rad/s"}, _cases(cell), facts
    )


def _cases(cell: Cell) -> list[Case]:
    """From the start of a reach to its last hundredth of a millimetre, at speeds to match."""
    random = np.random.default_rng(0)
    starts, goals = draw_starts(cell, random, _CASES), draw_goals(cell, random, _CASES)
    ends, left = joints_at(cell, goals), 10 ** random.uniform(-5, 0, (_CASES, 1))
    ends = np.where(np.isfinite(ends), ends, starts)
    joints = ends + left * (starts - ends)
    steps = random.uniform(-1, 1, (_CASES, 3, 6)) * DECISION_PERIOD * cell.limits.speed * left[..., None]
    columns = (joints, joints[:, None] + steps.cumsum(axis=1), goals)
    return list(zip(*(column.astype(np.float32) for column in columns), strict=True))
