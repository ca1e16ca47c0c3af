import cv2
import numpy as np
import pytest


@pytest.mark.parametrize(
    ("name", "dictionary", "ids"),
    [
        ("original_six/image-test.png", "DICT_ARUCO_ORIGINAL", [101, 601, 701, 801, 901, 1001]),
        ("opencv_6x6/singlemarkersoriginal.jpg", "DICT_6X6_250", [23, 40, 62, 98, 124, 203]),
        ("opencv_6x6/chocclusion_original.jpg", "DICT_6X6_50", [*range(11), 12, 15]),
        ("aruco_ros/marker582_5cm_margin_2cm.jpg", "DICT_ARUCO_ORIGINAL", [582]),
    ],
)
def test_real_photos_with_no_dictionary_given(cli, shared_data, name, dictionary, ids):
    result = cli("markers", shared_data / "vision/aruco" / name, "--json").json
    assert (result["dictionary"], [marker["id"] for marker in result["markers"]]) == (dictionary, ids)


def test_published_corners_and_poses(cli, shared_data, tmp_path):
    folder = shared_data / "vision/aruco/original_six"
    flags = ("--intrinsics", folder / "intrinsics.yml", "--size", 1, "--picture", "seen.png", "--json")
    found = cli("markers", folder / "image-test.png", *flags).json["markers"]
    storage = cv2.FileStorage(str(folder / "expected.yml"), cv2.FILE_STORAGE_READ)
    assert len(found) == storage.getNode("Markers").size()
    for index, marker in enumerate(found):
        published = storage.getNode("Markers").at(index)
        position = np.array([published.getNode("Tvec").at(axis).real() for axis in range(3)])
        corners = [[published.getNode("corners").at(k).at(axis).real() for axis in (0, 1)] for k in range(4)]
        assert np.linalg.norm(np.subtract(marker["corners"], corners), axis=1).max() < 1.7
        # The published corners lie half a pixel inside the outline, which puts each marker about 1% too far.
        assert np.linalg.norm(marker["position"] - position) < 0.02 * np.linalg.norm(position)
    assert cv2.imread(str(tmp_path / "seen.png")).std() > 20


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("original_six/image-test.png", "--dictionary DICT_ARUCO_ORIGINAL"),
        ("opencv_6x6/singlemarkersoriginal.jpg", "--dictionary DICT_6X6_250"),
        ("aruco_ros/marker582_5cm.jpg", "white margin"),
    ],
)
def test_finding_nothing_says_why_and_gives_no_false_marker(cli, shared_data, name, advice):
    result = cli("markers", shared_data / "vision/aruco" / name, "--dictionary", "4x4_1000")
    assert result.code == 1
    assert advice in result.out


def test_a_captured_frame_and_bad_flags(cli):
    assert cli("capture", "--camera", "stand-in").code == 0
    image, lens, depth = (
        "capture/color.png",
        ("--intrinsics", "capture/camera.json"),
        ("--depth", "capture/depth.png"),
    )
    by_size, by_depth = (
        cli("markers", image, *lens, *how, "--json").json["markers"][-1] for how in (("--size", 0.05), depth)
    )
    assert by_size["id"] == 582
    assert by_size["position"] == pytest.approx(by_depth["position"], abs=0.002)
    for flags, cause in [
        ((*lens, *depth, "--size", 0.06), "50.0 mm across"),
        (("--size", 0.05), "--intrinsics"),
        ((*lens, "--size", 50), "metres"),
        (("--dictionary", "6x6_25"), "6x6_250"),
        (("--picture", image), "already exists"),
    ]:
        result = cli("markers", image, *flags)
        assert result.code == 2
        assert cause in result.err
