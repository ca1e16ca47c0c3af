"""Teach a Universal Robots arm to reach and to pick.

Each command is a function here with the same name and options: `coarm train reach --arm ur5e` is
`coarm.train_reach(arm="ur5e")`. They load on first use, so that importing coarm stays quick.
"""

import importlib
from typing import Any

import gymnasium

from coarm import commands
from coarm.errors import CoarmError, InputError

_FUNCTIONS = {commands.function_name(command): command for command in commands.COMMANDS}
_OTHERS = {
    name: module
    for module, names in {
        "cell.loading": ["default_cell", "load_cell"],
        "consensus.rules": ["Average", "Mixer"],
        "learn.apg": ["APG"],
        "learn.ddpg": ["DDPG"],
        "learn.protocol": ["Learner", "LearnerState"],
        "learn.sac": ["SAC"],
        "robots.cameras": ["open_camera"],
        "runs.folder": ["Run"],
        "tasks.protocol": ["Reward", "Task", "Verdict"],
        "vision.frame": ["Frame"],
        "vision.intrinsics": ["Intrinsics"],
        "workflows.picker": ["Picker"],
        "workflows.train_task": ["train_task"],
    }.items()
    for name in names
}

__all__ = ["CoarmError", "InputError"]

gymnasium.register(
    "coarm/Reach-v0",
    entry_point="coarm.tasks.reach.environment:ReachEnv",
    vector_entry_point="coarm.tasks.reach.environment:ReachVectorEnv",
)
gymnasium.register("coarm/Pick-v0", entry_point="coarm.tasks.pick.environment:PickEnv")


def __getattr__(name: str) -> Any:
    if name in _OTHERS:
        return getattr(importlib.import_module(f"coarm.{_OTHERS[name]}"), name)
    if name in _FUNCTIONS:
        return commands.load(_FUNCTIONS[name])
    raise AttributeError(f"module 'coarm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_FUNCTIONS, *_OTHERS]
