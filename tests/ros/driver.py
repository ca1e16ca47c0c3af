"""A stand-in for UR's ROS 2 driver over the emulator's arm, with the emulator's pendant for faults.

Usage: driver.py CELL PENDANT_HOST NAMESPACE LOG [no-status] [no-pose] [no-description]
"""

import gc
import random
import select
import socket
import sys
import time

import numpy as np
import rclpy
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray, String
from ur_dashboard_msgs.msg import RobotMode, SafetyMode
from ur_msgs.msg import IOStates
from ur_msgs.srv import SetIO

from coarm.arm.models import JOINT_NAMES
from coarm.cell.loading import load_cell
from coarm.robots.emulator.controller import Controller
from coarm.robots.emulator.grippers import VacuumPins
from coarm.robots.emulator.pendant import PENDANT_PORT, Pendant
from coarm.robots.state import Program
from coarm.robots.stream.priority import real_time_priority
from coarm.robots.world import World

NAMES = [f"left_{name}_joint" for name in JOINT_NAMES]
STATUS = "io_and_status_controller"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Driver:
    def __init__(self, cell, namespace, log, omissions):
        period = 0.008 if cell.arm.model in ("ur3", "ur5", "ur10") else 0.002
        self.controller = Controller(World(cell, delay=0.01, lag=0.04), period)
        self.pendant, self.pins = Pendant(self.controller), VacuumPins(self.controller)
        self.log, self.omissions = log, omissions
        self.command, self.published, self.publishers = None, {}, {}
        self.noise, self.order = np.random.default_rng(0), random.Random(0)
        self.node = rclpy.create_node("driver", namespace=namespace, start_parameter_services=False)
        self.node.create_subscription(
            Float64MultiArray, "forward_position_controller/commands", self.take, 10
        )
        self.node.create_service(SetIO, f"{STATUS}/set_io", self.set_io)
        self.controller.start_program()
        joints = (
            f'<joint name="{name}"><origin xyz="{" ".join(map(str, origin[:3, 3]))}"/></joint>'
            for name, origin in zip(NAMES, cell.kinematics.origins, strict=True)
        )
        if "no-description" not in omissions:
            self.on_change("robot_description", String(data=f"<robot>{''.join(joints)}</robot>"))

    def take(self, message):
        self.command = np.array(message.data)
        print(self.controller.time, *message.data, sep=",", file=self.log)

    def set_io(self, request, response):
        if request.fun == 1:
            bit = 1 << request.pin
            self.controller.outputs = self.controller.outputs & ~bit | bit * bool(request.state)
        return response

    def publish(self, topic, message, quality=1):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(type(message), topic, quality)
        self.publishers[topic].publish(message)

    def on_change(self, topic, message):
        if self.published.get(topic) != message.data:
            self.published[topic] = message.data
            self.publish(topic, message, LATCHED)

    def cycle(self, slow_topics_too):
        controller = self.controller
        playing = controller.program == Program.PLAYING
        if controller.program == Program.STOPPED:
            self.command = None  # the driver deactivates its controller, which forgets its target
        controller.servo(self.command if playing else None)  # after a pause, the old target is still there
        controller.cycle()
        self.pins.cycle()
        if self.pendant.frozen:
            return
        if "no-status" not in self.omissions:
            self.on_change(f"{STATUS}/safety_mode", SafetyMode(data=int(controller.safety)))
            self.on_change(f"{STATUS}/robot_mode", RobotMode(data=controller.mode))
            self.on_change(
                f"{STATUS}/robot_program_running", Bool(data=controller.program != Program.STOPPED)
            )
        self.publish_joints()
        if slow_topics_too:
            self.publish_the_rest(playing)

    def publish_joints(self):
        angles = self.controller.world.joints + self.noise.normal(0, 3e-5, 6)
        pairs = [*zip(NAMES, angles.tolist(), strict=True), ("finger_joint", 0.5)]
        names, positions = zip(*self.order.sample(pairs, len(pairs)), strict=True)
        message = JointState(name=names, position=positions)
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(
            round(self.controller.time * 1e9), 10**9
        )
        self.publish("joint_states", message)

    def publish_the_rest(self, playing):
        controller, pose, wrench = self.controller, PoseStamped(), WrenchStamped()
        scaling = Float64(data=100.0 * controller.slider * playing)
        self.publish("speed_scaling_state_broadcaster/speed_scaling", scaling)
        self.publish(f"{STATUS}/io_states", IOStates(data=controller.inputs | controller.outputs << 32))
        at, force = pose.pose.position, wrench.wrench.force
        at.x, at.y, at.z = controller.world.data.site("tcp").xpos.tolist()
        force.x, force.y, force.z = controller.world.force.tolist()
        self.publish("force_torque_sensor_broadcaster/ft_data", wrench)
        if "no-pose" not in self.omissions:
            self.publish("tcp_pose_broadcaster/pose", pose)


def main(cell, host, namespace, log, *omissions):
    rclpy.init()
    with open(log, "w", buffering=1) as file, socket.create_server((host, PENDANT_PORT)) as pendant:  # noqa: PTH123
        print("t,c1,c2,c3,c4,c5,c6", file=file)
        driver = Driver(load_cell(cell), namespace, file, omissions)
        executor = SingleThreadedExecutor()
        executor.add_node(driver.node)
        gc.freeze()
        period, due, cycles = driver.controller.period, time.monotonic(), 0
        while driver.controller.time < 3600:
            due = max(due + period, time.monotonic() + period / 2)
            while (left := due - time.monotonic()) > 0:
                executor.spin_once(timeout_sec=left)
            driver.cycle(slow_topics_too=cycles % round(0.016 / period) == 0)
            cycles += 1
            if select.select([pendant], [], [], 0)[0]:
                with pendant.accept()[0] as link, link.makefile() as lines:
                    link.sendall(driver.pendant.answer(lines.readline()).encode())


if __name__ == "__main__":
    with real_time_priority():
        main(*sys.argv[1:])
