import json
import re

import numpy as np
import pytest

from coarm.vision.image_files import read_color, read_frame
from coarm.vision.poses import transform

TOTE = ("--area-min", 0.6745, -0.0172, -0.22, "--area-max", 1.2745, 0.3828, 0.1)


@pytest.fixture
def tote(shared_data):
    return shared_data / "vision/rgbd/arc_tote_two_cameras"


def frame_flags(tote, number):
    files = {
        "depth": "input-{}.depth.png",
        "color": "input-{}.color.png",
        "intrinsics": "camera-{}.intrinsics.txt",
    }
    return [
        *(word for flag, name in files.items() for word in (f"--{flag}", tote / name.format(number))),
        "--depth-unit",
        0.0001,
    ]


@pytest.mark.parametrize(
    ("number", "tilt_deg", "offset"), [(0, 5.5, "4[2-4] mm below"), (1, 1.1, "3[7-9] mm above")]
)
def test_really_miscalibrated_cameras_are_refused(cli, tote, tmp_path, number, tilt_deg, offset):
    result = cli("heightmap", *frame_flags(tote, number), "--pose", tote / f"camera-{number}.pose.txt", *TOTE)
    assert result.code == 2
    assert re.search(offset, result.err)
    assert float(re.search(r"tilted by ([\d.]+)", result.err)[1]) == pytest.approx(tilt_deg, abs=0.5)
    assert not list(tmp_path.iterdir())


def test_an_inverted_pose_is_named(cli, tote, tmp_path):
    np.savetxt(tmp_path / "pose.txt", np.linalg.inv(np.loadtxt(tote / "camera-0.pose.txt")))
    result = cli("heightmap", *frame_flags(tote, 0), "--pose", "pose.txt", *TOTE)
    assert result.code == 2
    assert re.search(
        r"192,143 depth.*base frame.*points fell from.*inverse of the pose would fit", result.err
    )


@pytest.mark.parametrize(("number", "pixel", "height"), [(0, (310, 314), 0.024), (1, (320, 207), 0.016)])
def test_without_a_pose_the_blue_cylinder_stands_on_the_fitted_floor(
    cli, tote, tmp_path, number, pixel, height
):
    assert cli("heightmap", *frame_flags(tote, number), "--json").json["frame"] == "table"
    area = json.loads((tmp_path / "heightmap/area.json").read_text())
    frame = read_frame(
        depth=tote / f"input-{number}.depth.png",
        intrinsics=tote / f"camera-{number}.intrinsics.txt",
        depth_unit=1e-4,
    )
    point = transform(
        np.array(area["frame_from_camera"]), frame.intrinsics.rays(pixel) * frame.depth[pixel[::-1]]
    )
    column, row = ((point[:2] - area["min"][:2]) / area["cell"]).astype(int)
    assert point[2] == pytest.approx(height, abs=0.003)
    # The pixel is on the cylinder's flank, and the map holds the top of that cell.
    assert -0.002 < np.load(tmp_path / "heightmap/heights.npy")[row, column] - point[2] < 0.008
    assert read_color(tmp_path / "heightmap/color.png")[row, column].argmax() == 2


def test_a_frame_that_is_half_nan_with_readings_at_79_m(cli, shared_data):
    folder = shared_data / "vision/rgbd/imgviz_tote"
    flags = ("--depth", folder / "data.npz", "--intrinsics", folder / "camera_info.yaml", "--json")
    first, second = (cli("heightmap", *flags).json for _ in range(2))
    assert (first["out"], second["out"]) == ("heightmap", "heightmap-2")
    assert max(first["shape"]) < 400
    assert 0.4 < first["seen_rate"] < 0.9


def test_intrinsics_of_another_camera(cli, tote, shared_data):
    for name in ("open3d_intrinsic.json", "vpg/camera_intrinsics.txt"):
        flags = ("--intrinsics", shared_data / "vision/camera_files" / name, "--depth-unit", 0.0001)
        result = cli("heightmap", "--depth", tote / "input-0.depth.png", *flags)
        assert result.code == 2
        assert "this one is 640x480" in result.err
