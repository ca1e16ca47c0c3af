"""The work cell, and the models of the arm that follow from it."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, ModelWrapValidatorHandler, model_validator

from coarm.arm.calibration import read_calibration
from coarm.arm.collision import Collision
from coarm.arm.kinematics import Kinematics, nominal_origins
from coarm.arm.limiter import Limiter
from coarm.arm.models import MODELS, Model, display_name
from coarm.arm.shapes import Capsule, arm_capsules, tool_capsules
from coarm.arm.shaping import Limits, stop_steps
from coarm.arm.spline import DECISION_PERIOD
from coarm.cell.camera import CameraSection
from coarm.cell.picking import PickSection
from coarm.cell.robot import RobotSection
from coarm.cell.section import Section
from coarm.cell.sections import (
    ArmSection,
    Box,
    JointsSection,
    LimitsSection,
    ServoSection,
    TableSection,
    ToolSection,
)
from coarm.documents import validated

MAX_OBSTACLES = 100
MAX_STOP_SECONDS = 3.0


class Cell(Section):
    arm: ArmSection
    tool: ToolSection = Field(default_factory=lambda: ToolSection.model_validate({}))
    table: TableSection = TableSection()
    limits: LimitsSection = LimitsSection()
    joints: JointsSection = JointsSection()
    workspace: Box = Field(description="where reach goals lie; left out, its z counts from table.height")
    obstacles: tuple[Box, ...] = Field(
        (),
        max_length=MAX_OBSTACLES,
        description="one for each box; also a camera stand, or where a person stands",
        examples=[{"min": [-0.8, -0.05, 0.0], "max": [-0.6, 0.05, 0.2]}],
    )
    servo: ServoSection = ServoSection()
    robot: RobotSection = RobotSection()
    camera: CameraSection = CameraSection()
    pick: PickSection = PickSection()

    @model_validator(mode="wrap")
    @classmethod
    def _fill_workspace(cls, stated: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """The default box depends on the arm, and stands on the table."""
        if not isinstance(stated, dict) or not isinstance(workspace := stated.get("workspace", {}), dict):
            return validate(stated)
        try:
            arm = ArmSection.model_validate(stated.get("arm"))
            table = TableSection.model_validate(stated.get("table", {}))
        except ValueError:
            return validate(stated)  # the field's own validation reports it
        low, high = (np.array(MODELS[arm.model].workspace) + np.array([0, 0, table.height])).round(6).tolist()
        cell = validate(stated | {"workspace": {"min": low, "max": high} | workspace})
        # What was left to its default follows the arm and the table through `changed`.
        cell.workspace.model_fields_set.intersection_update(workspace)
        return cell

    @model_validator(mode="after")
    def _can_stop(self) -> Self:
        fastest = np.radians(max(self.model.speed_deg))
        if self.limits.speed > fastest + 1e-2:
            raise ValueError(
                f"limits.speed is {self.limits.speed:g} rad/s, and no joint of a {self.arm_name} goes above "
                f"{fastest:.2f}. Lower it (it is not in degrees)"
            )
        if (seconds := stop_steps(self.motion_limits) * DECISION_PERIOD) > MAX_STOP_SECONDS:
            raise ValueError(
                f"limits: the arm would take {seconds:.1f} s to stop, and the most allowed is "
                f"{MAX_STOP_SECONDS:g} s. Lower speed, or raise acceleration and jerk"
            )
        return self

    def changed(self, **sections: Any) -> "Cell":
        """A validated copy with keys replaced, as in `cell.changed(limits={"speed": 0.5})`."""
        stated = self.model_dump(exclude_unset=True)
        if "kind" in sections.get("tool", {}):
            stated.pop("tool", None)  # another kind brings its own figures
        for name, section in sections.items():
            stated[name] = stated.get(name, {}) | section if isinstance(section, dict) else section
        return validated(Cell, stated, "the changed cell")

    @property
    def model(self) -> Model:
        return MODELS[self.arm.model]

    @property
    def arm_name(self) -> str:
        return display_name(self.arm.model)

    @property
    def reach(self) -> float:
        """The upper arm and the forearm together: a measure of the arm's size."""
        return float(np.abs(self.model.lengths[1:3]).sum())

    @property
    def home(self) -> np.ndarray:
        return np.radians(self.arm.home_deg)

    @property
    def unstated(self) -> list[str]:
        """Which of the keys that a real arm needs were left to their defaults."""
        needed = (("tool", "kind"), ("table", "height"))
        return [f"{name}.{key}" for name, key in needed if key not in getattr(self, name).model_fields_set]

    @property
    def capsules(self) -> list[Capsule]:
        tool = self.tool
        return arm_capsules(self.model, self.table.height) + tool_capsules(
            tool.tcp, tool.radius, tool.tip_radius, tool.tip_length
        )

    @property
    def motion_limits(self) -> Limits:
        return Limits(
            lower=np.radians(self.joints.min_deg),
            upper=np.radians(self.joints.max_deg),
            speed=np.minimum(self.limits.speed, np.radians(self.model.speed_deg)),
            acceleration=np.array(self.limits.acceleration),
            jerk=np.array(self.limits.jerk),
            tool_speed=np.array(self.limits.tool_speed),
            clearance=np.array(self.limits.clearance),
        )

    @cached_property
    def kinematics(self) -> Kinematics:
        calibration = self.arm.calibration
        origins = (
            read_calibration(calibration, self.arm.model) if calibration else nominal_origins(self.model)
        )
        return Kinematics(origins, np.array(self.tool.tcp, float))

    @cached_property
    def limiter(self) -> Limiter:
        boxes = [(box.min, box.max) for box in self.obstacles]
        collision = Collision(self.kinematics, self.capsules, self.table.height, boxes)
        return Limiter(self.kinematics, collision, self.motion_limits)
