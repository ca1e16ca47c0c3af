import numpy as np
import pytest
from camera_scenes import SQUARE, random_boxes, random_view, table_with
from scipy.spatial.transform import Rotation

from coarm.errors import InputError
from coarm.physics.camera import RayCamera
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Area
from coarm.vision.poses import look_at, make_pose
from coarm.vision.table import check_view, find_table

VIEW = look_at((0.95, 0.2, 0.7), (0.7, 0, 0), right=(0.3, 1, 0))
AREA = Area((0.5, -0.2, 0), (0.9, 0.2, 0.3))
OPTICAL = make_pose(rotation_vector=Rotation.from_euler("xyz", (-90, 0, -90), degrees=True).as_rotvec())


@pytest.mark.parametrize("seed", range(4))
def test_the_table_is_found_among_things(seed):
    rng = np.random.default_rng(seed)
    view = random_view(rng)
    frame = RayCamera().render(*table_with(random_boxes(rng)), view, rng)
    np.testing.assert_allclose(find_table(frame)[2], view[2], atol=1e-3)
    assert check_view(frame, view, SQUARE) == pytest.approx(0, abs=3e-4)


def test_a_lid_that_fills_most_of_the_view_is_not_the_table():
    view = look_at((0, 0, 0.7), (0, 0, 0))
    frame = RayCamera().render(*table_with([(0, 0, 0.2, 0.1)]), view, np.random.default_rng(0))
    assert np.nanmedian(frame.depth) < 0.61
    assert find_table(frame)[2, 3] == pytest.approx(0.7, abs=0.001)


def test_noise_is_no_table():
    depth = np.random.default_rng(0).uniform(0.3, 2, (480, 640)).astype(np.float32)
    with pytest.raises(InputError, match="no table"):
        find_table(Frame(None, depth, RayCamera().intrinsics))


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (np.linalg.inv(VIEW), "The inverse of the pose would fit"),
        (VIEW @ np.linalg.inv(OPTICAL), "optical frame"),
        (VIEW @ OPTICAL, "camera pose"),
        (np.diag([-1, -1, 1, 1]) @ VIEW, "base_link"),
        (make_pose((0, 0, 0.02)) @ VIEW, "20 mm above"),
        (VIEW @ make_pose(rotation_vector=(np.radians(3), 0, 0)), "tilted by (2.[89]|3.0) degrees"),
        (make_pose((3, 0, 0)) @ VIEW, r"points fell from \(3\..*would not fit"),
    ],
)
def test_a_wrong_pose_is_refused_with_its_likely_cause(pose, cause):
    with pytest.raises(InputError, match=cause):
        check_view(RayCamera().render(*table_with(), VIEW, np.random.default_rng(0)), pose, AREA)
