from dataclasses import replace

import numpy as np
import pytest
from camera_scenes import SQUARE, WIDE, random_boxes, random_view, table_with, true_heights

from coarm.errors import InputError
from coarm.physics.camera import RayCamera
from coarm.vision.heightmap import Area, make_heightmap
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.poses import look_at

ABOVE = look_at((0, 0, 0.7), (0, 0, 0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("noisy", [False, True])
def test_heights_are_true_to_a_millimetre_away_from_edges(seed, noisy):
    rng = np.random.default_rng(seed)
    boxes, view = random_boxes(rng), random_view(rng)
    frame = RayCamera(WIDE, baseline=0.015).render(*table_with(boxes), view, rng if noisy else None)
    maps, (truth, away) = make_heightmap(frame, view, SQUARE), true_heights(boxes)
    errors = np.abs(maps.heights - truth)[away & maps.seen]
    assert maps.seen[away].mean() > 0.9
    assert np.percentile(errors, 99.7 if noisy else 100) < 0.001
    assert (maps.color[away & maps.seen & (truth > 0)].argmax(axis=1) == 0).all()


def test_ignoring_distortion_would_show():
    boxes = [(0.17, 0.17, 0.03, 0.05)]
    frame, (truth, away) = RayCamera(WIDE).render(*table_with(boxes), ABOVE), true_heights(boxes, edge=0.003)
    pinhole = replace(frame, intrinsics=replace(WIDE, distortion=(0.0,) * 5))
    assert np.nanmax(np.abs(make_heightmap(frame, ABOVE, SQUARE).heights - truth)[away]) < 0.001
    assert np.nanmax(np.abs(make_heightmap(pinhole, ABOVE, SQUARE).heights - truth)[away]) > 0.04


def test_what_a_box_hides_is_unseen_and_not_table():
    view = look_at((0, -0.5, 0.5), (0, 0, 0))
    maps = make_heightmap(RayCamera().render(*table_with([(0, 0, 0.04, 0.08)]), view), view, SQUARE)
    # The top's far edge, at y = 0.04, casts its shadow to y = 0.143.
    y = SQUARE.centres(np.arange(224), np.zeros(224))[:, 1]
    assert not maps.seen[(y > 0.044) & (y < 0.139), 112].any()
    assert maps.seen[(y > 0.147) | (y < -0.044), 112].all()
    assert not maps.color[~maps.seen].any()


def test_a_hole_stays_a_hole_and_does_not_spread():
    frame = RayCamera().render(*table_with(), ABOVE)
    frame.depth[230:250, 310:330] = frame.depth[100, 300] = np.nan
    maps = make_heightmap(frame, ABOVE, SQUARE)
    cells_across = 20 / 615 * 0.7 / 0.002
    assert not maps.seen[108:116, 108:116].any()
    assert (cells_across - 2) ** 2 < (~maps.seen).sum() < (cells_across + 1) ** 2


def test_pixels_coarser_than_cells_leave_no_lines():
    coarse = Intrinsics(140, 140, 79.5, 59.5, width=160, height=120)
    maps = make_heightmap(RayCamera(coarse).render(*table_with(), ABOVE), ABOVE, SQUARE)
    assert maps.seen.all()
    assert np.abs(maps.heights).max() < 1e-5


def test_positions_are_in_the_areas_frame():
    area = Area((0.05, -0.15, -0.01), (0.15, -0.05, 0.2), cell=0.004)
    maps = make_heightmap(RayCamera().render(*table_with([(0.12, -0.08, 0.01, 0.05)]), ABOVE), ABOVE, area)
    top = maps.positions(*np.nonzero(maps.heights > 0.055))
    assert top.mean(axis=0) == pytest.approx((0.12, -0.08, 0.05), abs=0.002)


@pytest.mark.parametrize("corner", [(0, 1, 1), (450, 450, 300), (np.nan, 1, 1)])
def test_an_empty_or_huge_area_is_refused(corner):
    with pytest.raises(InputError, match="area"):
        Area((0, 0, 0), corner)
