import colorsys
from dataclasses import replace

import numpy as np
import pytest
from piles import bench_of, item, photograph, standing

from coarm.learn.pick.fit import shades_at
from coarm.learn.pick.fitting import CellFitter
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.picks import pick_at
from coarm.tasks.pick.view import Zone
from coarm.vision.poses import make_pose

RED, BLUE = (0.9, 0.1, 0.1), (0.1, 0.2, 0.9)
ZONE = Zone(size=(0.25, 0.2))


def fitted(attempts, shift=(0.0, 0.0), blue_leaks=False, gloss=0.0, **cup):
    """The fit after touching a red and a blue cube where it asks to, and the last view."""
    cubes = [replace(item(sides=(0.065,) * 3, colour=each), gloss=gloss) for each in (RED, BLUE)]
    bench = bench_of(
        [cubes[0], replace(cubes[1], porous=blue_leaks)], standing((-0.06, 0, 0), (0.06, 0, 0)), **cup
    )
    (frame, pose), fitter, random = photograph(bench), CellFitter(0.012, 0.0015), np.random.default_rng(0)
    for _ in range(attempts):
        eye = Eye(float(fitter.fit.cup_radius), shift=tuple(fitter.fit.shift))
        view = eye.view(frame, make_pose((-shift[0], -shift[1], 0)) @ pose, ZONE, most=400)
        pick = pick_at(view, int(fitter.information(view, random).argmax()), bench.cup)
        fitter.add(view, eye.shift, pick.index, pick.normal, bench.touch(pick.position, pick.normal).seals)
        fitter.refit()
    return fitter.fit, view


@pytest.mark.parametrize("shift", [(0.0, 0.0), (0.014, -0.008), (-0.004, 0.017)])
def test_it_finds_the_cameras_shift_and_blames_nothing_else(shift):
    fit, _ = fitted(25, shift)
    assert np.linalg.norm(fit.shift - shift) < 0.004
    assert (fit.cup_radius, fit.wider, fit.holds.min()) == pytest.approx((0.012, 0, 1), abs=1e-6)


def test_it_finds_a_larger_cup():
    fit, _ = fitted(25, radius=0.021)
    assert fit.cup_radius == pytest.approx(0.021, abs=0.0031)


def test_it_finds_the_colour_that_leaks():
    fit, view = fitted(20, blue_leaks=True)
    holds, is_blue = (
        fit.holds[shades_at(view.colours, view.cells)],
        view.cells[:, 1] > view.cells[:, 1].mean(),
    )
    assert holds[is_blue].max() < 0.3
    assert holds[~is_blue].min() == 1


def test_many_lifts_of_a_like_colour_do_not_hide_a_leak():
    leaky, sound = (colorsys.hsv_to_rgb(hue, 0.8, 0.8) for hue in (0.6, 0.7))
    cubes = [item(sides=(0.065,) * 3, colour=each) for each in (leaky, sound)]
    bench = bench_of(cubes, standing((-0.06, 0, 0), (0.06, 0, 0)))
    view, fitter = Eye().view(*photograph(bench), ZONE), CellFitter(0.012, 0.0015)
    x, y, _ = view.heightmap.positions(*view.cells.T).T
    near = [np.flatnonzero(np.hypot(x - middle, y) < 0.015) for middle in (-0.06, 0.06)]
    random = np.random.default_rng(0)
    for lifted in [False] * 6 + [True] * 100:
        fitter.add(view, (0, 0), random.choice(near[lifted]), np.array([0, 0, 1.0]), lifted)
    holds = fitter.refit(passes=5).holds[shades_at(view.colours, view.cells[[near[0][0], near[1][0]]])]
    assert holds[0] < 0.3
    assert holds[1] == 1


def test_it_measures_ripples_in_the_depth():
    assert fitted(5, gloss=0.0015)[0].ripple == pytest.approx(0.0015, rel=0.5)
