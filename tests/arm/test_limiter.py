import abuse
import jax
import numpy as np
import pytest
from scipy.interpolate import BSpline

from coarm.arm.spline import DECISION_PERIOD, knot_weights, sample
from coarm.cell.loading import default_cell
from coarm.cell.reachability import joints_at
from coarm.compiling import jit
from coarm.physics.arms import Arms, Mismatch
from coarm.physics.model import TIMESTEP
from coarm.tasks.reach.episodes import draw_starts

CELLS = abuse.cells()


@pytest.mark.parametrize("name", CELLS)
def test_no_action_passes_a_limit_or_makes_contact(name):
    cell, random = CELLS[name], np.random.default_rng(0)
    starts = draw_starts(cell, random, 36)
    knots = abuse.abused_knots(cell, abuse.abuser(cell.limiter), starts, seed=0)
    used, least_gap = abuse.worst_use(cell, knots)
    assert max(used.values()) <= 1, used
    assert used["acceleration"] > 0.9 or used["jerk"] > 0.9
    assert 0.009 < least_gap < 0.02
    assert (knots[:, -3:] == knots[:, -1:]).all()

    times = np.arange(0, (knots.shape[1] + 3) * DECISION_PERIOD, TIMESTEP)
    assert not Arms(cell, starts, Mismatch.draw(random, 36)).follow(sample(knots, times)).touching.any()


def test_every_plan_ends_at_rest_and_goes_on_from_the_one_before():
    cell = CELLS["the same, fast with low jerk"]
    decide, plans = (
        abuse.abuser(cell.limiter),
        cell.limiter.at_rest(draw_starts(cell, np.random.default_rng(1), 36)),
    )
    refusals = 0
    for step in range(60):
        before, (plans, refused) = plans, jax.device_get(decide(plans, np.arange(36), step, 1))
        refusals += refused.sum()
        assert (plans[:, :3] == before[:, 1:4]).all()
        assert (plans[refused, :-1] == before[refused, 1:]).all()
        assert np.abs(plans[:, -3:] - plans[:, -1:]).max() <= 1e-7
    assert refusals > 100


def test_in_free_space_it_reaches_the_wanted_speed_as_soon_as_the_limits_allow():
    cell = default_cell()
    decide, plan, speeds = jit(cell.limiter.decide), cell.limiter.at_rest(cell.home), []
    for _ in range(6):
        plan, refused = decide(plan, np.array([0, 0, 0, 0, 0, 1.0]))
        assert not refused
        speeds.append(float(plan[3, 5] - plan[2, 5]) / DECISION_PERIOD)
    assert speeds == pytest.approx([0.25, 0.5, 0.75, 1, 1, 1], abs=1e-3)


def test_an_arm_inside_the_margin_may_leave_but_not_come_closer():
    cell = default_cell()
    start = joints_at(cell, np.array([-0.7, 0, 0.017]))
    assert 0 < cell.limiter.gaps(start).min() < cell.limits.clearance
    decide = jit(cell.limiter.decide)
    upwards = joints_at(cell, np.array([-0.7, 0, 0.067])) - start  # 5 cm a second
    assert not decide(cell.limiter.at_rest(start), upwards)[1]
    assert decide(cell.limiter.at_rest(start), -upwards)[1]


def test_the_tools_speed_is_bounded_between_checks_too():
    limiter = default_cell().limiter
    # The parabola through these peaks at 1.04 m/s, between the first two.
    velocities = np.outer([0.5, 0.98, -1 / 2], [1, 0, 0])
    assert not limiter._slow_enough(velocities)
    assert limiter._slow_enough(0.7 * velocities)


def test_sampling_is_a_cubic_b_spline_that_stays_at_its_end():
    plan, times = np.random.default_rng(2).normal(size=(9, 6)), np.linspace(0, 6 * DECISION_PERIOD, 50)
    spline = BSpline((np.arange(13) - 3) * DECISION_PERIOD, plan, 3)
    assert sample(plan, times) == pytest.approx(spline(times))
    assert knot_weights(times, 9, derivative=1) @ plan == pytest.approx(spline(times, 1))
    assert sample(plan, np.array([10.0]))[0] == pytest.approx(spline(times[-1]))
