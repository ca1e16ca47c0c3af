"""Every command, with the function in `coarm.workflows` that does it. Nothing heavy loads from here."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple


class Command(NamedTuple):
    module: str
    summary: str
    function: str | None = None  # where the command's own name is taken by a package


COMMANDS = {
    "demo": Command("demo", "Train a policy, evaluate it and write its report."),
    "init": Command("init", "Write a commented cell.toml."),
    "train reach": Command("train_reach", "Learn to reach any goal in the workspace."),
    "train pick": Command("train_pick", "Learn to pick by suction from RGB-D frames."),
    "train gym": Command("train_gym", "Train SAC or DDPG on a Gymnasium environment."),
    "eval": Command("eval", "Measure a trained policy in MuJoCo."),
    "view": Command("view", "Show a cell, a policy or a trace in 3D in the browser."),
    "run": Command("run", "Run a trained policy on a robot."),
    "export": Command("export", "Write a policy as one ONNX file."),
    "study": Command("study", "Run a grid of settings and seeds, and judge claims."),
    "tune": Command("tune", "Search for settings and reward weights."),
    "report": Command("report", "Compare runs.", "report_runs"),
    "doctor": Command("doctor", "Check a robot and its cell without moving the arm."),
    "teach": Command("teach", "Write points that you jog the tool to into the cell."),
    "emulate": Command("emulate", "Serve a stand-in UR controller on loopback."),
    "pick": Command("pick", "Rank suction picks in an RGB-D frame."),
    "camera": Command("camera", "Read a camera's intrinsics file."),
    "capture": Command("capture", "Save a frame with its intrinsics and depth unit."),
    "markers": Command("markers", "Find ArUco markers and their poses."),
    "heightmap": Command("heightmap", "Turn an RGB-D frame into heightmaps."),
    "board": Command("board", "Draw a calibration board or a marker at true size."),
    "calibrate camera": Command("calibrate_camera", "Find intrinsics from photos of a board."),
    "calibrate hand-eye": Command("calibrate_hand_eye", "Find where the camera is, from arm poses."),
    "calibrate table": Command("calibrate_table", "Find where the camera is, from a touched board."),
}


def function_name(command: str) -> str:
    return COMMANDS[command].function or command.replace(" ", "_").replace("-", "_")


def load(command: str) -> Callable[..., Any]:
    module = importlib.import_module(f"coarm.workflows.{COMMANDS[command].module}")
    return getattr(module, function_name(command))
