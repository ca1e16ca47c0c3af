"""UR's driver, as the stream process uses it. Each joint state is a cycle."""

import contextlib
import os
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from coarm.robots.ros.description import described_model, joint_names, joint_prefix, several_arms
from coarm.robots.state import Identity, Program, RobotStopped, State
from coarm.robots.stream.link import SILENCE

try:
    import rclpy
    from geometry_msgs.msg import PoseStamped, WrenchStamped
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
    from rclpy.signals import SignalHandlerOptions
    from sensor_msgs.msg import JointState
    from std_msgs.msg import Bool, Float64, Float64MultiArray, String
    from ur_dashboard_msgs.msg import RobotMode, SafetyMode
    from ur_msgs.msg import IOStates
    from ur_msgs.srv import SetIO
except ImportError as error:
    raise RobotStopped(
        f"ros2:// needs rclpy and the messages of UR's driver ({error}). Source your ROS 2 workspace, "
        "and run coarm with the Python version that ROS uses."
    ) from error

COMMANDS = "forward_position_controller/commands"
_STATUS = "io_and_status_controller"
_SCALING = "speed_scaling_state_broadcaster/speed_scaling"
_DISCOVERY = 2.5  # seconds
_SLOW_PERIOD = 0.02  # for topics that come at 500 Hz, and cost too much in Python to read each time
_UR_PERIODS = (0.002, 0.008)
_RETREAT_SECONDS, _RETREAT_SPEED = 0.4, 2.0

