"""The [pick] section of cell.toml: where objects lie, what they are, and the cup that lifts them."""

from typing import Annotated, Literal

from pydantic import Field

from coarm.cell.section import CellPath, Metres, Number, Section
from coarm.cell.sections import Joints

Colour = Literal[
    "red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "white", "grey", "black"
]
Side = Annotated[Number, Field(ge=0.2, le=0.8)]


class PickSection(Section):
    centre: tuple[Metres, Metres] | None = Field(
        None, description="x, y of the pick area's middle; else the workspace's", examples=[[-0.5, 0.0]]
    )
    size: tuple[Side, Side] = Field((0.448, 0.448), description="of the pick area; with a tote, its inside")
    tote_height: Number = Field(0.0, ge=0, le=0.3, description="of walls around the area; 0 is a bare table")
    tallest: Number = Field(
        0.2,
        ge=0.02,
        le=0.4,
        description="the top of the highest pile; the arm waits while anything is higher",
    )
    object_size: Number = Field(0.08, ge=0.01, le=0.3, description="the longest side of any object")
    cup_diameter: Number = Field(0.024, ge=0.008, le=0.06, description="across the suction cup's rim")
    cup_force: Number = Field(15.0, ge=1, le=500, description="newtons that the cup holds straight on")
    meshes: tuple[CellPath, ...] = Field(
        (),
        max_length=32,
        description="your own objects for simulation: binary STL or OBJ",
        examples=[["part.stl"]],
    )
    mesh_unit: Number = Field(1.0, gt=0, le=1, description="metres a unit of those files; 0.001 for mm")
    place: str | None = Field(
        None, description="which of robot.places takes the objects, if there are several", examples=["bin"]
    )
    sort: dict[Colour, str] = Field(
        {},
        description="other places, for objects of these colours",
        examples=[{"red": "left", "blue": "right"}],
    )
    look_deg: Joints | None = Field(
        None,
        description="where the arm stands while the camera looks; else home, turned out of the view",
        examples=[[-60, -90, 90, -90, -90, 0]],
    )
    arm_margin: Number = Field(
        0.04,
        ge=0.01,
        le=0.2,
        description="what the camera sees this near the arm, such as a hose, is the arm",
    )
    patience: Number = Field(30.0, ge=1, le=3600, description="seconds to wait for a clear, still scene")
