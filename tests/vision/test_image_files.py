import cv2
import numpy as np
import pytest
from PIL import Image

from coarm.errors import InputError
from coarm.vision.image_files import read_color, read_depth, read_frame

METRES = np.random.default_rng(0).uniform(0.5, 0.9, (24, 32)).round(3)
METRES[5, 5] = np.nan
COUNTS = np.nan_to_num(METRES * 1000).round().astype(np.uint16)


def save(path, pixels):
    np.save(path, pixels) if path.suffix == ".npy" else cv2.imwrite(str(path), pixels)
    return path


@pytest.mark.parametrize(
    ("name", "pixels", "unit"),
    [
        ("d.png", COUNTS, None),
        ("d.PNG", COUNTS * 10, 0.0001),
        ("d.png", np.where(COUNTS, COUNTS, 65535).astype(np.uint16), 0.001),
        ("d.tiff", COUNTS, None),
        ("d.tiff", METRES.astype(np.float32), None),
        ("d.tif", np.nan_to_num(METRES).astype(np.float32), None),
        ("d.tiff", METRES, None),
        ("d.npy", METRES, None),
        ("d.npy", np.nan_to_num(METRES, nan=np.inf)[..., None], None),
        ("d.npy", METRES * 1000, 0.001),
        ("d.npy", COUNTS.astype(">i4"), None),
    ],
)
def test_every_form_of_depth_gives_metres_and_nan(tmp_path, name, pixels, unit):
    np.testing.assert_allclose(read_depth(save(tmp_path / name, pixels), unit), METRES, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "pixels", "unit", "cause"),
    [
        ("d.png", np.zeros((480, 640), np.uint16), None, "none of the 307,200 depth pixels"),
        ("d.png", np.ones((4, 4), np.uint8), 1.0, "8 bits"),
        ("d.png", np.full((4, 4, 3), 50, np.uint8), None, "8 bits"),
        ("d.png", np.ones((4, 4), np.uint16), 1.0, "steps of 1 m"),
        ("d.npy", np.full((4, 4), 0.0015), None, "No usual unit fits"),
        ("d.npy", METRES * 1000, None, "--depth-unit 0.001"),
        ("d.npy", METRES, 0.001, "--depth-unit 1 "),
        ("d.npy", METRES, float("nan"), "--depth-unit 1 "),
        ("d.npy", np.ones((4, 4, 3)), None, "one number a pixel"),
        ("d.npy", np.ones(9), None, "not a picture"),
        ("d.npy", np.array([print], object), None, "NumPy array"),
    ],
)
def test_bad_depth_names_its_fault(tmp_path, name, pixels, unit, cause):
    with pytest.raises(InputError, match=cause):
        read_depth(save(tmp_path / name, pixels), unit)


@pytest.mark.parametrize(
    ("unit", "cause"), [(None, "ambiguous"), (0.001, "7.8. m"), (1, "away"), (0.96377, "away")]
)
def test_the_unit_of_a_real_frame_is_never_assumed(shared_data, unit, cause):
    with pytest.raises(InputError, match=rf"{cause}.*--depth-unit 0\.0001"):
        read_depth(shared_data / "vision/rgbd/arc_tote_two_cameras/input-0.depth.png", unit)


def test_real_frames(shared_data):
    tote, other = (shared_data / "vision/rgbd" / name for name in ("arc_tote_two_cameras", "imgviz_tote"))
    for depth, holes, median in [
        (read_depth(tote / "input-0.depth.png", 0.0001), 0.375, 0.785),
        (read_depth(tote / "input-1.depth.png", 0.0001), 0.264, 0.572),
        (read_depth(other / "data.npz"), 0.513, 0.573),
    ]:
        assert (np.isnan(depth).mean(), np.nanmedian(depth)) == pytest.approx((holes, median), abs=1e-3)
    red_tote = read_color(tote / "input-0.color.png")[200:300, 250:400]
    assert red_tote.mean(axis=(0, 1)) == pytest.approx((178, 106, 80), abs=1)
    np.testing.assert_array_equal(read_color(other / "data.npz"), np.load(other / "data.npz")["rgb"])


@pytest.mark.parametrize("side", [10_001, 20_000])
def test_a_picture_above_100_megapixels_is_refused(tmp_path, side):
    Image.new("1", (side, 10_000)).save(path := tmp_path / "huge.png", compress_level=1)
    with pytest.raises(InputError, match="100 megapixels"):
        read_color(path)


@pytest.mark.parametrize("name", ["a.png", "a.npy", "a.npz", "a.tiff"])
def test_missing_empty_and_cut_files(tmp_path, name):
    whole = save(tmp_path / "whole.png", COUNTS).read_bytes()
    for content in (None, b"", whole[:200]):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=f"{name}: cannot be read"):
            read_depth(tmp_path / name)


def test_depth_of_another_size_than_colour_is_not_registered(tmp_path):
    with pytest.raises(InputError, match="registered"):
        read_frame(
            depth=save(tmp_path / "d.png", COUNTS),
            color=save(tmp_path / "c.png", np.zeros((48, 64), np.uint8)),
        )