_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class RosLink:
    def __init__(self, namespace: str) -> None:
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self._node, self._executor = _new_node("coarm", namespace)
        slow_node, self._slow_executor = _new_node("coarm_monitor", namespace)
        self._stamps: deque[float] = deque(maxlen=15)
        self._joints = np.zeros(6)
        self._target: np.ndarray | None = None
        self._prefix: str | None = None
        self._polled_at = 0.0
        self._latest: dict[type, Any] = {}
        self._changes: dict[type, deque] = {SafetyMode: deque(), RobotMode: deque(), Bool: deque()}

        self._node.create_subscription(JointState, "joint_states", self._on_joints, _NEWEST)
        for kind, topic in zip(
            self._changes, ("safety_mode", "robot_mode", "robot_program_running"), strict=True
        ):
            self._node.create_subscription(kind, f"{_STATUS}/{topic}", self._queuer(kind), _LATCHED)
        for kind, topic, quality in (
            (Float64, _SCALING, _NEWEST),
            (IOStates, f"{_STATUS}/io_states", _NEWEST),
            (PoseStamped, "tcp_pose_broadcaster/pose", _NEWEST),
            (WrenchStamped, "force_torque_sensor_broadcaster/ft_data", _NEWEST),
            (String, "robot_description", _LATCHED),
        ):
            slow_node.create_subscription(kind, topic, self._keeper(kind), quality)
        # Made now, so that the driver knows of them before the first target.
        self._commands = self._node.create_publisher(Float64MultiArray, COMMANDS, 1)
        self._set_io = slow_node.create_client(SetIO, f"{_STATUS}/set_io")
        try:
            self.identity = self._identify(namespace)
        except RobotStopped:
            self.close()
            raise

    def next_state(self) -> State:
        last = self._stamps[-1]
        if not self._spin_until(lambda: self._stamps[-1] != last, SILENCE):
            raise RobotStopped(f"the link to the driver was lost, or its state froze for {SILENCE:g} s.")
        safety, mode, running = (_next_change(changes) for changes in self._changes.values())
        scaling, pins = self._latest[Float64].data / 100, self._latest.get(IOStates)
        pose, wrench = self._latest.get(PoseStamped), self._latest.get(WrenchStamped)
        return State(
            time=self._stamps[-1],
            joints=self._joints,
            force=wrench and _vector(wrench.wrench.force),
            tool_position=pose and _vector(pose.pose.position),
            safety=safety.mode,
            mode=mode.mode,
            # A pause shows only in the scaling.
            program=Program.STOPPED if not running.data else Program.PLAYING if scaling else Program.PAUSED,
            slider=scaling,
            inputs=_bits(pins.digital_in_states) if pins else 0,
            outputs=_bits(pins.digital_out_states) if pins else 0,
        )

    def engage(self, with_outputs: bool) -> None:
        self._require_sole_commander()

    def servo(self, target: np.ndarray) -> None:
        self._target = target
        self._commands.publish(Float64MultiArray(data=target.tolist()))

    def set_output(self, pin: int, level: bool) -> None:
        request = SetIO.Request()
        request.fun, request.pin, request.state = request.FUN_SET_DIGITAL_OUT, pin, float(level)
        self._set_io.call_async(request)  # the gripper reads the pin back

    def finish(self) -> None:
        pass  # the driver holds the last target

    def close(self) -> None:
        """Say goodbye, or ROS would count this publisher for a while, and confuse the next with it."""
        for executor in (self._executor, self._slow_executor):
            for node in executor.get_nodes():
                node.destroy_node()
            executor.shutdown()
        rclpy.shutdown()

    def abort(self) -> None:
        """The driver keeps its last target, so bring that back to where the arm is."""
        largest = _RETREAT_SPEED * self.identity.period
        with contextlib.suppress(RobotStopped):
            for _ in range(round(_RETREAT_SECONDS / self.identity.period)):
                if self._target is None:
                    return
                gap = np.nan_to_num(self.next_state().joints - self._target)
                self.servo(self._target + np.clip(gap, -largest, largest))

    def _identify(self, namespace: str) -> Identity:
        def heard_all() -> bool:
            needed = len(self._stamps) == self._stamps.maxlen and all(self._changes.values())
            return needed and len(self._latest) == 5 and self._commands.get_subscription_count() > 0

        self._spin_until(heard_all, _DISCOVERY)
        if len(self._stamps) < 3:
            raise RobotStopped(
                f"no UR driver publishes joint_states in {namespace}. Start it, and check ROS_DOMAIN_ID."
            )
        if not (all(self._changes.values()) and Float64 in self._latest):
            raise RobotStopped(
                "the driver does not publish its safety status, and coarm never moves without it. "
                f"Activate {_STATUS} and speed_scaling_state_broadcaster."
            )
        self._require_sole_commander()
        for changes in self._changes.values():
            while len(changes) > 1:
                changes.popleft()  # history
        period = float(np.median(np.diff(self._stamps)))
        period = next((own for own in _UR_PERIODS if abs(period / own - 1) < 0.2), period)
        if not 0.001 <= period <= 0.0105:
            raise RobotStopped(
                f"joint_states comes every {period * 1000:.1f} ms. coarm needs 100 to 1,000 Hz."
            )
        urdf = self._latest.get(String)
        model = urdf and described_model(urdf.data, self._prefix or "")
        return Identity(f"the ROS 2 driver in {namespace}", period, model=model, owns_program=True)

    def _require_sole_commander(self) -> None:
        if not self._commands.get_subscription_count():
            raise RobotStopped(f"nothing listens to {COMMANDS}. Activate forward_position_controller.")
        if self._node.count_publishers(self._commands.topic_name) > 1:
            raise RobotStopped(
                f"another node publishes to {COMMANDS}. End it first. ROS counts one that crashed for 20 s."
            )

    def _spin_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not condition():
            if (now := time.monotonic()) > deadline:
                return False
            if now - self._polled_at > _SLOW_PERIOD:
                self._polled_at = now
                for _ in range(6):  # one callback a turn, and there are five topics and a service
                    self._slow_executor.spin_once(timeout_sec=0)
            self._executor.spin_once(timeout_sec=_SLOW_PERIOD)
        return True

    def _keeper(self, kind: type) -> Callable[[Any], None]:
        return lambda message: self._latest.update({kind: message})

    def _queuer(self, kind: type) -> Callable[[Any], None]:
        return lambda message: self._changes[kind].append(message)

    def _on_joints(self, message: Any) -> None:
        prefix = joint_prefix(message.name)
        if prefix is None or len(message.position) != len(message.name):
            return
        if self._prefix not in (None, prefix):
            raise several_arms([str(self._prefix), prefix])
        angles = dict(zip(message.name, message.position, strict=True))
        self._prefix, self._joints = prefix, np.array([angles[name] for name in joint_names(prefix)])
        self._stamps.append(message.header.stamp.sec + message.header.stamp.nanosec / 1e9)


def _new_node(name: str, namespace: str) -> tuple[Any, Any]:
    node = rclpy.create_node(
        f"{name}_{os.getpid()}", namespace=namespace, start_parameter_services=False, enable_rosout=False
    )
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    return node, executor


def _next_change(changes: deque) -> Any:
    """Every change shows in at least one state, so that no stop is too brief to be seen."""
    if len(changes) > 1:
        changes.popleft()
    return changes[0]


def _vector(message: Any) -> np.ndarray:
    return np.array([message.x, message.y, message.z])


def _bits(pins: Any) -> int:
    return sum(pin.state << pin.pin for pin in pins)


connect = RosLink
