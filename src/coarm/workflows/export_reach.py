"""What `coarm export` takes of a reach run."""

import jax.numpy as jnp
import numpy as np

from coarm.arm.arrays import Array
from coarm.arm.models import JOINT_NAMES
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.cell import Cell
from coarm.cell.reachability import joints_at
from coarm.control.motion.router import RouteProposer
from coarm.control.reach import ReachController
from coarm.control.reacher import require_same_arm
from coarm.runs.folder import Run
from coarm.runs.onnx_file import Case, Exportable
from coarm.tasks.follow.fits import HISTORY, TIMES
from coarm.tasks.reach.episodes import draw_goals, draw_starts
from coarm.tasks.route.goals import draw_poses, joints_for
from coarm.workflows.reach_policy import ReachPolicy

_CASES = 1000
_FACTS = {
    "joint_order": JOINT_NAMES,
    "rate_hz": round(1 / DECISION_PERIOD),
    "frame": "base",
    "leaves_out": (
        "THE LIMITER. Nothing in it bounds acceleration, jerk or the tool's speed, or makes sure that the "
        "arm stays in its ranges and off the table, obstacles and itself. Nor are the checks of the goal, "
        "the start and the robot. Never send its output straight to an arm."
    ),
}
_UNCHECKED = (
    " Routes come unchecked, untimed and unranked: some of them collide. Inverse kinematics is left out."
)


def exportable(run: Run, cell: Cell) -> Exportable:
    require_same_arm(run.cell(), cell)
    policy, random = ReachPolicy.open(run, cell), np.random.default_rng(0)
    if not policy.is_routed:
        return _near_home(policy, random)
    return (
        _with_predictor(_routes(policy, random), policy, random)
        if policy.can_follow
        else _routes(policy, random)
    )


def _near_home(policy: ReachPolicy, random: np.random.Generator) -> Exportable:
    controller = ReachController(policy.network, policy.trained, policy.cell)

    def speeds(joints: Array, commands: Array, goal: Array) -> list[Array]:
        # Of a plan, the policy reads only the three knots after the first.
        return [controller.propose(jnp.concatenate([commands[:1], commands]), joints, goal)]

    inputs = {
        "joints": "as measured",
        "commands": "the joint targets of the last three decisions, oldest first; at rest, all the same",
        "goal": "the tool point in the controller's base frame",
    }
    outputs = {"joint_speeds": "that the policy wants, in rad/s"}
    return Exportable(speeds, inputs, outputs, _reaching(policy.cell, random), dict(_FACTS))


def _routes(policy: ReachPolicy, random: np.random.Generator) -> Exportable:
    proposer, cell = RouteProposer(policy.network, policy.trained, policy.cell), policy.cell
    ends = joints_for(cell, draw_poses(cell, random, 2 * _CASES)).astype(np.float32).reshape(_CASES, 2, 6)
    return Exportable(
        lambda start, goal: [proposer(start, goal)],
        {"start_joints": "where the arm stands", "goal_joints": "where it is to stand"},
        {"routes": "ways from the start to the goal, each as a row of joint positions"},
        [tuple(pair) for pair in ends],
        _FACTS | {"leaves_out": f"{_FACTS['leaves_out']}{_UNCHECKED}"},
    )


def _with_predictor(routes: Exportable, policy: ReachPolicy, random: np.random.Generator) -> Exportable:
    """The two halves share nothing but the file."""
    predict, goals = policy.predictor(), draw_goals(policy.cell, random, _CASES)
    velocities, noise = (
        random.uniform(-0.15, 0.15, (_CASES, 1, 3)),
        random.normal(0, 1e-3, (_CASES, HISTORY, 3)),
    )
    seen = (goals[:, None] + TIMES[:, None] * velocities + noise).astype(np.float32)
    ahead = random.uniform(0.1, 0.4, _CASES).astype(np.float32)
    return Exportable(
        lambda start, goal, *sighted: [*routes.function(start, goal), *predict(*sighted)],
        routes.inputs
        | {
            "sightings": "of a moving goal, one a decision, oldest first",
            "ahead": "seconds past the last one",
        },
        routes.outputs | {"goal_position": "predicted so far ahead", "goal_velocity": "likewise"},
        [(*ends, seen[row], np.asarray(ahead[row])) for row, ends in enumerate(routes.cases)],
        routes.facts
        | {"leaves_out": routes.facts["leaves_out"] + " So is the steering after the prediction."},
    )


def _reaching(cell: Cell, random: np.random.Generator) -> list[Case]:
    """From the start of a reach to its last hundredth of a millimetre, at speeds to match."""
    starts, goals = draw_starts(cell, random, _CASES), draw_goals(cell, random, _CASES)
    ends, left = joints_at(cell, goals), 10 ** random.uniform(-5, 0, (_CASES, 1))
    ends = np.where(np.isfinite(ends), ends, starts)
    joints = ends + left * (starts - ends)
    steps = random.uniform(-1, 1, (_CASES, 3, 6)) * DECISION_PERIOD * cell.limits.speed * left[..., None]
    columns = (joints, joints[:, None] + steps.cumsum(axis=1), goals)
    return list(zip(*(column.astype(np.float32) for column in columns), strict=True))
