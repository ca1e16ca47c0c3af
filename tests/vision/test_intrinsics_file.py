import json

import cv2
import numpy as np
import pytest

from coarm.errors import InputError
from coarm.vision.intrinsics_file import read_intrinsics

# fx, fy, cx, cy and k1, as the files' sources publish them.
REAL_FILES = {
    "camera_files/ros_ost.yaml": (645.143552, 637.119434, 369.844129, 243.264356, 0.00907),
    "camera_files/ros_ost_geniusF100.ini": (316.172746, 315.746678, 324.360871, 241.691715, 0.003758),
    "camera_files/rostopic_echo_primesense.txt": (574.052795, 574.052795, 319.5, 239.5, 0),
    "camera_files/opencv_out_camera_data.xml": (1199.864083, 1199.864083, 319.5, 239.5, 0.051012),
    "camera_files/open3d_intrinsic.json": (650.148193, 649.321167, 628.509705, 358.240417, 0),
    "camera_files/realsense_intrinsics.json": (618.328796, 618.328918, 309.856842, 237.484619, 0),
    "camera_files/vpg/camera_intrinsics.txt": (924.59, 923.702, 647.847, 353.419, 0),
    "rgbd/arc_tote_two_cameras/camera-0.intrinsics.txt": (619.871, 619.871, 314.241, 238.906, 0),
    "rgbd/arc_tote_two_cameras/camera-1.intrinsics.txt": (616.850, 616.850, 310.509, 247.691, 0),
    "rgbd/imgviz_tote/camera_info.yaml": (517.620, 517.780, 317.960, 242.816, -0.002689),
    "calib/opencv_chessboard/left_intrinsics.yml": (535.916, 535.916, 342.283, 235.571, -0.266),
    "calib/opencv_charuco/tutorial_camera_charuco.yml": (452.511, 456.767, 317.703, 277.752, 0.1214),
    "aruco/original_six/intrinsics.yml": (628.158, 628.156, 324.099, 260.908, 0.0995),
}
K = [600.5, 0, 320.25, 0, 610.5, 240.75, 0, 0, 1]
ROS2_ECHO = (
    "height: 480\nwidth: 640\ndistortion_model: plumb_bob\nd:\n- 1e-2\n- 0\n- 0\n- 0\n- 0\nk:\n"
    + "".join(f"- {value}\n" for value in K)
)


def read(tmp_path, text):
    (path := tmp_path / "camera").write_bytes(text.encode())
    return read_intrinsics(path)


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files(cli, shared_data, name):
    lens = cli("camera", shared_data / "vision" / name, "--json").json
    found = [*(lens[key] for key in ("fx", "fy", "cx", "cy")), lens["distortion"][0]]
    assert found == pytest.approx(REAL_FILES[name], abs=6e-4)


@pytest.mark.parametrize(
    "text",
    [
        "600.5 0 320.25\n0 610.5 240.75\n0 0 1",
        "\ufeffMy camera:\r\n\r\n600.5,0,320.25\r\n,,\r\n0,610.5,240.75\r\n0,0,1\r\n",
        "600,5;0;320,25\n0;610,5;240,75\n0;0;1\n",
        "600,5\t0\t320,25\n0\t610,5\t240,75\n0\t0\t1\n",
        "600.5,\t0,\t320.25\n0,\t610.5,\t240.75\n0,\t0,\t1\n",
        "[[600.5   0.  320.25]\n [  0.  610.5 240.75]\n [0. 0. 1.]]",
        json.dumps(np.reshape(K, (3, 3)).tolist(), indent=2),
        f"K: {K}",
        f"{ROS2_ECHO}---\n{ROS2_ECHO}---\nheight: 4",
        f"%YAML:1.0\n---\nwidth: 640\nheight: 480\nK: {K}",
        json.dumps({"Color": {"FX": "600.5", "fy": 610.5, "ppx": 320.25, "ppy": 240.75}, "serial": "1"}),
    ],
)
def test_the_ways_that_people_save_a_matrix(tmp_path, text):
    assert read(tmp_path, text).matrix.ravel().tolist() == K


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_what_this_opencv_writes(tmp_path, suffix):
    storage = cv2.FileStorage(str(path := tmp_path / f"camera{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("cameraMatrix", np.reshape(K, (3, 3)))
    storage.write("distCoeffs", np.arange(8.0) / 100)
    storage.release()
    lens = read_intrinsics(path)
    assert lens.matrix.ravel().tolist() == K
    assert lens.distortion == pytest.approx(np.arange(8) / 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("1 2 3\n4 5", "differ in length"),
        ("0 0 0\n0 0 0\n0 0 0", "calibrated"),
        ("600 0 320\n0 600 240\n0 0 2", "rows"),
        ("600 0 320 0\n0 600 240 0\n0 0 1 0", "12 numbers"),
        ('{"fx": 600, "fy": 600, "cx": 320}', "cy is missing"),
        ('{"fx": NaN, "fy": 600, "cx": 320, "cy": 240}', "fx is missing, or is not a finite"),
        ('{"fx": 600, "fx": 900, "fy": 600, "cx": 320, "cy": 240}', "fx twice"),
        ("fx: 600\nfy: 600\ncx: 320\ncy: 240\nfx: 900", "fx twice"),
        ("fx: 600,5\nfy: 600\ncx: 320\ncy: 240", "point for decimals"),
        (ROS2_ECHO.replace("plumb_bob", "equidistant"), "equidistant"),
        (ROS2_ECHO + "binning_x: 2\n", "binning"),
        (ROS2_ECHO + "---\n" + ROS2_ECHO.replace("600.5", "700") + "---", "different cameras"),
        (json.dumps({"color": {"K": K}, "depth": {"K": K}}), "several cameras"),
        (json.dumps({"K": K, "lens_distortion_terms": [0.1, 0, 0, 0, 0]}), "lens_distortion_terms"),
        ("<opencv_storage><K>", "not valid"),
        ("a: !!python/object/apply:print [ran]\nb: 1", "not valid"),
        ("a: &a [1, 1]\nk: [*a, *a]", "aliases"),
        ("a: 1\nk: " + "[" * 100_000, "nest(ed too deeply|ing depth)"),
        ('{"k": ' + "[" * 100_000, "not valid"),
        ('<?xml version="1.0"?>\n<opencv_storage>' + "<a>" * 100_000, "too deeply"),
        ("%YAML:1.0\nb: !!opencv-matrix\nk: " + "[" * 200_000, "nests"),
        ("1 " * 600_000, "limit"),
    ],
    ids=lambda value: value[:25],
)
def test_bad_files_name_their_fault(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(tmp_path, text)
    assert str(error.value).startswith(str(tmp_path))
