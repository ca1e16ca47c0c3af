import jax
import numpy as np
import pytest

from coarm.arm.shaping import steer, wish_for
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.loading import default_cell
from coarm.control.motion.flight import Flight, PathPilot, cost, is_good, spread
from coarm.control.paths import PathBlocked

WALL = [{"min": [-1.1, 0.1, 0.0], "max": [-0.5, 0.102, 0.8]}]


class Curved:
    """Bows the straight line, wherever the arm is."""

    def __init__(self, cell, bow):
        self.flight, self.bow, self.plans = Flight(cell), bow, 0

    def plan(self, start, goal, pace=1.0):
        self.plans += 1
        shares = spread()[:, None]
        return self.flight.timed(
            np.float32(start + shares * (goal - start) + np.sin(np.pi * shares) * self.bow), pace
        )


def fly(planner, start, goal):
    pilot, plans = PathPilot(planner, goal), [planner.flight.cell.limiter.at_rest(start)] * 3
    refusals = 0
    while decided := pilot.decide(plans[-1], start):
        plans.append(decided[0])
        refusals += decided[1]
    return np.array(plans, float)[:, 3], refusals


@pytest.mark.parametrize("jerk", [200, 20])
def test_the_wish_for_a_knot_makes_the_limiter_give_that_knot(jerk):
    limits, random = default_cell().changed(limits={"jerk": jerk}).limiter.limits, np.random.default_rng(0)
    change = min(jerk * DECISION_PERIOD, 2) * random.uniform(-0.9, 0.9, (200, 6))
    acceleration = random.uniform(-3, 3, (200, 6))
    steps = (
        np.stack([0 * change, 0 * change, acceleration, 2 * acceleration + change], 1) * DECISION_PERIOD**2
    )
    knots = steps.cumsum(axis=1)
    given = jax.vmap(lambda it: steer(limits, it[:3], wish_for(limits, it[:3], it[3])))(knots)
    assert np.abs(given - knots[:, 3]).max() < 1e-6


def test_a_straight_move_takes_the_time_of_a_trapezoid():
    flight = Flight(cell := default_cell())
    for distance, seconds in ((2.0, 2.0 / 0.992 + 0.992 / 4.6), (0.1, 2 * np.sqrt(0.1 / 4.6))):
        goal = cell.home + np.array([0, 0, 0, 0, 0, distance])
        assert cost(flight.straight(cell.home, goal)) == pytest.approx(seconds, rel=0.02)


@pytest.mark.parametrize(
    "limits", [{}, {"jerk": 20}, {"speed": 0.25, "tool_speed": 0.25}, {"speed": 2, "acceleration": 10}]
)
def test_curved_paths_are_flown_to_their_end_without_severe_jerk(limits):
    cell, random = default_cell().changed(limits=limits), np.random.default_rng(1)
    planner = Curved(cell, 0)
    for _ in range(8):
        (start, goal), planner.bow = (
            cell.home + random.uniform(-0.3, 0.3, (2, 6)),
            random.uniform(-0.2, 0.2, 6),
        )
        knots, refusals = fly(planner, start, goal)
        assert knots[-1] == pytest.approx(goal, abs=1e-5)
        assert np.abs(np.diff(knots, 3, axis=0)).max() / DECISION_PERIOD**3 < cell.limits.jerk / 2
        assert refusals == 0
    assert planner.plans == 8


def test_a_path_through_a_thin_wall_is_not_clear_and_one_beside_it_is_slowed():
    flight = Flight(cell := default_cell().changed(obstacles=WALL))
    pans = cell.home + np.outer(np.linspace(0, -1, 2001), np.eye(6)[0])
    beside = pans[np.argmax(cell.limiter.gaps(pans).min(axis=1) < 0.0105) - 1]
    assert cost(flight.straight(cell.home, pans[-1])) == np.inf
    assert is_good(flight.straight(cell.home, cell.home + 0.5 * np.eye(6)[0]))
    along = flight.straight(beside, beside + np.array([0, 0, 0.3, -0.3, 0, 0]))
    assert along.is_clear and along.hindrance > 0.05


def test_a_goal_at_the_start_needs_no_decision():
    cell = default_cell()
    assert PathPilot(Curved(cell, 0), cell.home).decide(cell.limiter.at_rest(cell.home), cell.home) is None


def test_a_path_that_the_guard_refuses_ends_in_a_stall_clear_of_the_wall():
    cell = default_cell().changed(obstacles=WALL)
    planner, goal = Curved(cell, 0), cell.home - np.eye(6)[0]
    blind, planner.flight.timed = Flight(default_cell()), lambda path, pace: blind.timed(path, pace)
    pilot, plan = PathPilot(planner, goal), cell.limiter.at_rest(cell.home)
    with pytest.raises(PathBlocked, match="stalled"):
        for _ in range(500):
            plan = pilot.decide(plan, plan[3])[0]
    assert planner.plans == 4 and 0.01 <= cell.limiter.gaps(plan[-1]).min() < 0.02
