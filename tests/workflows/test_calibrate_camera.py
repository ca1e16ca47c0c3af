import cv2
import numpy as np
import pytest
from camera_scenes import WIDE, board_photos

from coarm.vision.boards import Board
from coarm.vision.image_files import encode_png
from coarm.vision.intrinsics_file import read_intrinsics

BOARD = Board(9, 6, 0.025)


def save_photos(folder, photos):
    folder.mkdir()
    for number, color in enumerate(photos):
        (folder / f"{number:02}.png").write_bytes(encode_png(color))
    return folder


@pytest.mark.parametrize(
    ("name", "board", "square", "published", "tolerance"),
    [
        ("opencv_chessboard", "9x6", 0.025, (535.916, 535.916, 342.283, 235.571), 0.01),
        ("opencv_charuco", "5x7", 0.04, (452.511, 456.767, 317.703, 277.752), 0.02),
    ],
)
def test_real_photos_give_the_published_lens(cli, shared_data, name, board, square, published, tolerance):
    folder = shared_data / "vision/calib" / name
    lens = cli("calibrate", "camera", folder, "--board", board, "--square", square, "--json").json
    assert [lens[key] for key in ("fx", "fy", "cx", "cy")] == pytest.approx(published, rel=tolerance)
    assert lens["rms_px"] < 0.21
    assert len(lens["views"]) == len(list(folder.glob("*.jpg")))
    assert cli("camera", lens["out"], "--json").json["distortion"] == lens["distortion"]


def test_a_known_lens_is_recovered_and_bad_views_are_named(cli, tmp_path):
    photos = list(board_photos(BOARD, WIDE, np.random.default_rng(0), 14))
    u, v = np.meshgrid(np.arange(640, dtype=np.float32), np.arange(480, dtype=np.float32))
    bent = cv2.remap(photos.pop(), u + 3 * np.sin(v / 25), v, cv2.INTER_LINEAR)
    photos += [bent, np.zeros_like(bent), cv2.resize(photos[0], (800, 600)), photos[1]]
    (tmp_path / "camera.json").write_text("mine")
    result = cli("calibrate", "camera", save_photos(tmp_path / "photos", photos), "--json").json
    reasons = {"13.png": "bent", "14.png": "not found", "15.png": "800x600", "16.png": "copy of 01.png"}
    assert result["bad_views"].keys() == reasons.keys()
    assert all(reason in result["bad_views"][name] for name, reason in reasons.items())
    rays = WIDE.rays(np.random.default_rng(0).uniform((80, 60), (560, 420), (100, 2)))
    assert np.abs(read_intrinsics(tmp_path / "camera-2.json").project(rays) - WIDE.project(rays)).max() < 1
    assert (tmp_path / "camera.json").read_text() == "mine"
    assert (tmp_path / result["picture"]).is_file()


@pytest.mark.parametrize(
    ("count", "tilt", "board", "cause"),
    [
        (6, 0, "9x6", "too alike"),
        (2, 0.5, "9x6", "At least 3"),
        (2, 0.3, "10x7", "One of 9x6"),
        (0, 0, "9x6", "holds 0"),
    ],
)
def test_photos_that_cannot_fix_the_lens_write_nothing(cli, tmp_path, count, tilt, board, cause):
    folder = save_photos(
        tmp_path / "photos", board_photos(BOARD, WIDE, np.random.default_rng(1), count, tilt)
    )
    result = cli("calibrate", "camera", folder, "--board", board)
    assert result.code == 2
    assert cause in result.err
    assert list(tmp_path.iterdir()) == [folder]
