import cv2
import numpy as np
import pytest
from camera_scenes import WIDE, facing_camera, photo

from coarm.physics.camera_scene import marker_sheet
from coarm.vision.dictionaries import FAMILIES
from coarm.vision.flat_pose import flat_pose
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.marker_pose import locate_marker, square_points
from coarm.vision.markers import find_markers
from coarm.vision.poses import transform, turn_deg

PINHOLE = Intrinsics(600, 600, 320, 240)


@pytest.mark.parametrize(("seed", "dictionary"), list(enumerate(FAMILIES)))
def test_a_marker_of_any_dictionary_is_named_and_located_through_a_wide_lens(seed, dictionary):
    rng = np.random.default_rng(seed)
    truth = facing_camera(
        (*rng.uniform(-0.13, 0.13, 2), 0.45), (0.6, rng.uniform(-0.3, 0.3), rng.uniform(-1, 1))
    )
    frame = photo([marker_sheet(21, truth, dictionary=dictionary)], rng=rng)
    (marker,) = find_markers(frame.color, lens=WIDE)
    assert (marker.id, marker.dictionary) == (21, dictionary.replace("_1000", "_50"))
    assert np.abs(marker.corners - WIDE.project(transform(truth, square_points(0.05)))).max() < 0.1
    located = flat_pose(square_points(0.05), marker.corners, WIDE, noise_px=marker.noise_px)
    assert np.linalg.norm((located.camera_from_object - truth)[:3, 3]) < 0.0005
    assert located.rival is None
    assert turn_deg(located.camera_from_object, truth) < 0.5


def test_white_that_bleeds_into_black_does_not_push_the_marker_away():
    truth = facing_camera((0.05, 0.02, 0.6), (0.4, 0.1, 0.3))
    blurred = cv2.GaussianBlur(photo([marker_sheet(582, truth)]).color.astype(float), (0, 0), 0.8)
    overexposed = np.clip(blurred * 1.6, 0, 255).astype(np.uint8)
    (marker,) = find_markers(overexposed, lens=WIDE)
    position = flat_pose(square_points(0.05), marker.corners, WIDE).camera_from_object[:3, 3]
    assert np.linalg.norm(position - truth[:3, 3]) < 0.002


def test_a_small_marker_is_called_ambiguous_and_never_flipped():
    rng, points = np.random.default_rng(0), square_points(0.04)
    truth = facing_camera((0, 0, 1), (np.radians(20), 0, 0))
    flipped = resolved = 0
    for _ in range(300):
        pixels = PINHOLE.project(transform(truth, points)) + rng.normal(0, 0.3, (4, 2))
        alone, helped = (flat_pose(points, pixels, PINHOLE, facing) for facing in (None, truth[:3, 2]))
        flipped += turn_deg(alone.camera_from_object, truth) > 30
        resolved += helped.rival is None
        for answer in (alone, helped):
            assert answer.rival is not None or turn_deg(answer.camera_from_object, truth) < 30
    assert flipped > 30
    assert resolved > 250


def test_an_exactly_head_on_square():
    truth = facing_camera((0, 0, 0.5))
    located = flat_pose(square_points(0.05), PINHOLE.project(transform(truth, square_points(0.05))), PINHOLE)
    np.testing.assert_allclose(located.camera_from_object, truth, atol=1e-3)


def test_depth_gives_the_distance_and_the_tilt():
    truth = facing_camera((0.1, 0, 0.9), (0.35, 0, 0))
    frame = photo([marker_sheet(582, truth)], rng=np.random.default_rng(0))
    (marker,) = find_markers(frame.color, lens=WIDE)
    located = locate_marker(frame, marker, size=None)
    assert np.linalg.norm((located.camera_from_object - truth)[:3, 3]) < 0.0005
    assert located.rival is None
    assert turn_deg(located.camera_from_object, truth) < 3


@pytest.mark.parametrize("shape", [(1, 1), (3, 4000), (480, 640)])
def test_noise_holds_no_markers(shape):
    assert find_markers(np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)) == []
