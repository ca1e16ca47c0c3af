import numpy as np
import pytest
from piles import UP, bench_of, item, standing

from coarm.physics import shapes


def try_at(x, y=0.0, z=0.05, normal=UP, **more):
    return bench_of([item()], standing((0, 0, 0)), **more).attempt(np.array([x, y, z]), normal)


@pytest.mark.parametrize(("x", "holds"), [(0, True), (0.0125, True), (0.0135, False), (0.024, False)])
def test_the_whole_rim_must_be_on_the_face(x, holds):
    outcome = try_at(x)
    assert (outcome.sealed, outcome.lifted, outcome.collided) == (holds, holds, False)
    assert outcome.off_centre == pytest.approx(x, abs=1e-4)


def test_the_theses_suction_holds_at_an_edge():
    assert try_at(0.024, holds_on_contact=True).lifted


@pytest.mark.parametrize(("tilt_deg", "seals"), [(3.3, True), (3.9, False)])
def test_the_rim_gives_one_and_a_half_millimetres(tilt_deg, seals):
    # atan(1.5 / 24) is 3.58 degrees.
    tilt = np.radians(tilt_deg)
    assert try_at(0, normal=np.array([np.sin(tilt), 0, np.cos(tilt)])).sealed == seals


def test_a_ball_seals_and_the_side_of_a_can_does_not():
    ball = bench_of([item(shapes.ball, (0.06,) * 3)], standing((0, 0, 0)))
    assert ball.attempt(np.array([0, 0, 0.06]), UP).lifted
    # Across a radius of 30 mm, the rim's sag is 2.5 mm.
    can = bench_of(
        [item(shapes.can, (0.06, 0.06, 0.08))], np.array([[0, 0.04, 0.03, 0.5**0.5, 0.5**0.5, 0, 0]])
    )
    assert not can.attempt(np.array([0, 0, 0.06]), UP).sealed


def test_a_seam_between_level_objects_leaks_and_counts_as_a_collision():
    bench = bench_of([item(), item()], standing((-0.025, 0, 0), (0.025, 0, 0)))
    outcome = bench.attempt(np.array([0.002, 0, 0.05]), UP)
    assert (outcome.sealed, outcome.collided) == (False, True)


@pytest.mark.parametrize("seed", range(12))
def test_a_load_peels_off_where_statics_says(seed):
    random = np.random.default_rng(seed)
    lever, margin = random.uniform(0, 0.06), (0.85, 1.15)[seed % 2]
    # The rim lifts off when weight x (1 + lever / radius) passes 15 N. The lift peaks at 2.4 m/s^2.
    mass = margin * 15 / (1 + lever / 0.012) / (9.81 + 2.4)
    bench = bench_of([item(sides=(0.16, 0.05, 0.03), mass=mass)], standing((0, 0, 0)))
    outcome = bench.attempt(np.array([lever, 0, 0.03]), UP)
    assert outcome.sealed
    assert outcome.lifted == (margin < 1)
    assert len(bench.remaining) == (margin > 1)


def test_lifting_from_under_another_object_is_a_collision():
    def pile():
        return bench_of(
            [item(sides=(0.08, 0.05, 0.04)), item(mass=0.02)], standing((0, 0, 0), (0.03, 0, 0.04))
        )

    assert pile().attempt(np.array([-0.02, 0, 0.04]), UP).collided
    top = pile().attempt(np.array([0.03, 0, 0.09]), UP)
    assert (top.lifted, top.collided) == (True, False)


@pytest.mark.parametrize(("tote_height", "collides"), [(0.09, False), (0.1, True)])
def test_the_grippers_body_meets_a_wall_higher_than_its_stem(tote_height, collides):
    outcome = bench_of([item()], standing((0.195, 0, 0)), tote_height).attempt(np.array([0.195, 0, 0.05]), UP)
    assert (outcome.collided, outcome.lifted) == (collides, not collides)


@pytest.mark.parametrize(("error", "lifted"), [(-0.015, True), (0.015, True), (0.03, False)])
def test_the_cup_feels_its_way_through_a_depth_error(error, lifted):
    assert try_at(0, z=0.05 + error).lifted == lifted


def test_what_is_undone_leaves_no_trace():
    bench = bench_of([item(), item()], standing((0, 0, 0), (0, 0, 0.05)))
    before = bench.data.xipos[bench.remaining]
    with bench.undone():
        assert bench.attempt(np.array([0, 0, 0.1]), UP).lifted
    np.testing.assert_array_equal(bench.data.xipos[bench.remaining], before)
    assert bench.attempt(np.array([0, 0, 0.1]), UP).lifted
