"""An arm's factory calibration, as `ur_calibration` writes it."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from coarm.arm.kinematics import Kinematics, nominal_origins, transform
from coarm.arm.models import MODELS, display_name
from coarm.documents import read_yaml, validated
from coarm.errors import InputError

LINKS = ("shoulder", "upper_arm", "forearm", "wrist_1", "wrist_2", "wrist_3")
# Genuine files move the flange by up to 5 mm and 0.8 degrees.
MAX_SHIFT = 0.02
MAX_TURN_DEG = 3.0


class _Origin(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float


class _Chain(BaseModel):
    shoulder: _Origin
    upper_arm: _Origin
    forearm: _Origin
    wrist_1: _Origin
    wrist_2: _Origin
    wrist_3: _Origin


class _File(BaseModel):
    kinematics: _Chain


def read_calibration(path: Path, model: str) -> np.ndarray:
    """The six joint origins in the file, once they are known to describe this model of arm."""
    chain = validated(_File, read_yaml(path), path).kinematics
    links = [getattr(chain, name) for name in LINKS]
    origins = np.array([transform((at.x, at.y, at.z), at.roll, at.pitch, at.yaw) for at in links])
    require_fit(origins, model, str(path))
    return origins


def require_fit(origins: np.ndarray, model: str, source: str) -> None:
    shift, turn_deg = _misfit(origins, model)
    if _fits(shift, turn_deg):
        return
    others = [name for name in MODELS if _fits(*_misfit(origins, name))]
    fix = (
        f'It fits a {display_name(others[0])}: set arm.model = "{others[0]}", or use your own arm\'s file.'
        if others
        else "It fits no UR model. Read the calibration from the robot again."
    )
    raise InputError(
        f"{source}: this calibration puts the flange up to {shift * 1000:.0f} mm and {turn_deg:.1f} degrees "
        f"from a {display_name(model)}'s, where a genuine one stays within {MAX_SHIFT * 1000:.0f} mm and "
        f"{MAX_TURN_DEG:.0f} degrees. {fix}"
    )


def _fits(shift: float, turn_deg: float) -> bool:
    return shift <= MAX_SHIFT and turn_deg <= MAX_TURN_DEG


def _misfit(origins: np.ndarray, model: str) -> tuple[float, float]:
    """Compares poses, never angles: files write one rotation in several ways."""
    joints = np.random.default_rng(0).uniform(-np.pi, np.pi, (200, 6))
    own, nominal = (
        Kinematics(chain, np.zeros(3)).tool_pose(joints)
        for chain in (origins, nominal_origins(MODELS[model]))
    )
    shift = np.linalg.norm(own[:, :3, 3] - nominal[:, :3, 3], axis=-1).max()
    cosine = ((own[:, :3, :3] * nominal[:, :3, :3]).sum(axis=(1, 2)).min() - 1) / 2
    return float(shift), float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
