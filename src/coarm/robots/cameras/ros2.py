"""A camera's ROS 2 topics, through the rclpy of the user's own ROS installation."""

import contextlib
import functools
import time
from typing import Any

import numpy as np

from coarm.errors import CoarmError, InputError
from coarm.robots.cameras.protocol import LATENCY, TIMEOUT
from coarm.vision.depth_units import scaled, to_metres
from coarm.vision.frame import Frame
from coarm.vision.intrinsics_file import intrinsics_from

TOPICS = {
    "color": "color/image_raw",
    "info": "color/camera_info",
    "depth": "aligned_depth_to_color/image_raw",
}
"""Under the namespace, as realsense-ros names them."""
_QUEUED_MESSAGES = 15  # five on each of three topics
_SAME_MOMENT = 0.1
# Each encoding's channels, and which of them are red, green and blue.
_COLOR_ENCODINGS = {
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}
_DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}


class Ros2Camera:
    live = True

    def __init__(self, namespace: str, topics: dict[str, str], depth_unit: float | None = None) -> None:
        """`topics` replaces some of TOPICS. "none" leaves out the depth or the camera info."""
        try:
            import rclpy
            from rclpy.executors import SingleThreadedExecutor
            from rclpy.qos import qos_profile_sensor_data
            from sensor_msgs.msg import CameraInfo, Image
        except ImportError as error:
            raise InputError(
                f"this needs ROS 2 ({error}). Source your installation's setup.bash first."
            ) from error
        self._topics = {
            role: name if name.startswith("/") else "/" + f"{namespace}/{name}".strip("/")
            for role, name in (TOPICS | topics).items()
            if name != "none" or role == "color"
        }
        self._depth_unit = depth_unit
        self._latest: dict[str, Any] = {}
        with contextlib.ExitStack() as stack:
            context = rclpy.Context()
            context.init(args=[])
            stack.callback(context.try_shutdown)
            self._node = rclpy.create_node("coarm_camera", context=context)
            stack.callback(self._node.destroy_node)
            self._executor = SingleThreadedExecutor(context=context)
            stack.callback(self._executor.shutdown)
            self._executor.add_node(self._node)
            for role, topic in self._topics.items():
                kind, keep = CameraInfo if role == "info" else Image, functools.partial(self._keep, role)
                try:
                    self._node.create_subscription(kind, topic, keep, qos_profile_sensor_data)
                except rclpy.exceptions.NameValidationException as error:
                    raise InputError(f"{topic} is not a valid ROS topic name.") from error
            self._cleanup = stack.pop_all()

    def capture(self) -> Frame:
        return self._after(self._node.get_clock().now().nanoseconds / 1e9)

    def next_frame(self) -> Frame:
        last = _seconds(self._latest["color"]) if "color" in self._latest else 0.0
        for _ in range(_QUEUED_MESSAGES):
            self._executor.spin_once(timeout_sec=0)
        return self._after(max(last, self._node.get_clock().now().nanoseconds / 1e9 - LATENCY))

    def _after(self, since: float) -> Frame:
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.05)
            if messages := self._fresh_set(since):
                return frame_from_messages(**messages, depth_unit=self._depth_unit)
        if silent := [
            f"{topic} (?{role}=TOPIC)" for role, topic in self._topics.items() if role not in self._latest
        ]:
            raise InputError(
                f"nothing arrives on {' or '.join(silent)}. Name the right topic that way in the camera's "
                "address, or `none` for depth or info. For a RealSense, set align_depth.enable:=true."
            )
        raise CoarmError(
            f"no frame on {self._topics['color']} is stamped with the present time, together with its depth. "
            "The camera has stopped, or its computer's clock differs from this one's."
        )

    def close(self) -> None:
        self._cleanup.close()

    def _keep(self, role: str, message: Any) -> None:
        self._latest[role] = message

    def _fresh_set(self, since: float) -> dict[str, Any] | None:
        if len(self._latest) < len(self._topics):
            return None
        # A stamp from the future comes from a clock that runs ahead, and would make old frames look fresh.
        now = self._node.get_clock().now().nanoseconds / 1e9 + _SAME_MOMENT
        messages = dict(self._latest)
        stamps = [_seconds(message) for role, message in messages.items() if role != "info"]
        return messages if since < min(stamps) <= max(stamps) < min(now, min(stamps) + _SAME_MOMENT) else None


def frame_from_messages(
    color: Any, info: Any = None, depth: Any = None, depth_unit: float | None = None
) -> Frame:
    """From two sensor_msgs/Image and a CameraInfo."""
    if color.encoding not in _COLOR_ENCODINGS:
        raise InputError(
            f"the colour topic is {color.encoding}. Publish one of {', '.join(_COLOR_ENCODINGS)}."
        )
    channels, order = _COLOR_ENCODINGS[color.encoding]
    rgb = np.ascontiguousarray(_pixels(color, "u1", channels)[..., order])
    lens = None
    if info is not None and any(info.k):  # A driver without a calibration publishes zeros.
        fields = {name: getattr(info, name) for name in info.get_fields_and_field_types()}
        lens = intrinsics_from(
            fields | {"roi": {"x_offset": info.roi.x_offset, "y_offset": info.roi.y_offset}}
        )
    return Frame(rgb, None if depth is None else _metres(depth, color.header.frame_id, depth_unit), lens)


def _metres(depth: Any, color_frame: str, unit: float | None) -> np.ndarray:
    if depth.header.frame_id != color_frame:
        raise InputError(
            f"the depth is in the frame {depth.header.frame_id} and the colour in {color_frame}, so they are "
            "not registered. Use the driver's aligned depth topic, or depth_image_proc's register node."
        )
    if depth.encoding not in _DEPTH_ENCODINGS:
        raise InputError(f"the depth topic is {depth.encoding}. Publish 16UC1 or 32FC1.")
    raw = _pixels(depth, _DEPTH_ENCODINGS[depth.encoding], 1)[..., 0]
    # ROS's standard, REP 118, fixes the units: metres for floats and millimetres for integers.
    return scaled(raw, 1.0) if raw.dtype.kind == "f" else to_metres(raw, unit or 0.001)


def _pixels(image: Any, number_type: str, channels: int) -> np.ndarray:
    dtype = np.dtype((">" if image.is_bigendian else "<") + number_type)
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    return (
        rows[:, : image.width * channels * dtype.itemsize]
        .copy()
        .view(dtype)
        .reshape(image.height, image.width, channels)
    )


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9
