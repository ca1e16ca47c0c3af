"""Real rclpy, against a node that publishes as a camera driver does."""

import contextlib
import itertools
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
import rclpy
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, Image

from coarm.errors import CoarmError, InputError
from coarm.robots.cameras import open_camera, ros2
from coarm.vision.image_files import read_frame

K = [60.0, 0.0, 31.5, 0.0, 61.0, 23.5, 0.0, 0.0, 1.0]
_numbers = itertools.count()


def image(pixels, encoding, padding=0):
    rows = np.pad(pixels.reshape(48, -1).view(np.uint8), ((0, 0), (0, padding)))
    big = pixels.dtype.byteorder == ">"
    return Image(
        height=48, width=64, encoding=encoding, is_bigendian=big, step=rows.shape[1], data=rows.tobytes()
    )


@contextlib.contextmanager
def driver(depth=(">u2", "16UC1", 800), depth_frame="optical", clock_error=0.0, lag=0.0):
    """Its pictures have the red level `shown.red` at the time of their stamp, and arrive `lag` later."""
    shown, done, context = (
        SimpleNamespace(red=200, name=f"camera{next(_numbers)}"),
        threading.Event(),
        rclpy.Context(),
    )
    context.init(args=[])
    node = rclpy.create_node("driver", namespace=shown.name, context=context)
    outlets = {
        role: node.create_publisher(CameraInfo if role == "info" else Image, topic, 5)
        for role, topic in ros2.TOPICS.items()
    }

    def publish():
        while not done.wait(0.02):
            stamp = (node.get_clock().now() + Duration(seconds=clock_error)).to_msg()
            messages = {
                "color": image(np.full((48, 64, 3), (10, 30, shown.red), np.uint8), "bgr8", padding=8),
                "depth": image(np.full((48, 64), depth[2], depth[0]), depth[1]),
                "info": CameraInfo(
                    width=64, height=48, k=K, d=[0.1, 0.0, 0.0, 0.0, 0.0], distortion_model="plumb_bob"
                ),
            }
            time.sleep(lag)
            for role, message in messages.items():
                message.header.stamp, message.header.frame_id = (
                    stamp,
                    depth_frame if role == "depth" else "optical",
                )
                outlets[role].publish(message)

    (thread := threading.Thread(target=publish)).start()
    try:
        yield shown
    finally:
        done.set()
        thread.join()
        node.destroy_node()
        context.shutdown()


@pytest.mark.parametrize("depth", [(">u2", "16UC1", 800), ("<f4", "32FC1", 0.8)])
def test_capture_saves_rgb_metres_and_the_camera_info(cli, depth):
    with driver(depth) as shown:
        saved = cli("capture", "--camera", f"ros2://{shown.name}", "--json").json
    frame = read_frame(**{flag: saved[flag] for flag in ("color", "depth", "intrinsics")})
    assert (frame.color == (200, 30, 10)).all()
    np.testing.assert_allclose(frame.depth, 0.8, atol=1e-4)
    assert (frame.intrinsics.matrix.ravel().tolist(), frame.intrinsics.distortion[0]) == (K, 0.1)


def test_a_frame_that_was_exposed_before_the_call_is_never_used():
    with driver(lag=0.2) as shown, open_camera(f"ros2://{shown.name}?depth=none") as camera:
        for shown.red in (50, 100, 150):
            frame = camera.capture()
            assert (frame.color[0, 0, 0], frame.depth) == (shown.red, None)


def test_the_next_frame_is_the_newest():
    with driver() as shown, open_camera(f"ros2://{shown.name}?depth=none") as camera:
        camera.capture()
        for shown.red in (50, 100):
            time.sleep(0.3)
            assert camera.next_frame().color[0, 0, 0] == shown.red


def test_depth_that_is_not_registered_is_refused():
    with (
        driver(depth_frame="depth_optical") as shown,
        open_camera(f"ros2://{shown.name}") as camera,
        pytest.raises(InputError, match="not registered"),
    ):
        camera.capture()


@pytest.mark.parametrize(
    ("clock_error", "options", "cause"),
    [
        (-60, "", "clock differs"),
        (60, "", "clock differs"),
        (0, "?depth=/other", "nothing arrives on /other"),
    ],
)
def test_wrong_clocks_and_topics_are_named(clock_error, options, cause):
    with (
        driver(clock_error=clock_error) as shown,
        open_camera(f"ros2://{shown.name}{options}") as camera,
        pytest.raises(CoarmError, match=cause),
    ):
        camera.capture()
