"""The controller's other ports: the dashboard, and the primary interface with the calibration."""

import numpy as np

from coarm.arm.kinematics import Kinematics
from coarm.robots.emulator.controller import Controller
from coarm.robots.state import Program, Safety
from coarm.robots.ur.calibration import HEADER, KINEMATICS, KINEMATICS_INFO, ROBOT_STATE

GREETING = "Connected: Universal Robots Dashboard Server\n"


def dashboard_answer(controller: Controller, version: tuple[int, int], request: str) -> str:
    command = request.strip().lower()
    controller.events[f"dashboard: {command[:40]}"] += 1
    match command:
        case "stop":
            controller.stop_program("the dashboard")
            return "Stopped"
        case "pause":
            controller.pause()
            return "Pausing program"
        case "play":
            controller.play()
            return "Starting program"
        case "unlock protective stop":
            if controller.safety == Safety.PROTECTIVE_STOP:
                controller.safety = Safety.NORMAL
            return "Protective stop releasing"
        case "is in remote control" if version >= (5, 6):
            return str(controller.remote).lower()
    facts = {
        "polyscopeversion": "URSoftware {}.{}.0.0 (emulated)".format(*version),
        "get serial number": "20000000000",
        "get robot model": controller.world.cell.arm_name.removesuffix("e"),
        "safetymode": f"Safetymode: {Safety(controller.safety).name}",
        "safetystatus": f"Safetystatus: {Safety(controller.safety).name}",
        "robotmode": f"Robotmode: {'RUNNING' if controller.mode == 7 else 'POWER_OFF'}",
        "running": f"Program running: {str(controller.program == Program.PLAYING).lower()}",
    }
    return facts.get(command, f"could not understand: '{request[:100]}'")


def kinematics_message(kinematics: Kinematics) -> bytes:
    """A robot state with two parts, as a client must skip others to find this one."""
    part = KINEMATICS.pack(*[0] * 6, *denavit_hartenberg(kinematics).ravel(), 0)
    body = (
        HEADER.pack(HEADER.size + 4, 0)
        + bytes(4)
        + HEADER.pack(HEADER.size + len(part), KINEMATICS_INFO)
        + part
    )
    return HEADER.pack(HEADER.size + len(body), ROBOT_STATE) + body


def denavit_hartenberg(kinematics: Kinematics) -> np.ndarray:
    """Rows of theta, a, d and alpha, from the common normals of the joints' axes."""
    frames = kinematics.frames(np.zeros(6))
    origin, x, z = np.zeros(3), np.array([1.0, 0, 0]), np.array([0, 0, 1.0])
    columns = []
    for frame in frames[1:]:
        point, axis = frame[:3, 3], frame[:3, 2]
        normal = np.cross(z, axis)
        if np.linalg.norm(normal) < 1e-7:
            normal = np.cross(z, np.cross(point - origin, z))
        normal *= np.copysign(1 / np.linalg.norm(normal), normal @ x)
        d, a, _ = np.linalg.lstsq(np.array([z, normal, axis]).T, point - origin, rcond=1e-7)[0]
        columns.append((_angle(x, normal, z), a, d, _angle(z, axis, normal)))
        origin, x, z = origin + d * z + a * normal, normal, axis
    columns.append((_angle(x, frames[5, :3, 0], z), 0, (frames[5, :3, 3] - origin) @ z, 0))
    return np.array(columns).T


def _angle(start: np.ndarray, end: np.ndarray, about: np.ndarray) -> float:
    return float(np.arctan2(np.cross(start, end) @ about, start @ end))
