import cv2
import numpy as np
import pytest

from coarm.vision.image_files import read_color
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.stillness import why_moved

LENS = Intrinsics(617, 617, 320, 240)


@pytest.fixture(params=[0, 1])
def tote(shared_data, request):
    """Real pictures from a camera that stood still: a tote when empty, and with things in it."""
    folder = shared_data / "vision/rgbd/arc_tote_two_cameras"
    return [read_color(folder / f"{name}-{request.param}.color.png") for name in ("background", "input")]


def test_new_things_and_other_light_are_no_movement(tote):
    empty, full = tote
    assert why_moved(empty, full, LENS) is None
    assert why_moved(full, empty, LENS) is None
    assert why_moved(empty, (0.6 * full).astype(np.uint8), LENS) is None


@pytest.mark.parametrize(("shift", "turn_deg"), [(2, 0), (6, 0), (60, 0), (0, 0.6), (0, 5)])
def test_a_shift_or_a_turn_is_noticed(tote, shift, turn_deg):
    empty, full = tote
    move = cv2.getRotationMatrix2D((320, 240), turn_deg, 1) + np.array([[0, 0, shift], [0, 0, 0]])
    assert "has moved" in why_moved(empty, cv2.warpAffine(full, move, (640, 480)), LENS)


def test_a_covered_lens_or_a_bare_table_proves_nothing(tote):
    blank = np.random.default_rng(0).normal(120, 4, (480, 640, 3)).astype(np.uint8)
    assert "0 of" in why_moved(tote[0], blank, LENS)
    assert "too few features" in why_moved(blank, blank, LENS)
