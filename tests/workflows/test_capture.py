import numpy as np
import pytest

from coarm.cell.loading import default_cell
from coarm.errors import CoarmError
from coarm.physics.camera_scene import sample_sheets
from coarm.robots.cameras import open_camera
from coarm.robots.cameras.served import serve_camera
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.vision.image_files import read_frame


def stand_in():
    return SimulatedCamera.of_cell(default_cell(), sample_sheets(default_cell()))


def test_a_served_frame_is_saved_as_the_other_commands_read_it(cli, tmp_path):
    with serve_camera(stand_in(), "127.0.0.1") as address:
        (tmp_path / "cell.toml").write_text(f'[arm]\nmodel = "ur10e"\n[camera]\nsource = "{address}"\n')
        saved = cli("capture", "--cell", "cell.toml", "--json").json
    expected = stand_in().capture()
    frame = read_frame(**{flag: saved[flag] for flag in ("color", "depth", "intrinsics")})
    assert frame.intrinsics == expected.intrinsics
    np.testing.assert_array_equal(frame.color, expected.color)
    np.testing.assert_allclose(frame.depth, expected.depth, atol=0.00006)


def test_a_series_plays_back_as_a_camera_and_is_never_overwritten(cli, tmp_path):
    assert cli("capture", "--camera", "stand-in", "--count", 2, "--every", 0, "--out", "series").code == 0
    assert "already exists" in cli("capture", "--camera", "stand-in", "--out", "series").err
    source = stand_in()
    with open_camera(tmp_path / "series") as camera:
        for _ in range(2):
            np.testing.assert_allclose(camera.capture().depth, source.capture().depth, atol=0.00006)
        with pytest.raises(CoarmError, match="no more pictures"):
            camera.capture()


def test_no_camera_leaves_no_folder(cli, tmp_path):
    result = cli("capture")
    assert result.code == 2
    assert "--camera" in result.err
    assert not list(tmp_path.iterdir())
