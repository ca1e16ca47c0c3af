"""The sections of cell.toml that describe the arm and what stands around it."""

from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from coarm.arm.models import JOINT_NAMES, JOINT_RANGE_DEG, MODELS
from coarm.cell.section import CellPath, Metres, Number, Point, Section
from coarm.errors import unknown_name

Degrees = Annotated[Number, Field(ge=-360, le=360)]
Joints = tuple[Degrees, Degrees, Degrees, Degrees, Degrees, Degrees]
Milliseconds = Annotated[Number, Field(ge=0, le=200)]


class ArmSection(Section):
    model: str = Field(description=" ".join(MODELS))
    calibration: CellPath | None = Field(
        None, description="the arm's own file, as ur_calibration writes it", examples=["my_robot.yaml"]
    )
    home_deg: Joints = Field((0, -90, 90, -90, -90, 0), description="reach episodes start near here")

    @field_validator("model")
    @classmethod
    def _known(cls, name: str) -> str:
        if name.strip().lower() not in MODELS:
            raise unknown_name("arm", name, MODELS)
        return name.strip().lower()


class ToolFigures(NamedTuple):
    tcp: tuple[float, float, float]
    radius: float
    tip_radius: float
    tip_length: float
    mass: float


TOOLS = {
    "none": ToolFigures((0, 0, 0), 0.035, 0.012, 0.0, 0.0),
    "epick": ToolFigures((0, 0, 0.146), 0.042, 0.012, 0.045, 0.77),
    "2f-85": ToolFigures((0, 0, 0.174), 0.075, 0.02, 0.03, 0.93),
    "vacuum": ToolFigures((0, 0, 0.12), 0.025, 0.012, 0.05, 0.3),
}


class ToolSection(Section):
    kind: str = Field(
        "none", description=f"{', '.join(TOOLS)}; each brings its own values for the keys below"
    )
    tcp: Point = Field(description="from tool0; the tool's body reaches from the flange to here")
    radius: Number = Field(gt=0, le=0.5, description="of the body")
    tip_radius: Number = Field(gt=0, le=0.5, description="of the narrow part at the end, such as a cup")
    tip_length: Number = Field(ge=0, le=2, description="of that narrow part")
    mass: Number = Field(ge=0, le=35, description="kg, with any load that it always carries")

    @model_validator(mode="before")
    @classmethod
    def _fill_from_kind(cls, stated: Any) -> Any:
        if not isinstance(stated, dict):
            return stated
        kind = str(stated.get("kind", "none")).strip().lower()
        if kind not in TOOLS:
            raise unknown_name("kind", stated["kind"], TOOLS)
        return TOOLS[kind]._asdict() | stated | ({"kind": kind} if "kind" in stated else {})


class TableSection(Section):
    height: Metres = Field(0.0, description="negative for an arm on a pedestal")


class LimitsSection(Section):
    speed: Number = Field(1.0, ge=0.01, description="rad/s, per joint; never above the arm's own")
    acceleration: Number = Field(5.0, ge=0.1, le=40, description="rad/s^2")
    jerk: Number = Field(200.0, ge=1, le=1e5, description="rad/s^3")
    tool_speed: Number = Field(1.0, ge=0.005, le=10, description="m/s")
    clearance: Number = Field(
        0.01, ge=0.001, le=0.5, description="kept from the table, obstacles and the arm itself; more at speed"
    )


class JointsSection(Section):
    min_deg: Joints = Field(
        (-360, -360, -180, -360, -360, -360), description="each joint's range, shoulder pan first"
    )
    max_deg: Joints = Field(JOINT_RANGE_DEG, description="")

    @model_validator(mode="after")
    def _within_the_arms_own(self) -> Self:
        for name, low, high, own in zip(
            JOINT_NAMES, self.min_deg, self.max_deg, JOINT_RANGE_DEG, strict=True
        ):
            if not -own <= low < high <= own:
                raise ValueError(
                    f"{name} goes from {low:g} to {high:g}: min_deg must be below max_deg, both within ±{own}"
                )
        return self


class Box(Section):
    min: Point = Field(description="x, y, z of the lowest corner")
    max: Point = Field(description="and of the highest")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for axis, low, high in zip("xyz", self.min, self.max, strict=True):
            if low > high:
                raise ValueError(f"min is above max in {axis} ({low:g} > {high:g}). Swap them")
        return self


class ServoSection(Section):
    delay_ms: tuple[Milliseconds, Milliseconds] = Field(
        (0, 100), description="the range of delays from command to motion that reach trains for"
    )
    lag_ms: tuple[Milliseconds, Milliseconds] = Field((5, 60), description="and of servo time constants")

    @field_validator("delay_ms", "lag_ms")
    @classmethod
    def _ordered(cls, span: tuple[float, float]) -> tuple[float, float]:
        if span[0] > span[1]:
            raise ValueError("give the lower value first")
        return span
