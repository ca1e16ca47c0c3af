"""The [robot] section of cell.toml: how to reach the arm and its gripper, and where to put things."""

from typing import Annotated, Self

from pydantic import Field, Strict, model_validator

from coarm.cell.section import Number, Point, Section

Pin = Annotated[int, Strict(), Field(ge=0, le=17)]
PLACE_NAME = r"^[A-Za-z0-9_-]{1,40}$"
PlaceName = Annotated[str, Field(pattern=PLACE_NAME)]


class GripperSection(Section):
    host: str | None = Field(
        None,
        description="epick, 2f-85: the controller's address, for ros2:// only",
        examples=["192.168.1.10"],
    )
    vacuum: Number = Field(0.75, gt=0, le=1, description="epick: the vacuum to pump to")
    least_vacuum: Number = Field(0.4, gt=0, le=1, description="epick: the vacuum that counts as a grip")
    speed: Number = Field(0.5, ge=0, le=1, description="2f-85: within the fingers' range")
    force: Number = Field(0.2, ge=0, le=1, description="2f-85: likewise")
    valve_pin: Pin | None = Field(
        None, description="vacuum: an output; 0-7 standard, 8-15 configurable, 16-17 tool", examples=[0]
    )
    valve_level: bool = Field(True, description="vacuum: the level that turns it on")
    switch_pin: Pin | None = Field(None, description="vacuum: the input of the vacuum switch", examples=[0])
    switch_level: bool = Field(True, description="vacuum: the level that means a grip")
    blow_off_pin: Pin | None = Field(None, description="vacuum: an output pulsed on release", examples=[1])
    blow_off: Number = Field(0.1, gt=0, le=2, description="vacuum: the length of that pulse")
    dwell: Number = Field(0.1, ge=0, le=5, description="how long a grip must hold before the arm moves on")
    timeout: Number = Field(2.0, gt=0, le=20, description="how long to wait for a grip")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.least_vacuum > self.vacuum:
            raise ValueError("least_vacuum is above vacuum, so no grip would ever count. Lower it")
        if self.valve_pin is not None and self.valve_pin == self.blow_off_pin:
            raise ValueError("valve_pin and blow_off_pin are the same output. Give each its own")
        return self


class RobotSection(Section):
    address: str = Field("sim", description="the default of --robot: sim, ur://HOST or ros2://")
    places: dict[PlaceName, Point] = Field(
        {},
        max_length=100,
        description="where the tool lets go of things, by name",
        examples=[{"bin": [-0.5, 0.4, 0.15]}],
    )
    gripper: GripperSection = GripperSection.model_validate({})
