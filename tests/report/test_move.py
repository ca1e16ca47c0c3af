import numpy as np
import pytest

from coarm.report.move import distance_to_path


def test_the_gap_is_to_the_path_and_not_to_its_points():
    path = np.linspace([0, 0, 0], [1, 0, 0], 6)
    points = np.random.default_rng(0).uniform(-0.3, 1.3, (200, 3))
    beyond = np.maximum(np.abs(points[:, 0] - 0.5) - 0.5, 0)
    assert distance_to_path(points, path) == pytest.approx(
        np.hypot(beyond, np.hypot(points[:, 1], points[:, 2]))
    )
