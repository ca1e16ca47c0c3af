import cv2
import numpy as np
import pytest

from coarm.errors import InputError
from coarm.vision.intrinsics import Intrinsics


@pytest.mark.parametrize("terms", [0, 5, 8])
def test_projection_agrees_with_opencv_and_rays_undo_it(terms):
    rng = np.random.default_rng(terms)
    distortion = rng.uniform(-1, 1, 8) * (0.2, 0.05, 0.003, 0.003, 0.01, 0.05, 0.01, 0.01)
    lens = Intrinsics.from_matrix([[600, 0, 322], [0, 610, 236], [0, 0, 1]], distortion[:terms])
    points = rng.uniform((-0.5, -0.4, 1), (0.5, 0.4, 2), (200, 3))
    expected = cv2.projectPoints(points, np.zeros(3), np.zeros(3), lens.matrix, lens.coefficients)[0]
    np.testing.assert_allclose(lens.project(points), expected.reshape(-1, 2), atol=1e-8)
    np.testing.assert_allclose(lens.rays(lens.project(points)) * points[:, 2:], points, atol=1e-6)


def test_intrinsics_for_another_size_are_refused():
    with pytest.raises(InputError, match="for 1280x720 pictures, and this one is 640x480"):
        Intrinsics(900, 900, 640, 360, width=1280, height=720).for_image(640, 480)


@pytest.mark.parametrize("size", [(1280, 720), (848, 480), (640, 360), (320, 240)])
def test_a_bare_matrix_is_judged_by_its_centre(size):
    lens = Intrinsics(615, 615, 318, 242)
    assert lens.for_image(640, 480).width == 640
    with pytest.raises(InputError, match="about 636x484"):
        lens.for_image(*size)
