import cv2
import numpy as np
import pytest
from camera_scenes import WIDE, random_boxes, table_with

from coarm.physics.camera import RayCamera
from coarm.physics.camera_scene import marker_sheet
from coarm.vision.markers import find_markers
from coarm.vision.poses import look_at, make_pose

ABOVE = look_at((0, 0, 0.7), (0, 0, 0))


def test_depth_runs_along_the_axis_and_things_land_where_opencv_projects_them():
    frame = RayCamera(WIDE).render(*table_with([(0.25, 0.15, 0.01, 0.001)]), ABOVE)
    assert [frame.depth.min(), frame.depth.max()] == pytest.approx([0.699, 0.7], abs=1e-5)
    expected = cv2.projectPoints(
        np.array([0.25, -0.15, 0.699]), np.zeros(3), np.zeros(3), WIDE.matrix, WIDE.coefficients
    )
    red = np.argwhere(frame.color[..., 1] == 0)
    assert red.mean(axis=0)[::-1] == pytest.approx(expected[0].ravel(), abs=0.5)


def test_noise_and_holes_are_those_of_the_standard_evaluation():
    rng = np.random.default_rng(0)
    scene = table_with(random_boxes(rng))
    clean, noisy = (RayCamera().render(*scene, ABOVE, source).depth for source in (None, rng))
    at_edge = cv2.morphologyEx(clean, cv2.MORPH_GRADIENT, np.ones((9, 9))) > 0.005
    assert np.nanstd(noisy - clean) == pytest.approx(0.0015, rel=0.02)
    assert np.isnan(noisy).mean() == pytest.approx(0.05, abs=0.002)
    assert at_edge.mean() < 0.12
    assert at_edge[np.isnan(noisy)].mean() > 0.5


def test_a_seed_repeats_a_frame():
    first, second = (RayCamera().render(*table_with(), ABOVE, np.random.default_rng(3)) for _ in range(2))
    np.testing.assert_array_equal(first.depth, second.depth)
    np.testing.assert_array_equal(first.color, second.color)


def test_depth_from_a_lens_15_mm_aside_is_registered_to_colour():
    scene = table_with([(0.05, 0.02, 0.04, 0.1)])
    frame = RayCamera(WIDE, baseline=0.015).render(*scene, ABOVE)
    truth = RayCamera(WIDE).cast(*scene, ABOVE)[0]
    raw = RayCamera(WIDE).cast(*scene, ABOVE @ make_pose((0.015, 0, 0)))[0]
    away_from_edges = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 0.001
    assert (np.abs(raw - truth) > 0.05).sum() > 1000
    assert np.nanmax(np.abs(frame.depth - truth)[away_from_edges]) < 0.001
    assert np.isfinite(frame.depth).mean() > 0.95


def test_a_sheet_is_hidden_by_things_and_has_no_back():
    def ids(boxes, turn):
        sheets = [marker_sheet(582, make_pose((0, 0, 0.002), (turn, 0, 0)))]
        return [
            m.id for m in find_markers(RayCamera().render(*table_with(boxes), ABOVE, sheets=sheets).color)
        ]

    assert ids([], 0) == [582]
    assert ids([(0.02, 0, 0.02, 0.03)], 0) == ids([], np.pi) == []
