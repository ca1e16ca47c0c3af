"""No real camera is attached: each device is a stand-in behind its library's own interface."""

import collections
import enum
import itertools
import sys
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from camera_scenes import table_with

from coarm.errors import CoarmError, InputError
from coarm.physics.camera import VGA, RayCamera
from coarm.robots.cameras import open_camera
from coarm.vision.intrinsics_file import intrinsics_from
from coarm.vision.poses import look_at, make_pose

RED = np.full((48, 64, 3), (200, 30, 10), np.uint8)


def test_a_video_gives_its_frames_in_order_and_in_rgb(tmp_path):
    writer = cv2.VideoWriter(
        str(path := tmp_path / "film.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48)
    )
    for picture in (RED, RED // 2):
        writer.write(np.ascontiguousarray(picture[..., ::-1]))
    writer.release()
    with open_camera(path) as camera:
        assert not camera.live
        for picture in (RED, RED // 2):
            np.testing.assert_allclose(camera.capture().color, picture, atol=4)
        with pytest.raises(CoarmError, match="no more frames"):
            camera.capture()


def test_a_webcam_never_gives_a_frame_queued_while_the_arm_was_in_view(monkeypatch):
    queue, settings = collections.deque(), {}

    def read():
        return True, (queue.popleft() if queue else RED)[..., ::-1]

    stream = SimpleNamespace(
        isOpened=lambda: True, set=settings.__setitem__, read=read, release=settings.clear
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: stream)
    with open_camera("webcam://0?size=64x48") as camera:
        assert settings[cv2.CAP_PROP_FRAME_WIDTH] == 64
        queue.extend([np.zeros_like(RED)] * 4)
        np.testing.assert_array_equal(camera.capture().color, RED)
        queue.extend([np.zeros_like(RED)] * 4)
        np.testing.assert_array_equal(camera.next_frame().color, RED)
    assert not settings


def test_a_kinect_gives_rgb_and_the_depth_that_its_library_has_registered(monkeypatch):
    color = np.full((720, 1280, 4), (10, 30, 200, 255), np.uint8)
    registered = np.full((720, 1280), 800, np.uint16)
    registered[0, 0] = 0
    lenses = {"color": np.array([[605, 0, 638], [0, 604, 366], [0, 0, 1]])}
    device = SimpleNamespace(
        start=lambda: None,
        stop=lambda: None,
        get_capture=lambda timeout: SimpleNamespace(color=color, transformed_depth=registered),
        calibration=SimpleNamespace(
            get_camera_matrix=lenses.get, get_distortion_coefficients=lambda _: np.arange(8) / 100
        ),
    )
    library = SimpleNamespace(
        K4AException=RuntimeError,
        Config=dict,
        ColorResolution=enum.Enum("ColorResolution", ["RES_720P"]),
        CalibrationType=SimpleNamespace(COLOR="color"),
        PyK4A=lambda config, device_id: device,
    )
    monkeypatch.setitem(sys.modules, "pyk4a", library)
    with open_camera("kinect://") as camera:
        frame = camera.capture()
    assert frame.color[5, 5].tolist() == [200, 30, 10]
    assert frame.depth[0, :2] == pytest.approx([np.nan, 0.8], nan_ok=True)
    assert (frame.intrinsics.cx, frame.intrinsics.distortion[7]) == (638, 0.07)


def test_a_realsense_with_lenses_15_mm_apart_through_the_real_library(monkeypatch):
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    scene, above = table_with([(0.05, 0.02, 0.04, 0.1)]), look_at((0, 0, 0.7), (0, 0, 0))
    truth = RayCamera().render(*scene, above)
    raw = np.rint(RayCamera().cast(*scene, above @ make_pose((0.015, 0, 0)))[0] / 0.0001).astype(np.uint16)

    device, paired, lens = rs.software_device(), rs.syncer(), rs.intrinsics()
    lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy = 640, 480, VGA.fx, VGA.fy, VGA.cx, VGA.cy
    streams = []
    for number, (kind, layout, pixels) in enumerate([("depth", "z16", raw), ("color", "rgb8", truth.color)]):
        stream, sensor = rs.video_stream(), device.add_sensor(kind)
        stream.type, stream.fmt, stream.uid = getattr(rs.stream, kind), getattr(rs.format, layout), number
        stream.width, stream.height, stream.fps, stream.bpp, stream.intrinsics = (
            640,
            480,
            30,
            2 + number,
            lens,
        )
        streams.append((sensor, sensor.add_video_stream(stream, True).as_video_stream_profile(), pixels))
    streams[0][0].add_read_only_option(rs.option.depth_units, 0.0001)
    color_from_depth = rs.extrinsics()
    color_from_depth.rotation, color_from_depth.translation = np.eye(3).ravel().tolist(), [0.015, 0, 0]
    streams[0][1].register_extrinsics_to(streams[1][1], color_from_depth)
    device.create_matcher(rs.matchers.default)
    for sensor, profile, _ in streams:
        sensor.open(profile)
        sensor.start(paired)
    numbers = itertools.count(1)

    def wait_for_frames(timeout_ms):
        for number in itertools.islice(numbers, 20):
            for sensor, profile, pixels in streams:
                frame = rs.software_video_frame()
                frame.bpp, frame.stride, frame.pixels = pixels.strides[1], pixels.strides[0], pixels
                frame.timestamp, frame.frame_number, frame.profile = number * 1000 / 30, number, profile
                frame.depth_units = 0.0001
                sensor.on_video_frame(frame)
            time.sleep(0.02)
            if (frames := paired.wait_for_frames(timeout_ms)).size() == 2:
                return frames

    # The library's pipeline finds only USB devices. The frames and their alignment are its own.
    pipeline = SimpleNamespace(start=lambda config: None, stop=lambda: None, wait_for_frames=wait_for_frames)
    monkeypatch.setattr(rs, "pipeline", lambda: pipeline)
    with open_camera("realsense://123?size=640x480") as camera:
        frame = camera.capture()
    away_from_edges = cv2.morphologyEx(truth.depth, cv2.MORPH_GRADIENT, np.ones((5, 5))) < 0.001
    assert frame.intrinsics == VGA
    np.testing.assert_array_equal(frame.color, truth.color)
    assert np.nanmax(np.abs(frame.depth - truth.depth)[away_from_edges]) < 0.001
    assert np.isfinite(frame.depth).mean() > 0.95


@pytest.mark.parametrize("model", ["brown_conrady", "inverse_brown_conrady", "modified_brown_conrady"])
def test_realsense_distortion_means_what_its_library_takes_it_to(model):
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    fields = {
        "width": 1280,
        "height": 720,
        "fx": 640,
        "fy": 641,
        "ppx": 635,
        "ppy": 362,
        "model": getattr(rs.distortion, model),
        "coeffs": [-0.056, 0.066, -0.0006, 0.0007, -0.021],
    }
    ours, theirs = intrinsics_from(fields), rs.intrinsics()
    for name, value in fields.items():
        setattr(theirs, name, value)
    pixels = np.random.default_rng(0).uniform(0, (1280, 720), (200, 2))
    np.testing.assert_allclose(
        [rs.rs2_project_point_to_pixel(theirs, ray) for ray in ours.rays(pixels).tolist()], pixels, atol=0.1
    )


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("webcan://0", "Did you mean 'webcam'"),
        ("webcam://front", "webcam://0"),
        ("webcam://0?size=big", "size=1280x720"),
        ("realsense://?fps=6", "unknown option"),
        ("kinect://?size=640x480", "1920x1080"),
        ("stand-in://localhost", "stand-in://127.0.0.1:"),
        ("realsense", "realsense://"),
        ("realsense://", r'pip install ".\[realsense\]"'),
        ("kinect://", r'pip install ".\[kinect\]"'),
        ("ros2://camera", "setup.bash"),
    ],
)
def test_bad_addresses_and_missing_libraries(monkeypatch, address, cause):
    for library in ("pyrealsense2", "pyk4a", "rclpy"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(InputError, match=cause), open_camera(address):
        pass
