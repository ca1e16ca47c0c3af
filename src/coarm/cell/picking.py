"""The [pick] section of cell.toml: where objects lie, what they are, and the cup that lifts them."""

from typing import Annotated

from pydantic import Field

from coarm.cell.section import CellPath, Metres, Number, Positive, Section

Side = Annotated[Number, Field(ge=0.2, le=0.8)]


class PickSection(Section):
    centre: tuple[Metres, Metres] | None = Field(
        None, description="x and y of the middle of the pick area. Left out: the middle of the workspace."
    )
    size: tuple[Side, Side] = Field(
        (0.448, 0.448), description="The pick area along x and y. With a tote, its inside."
    )
    tote_height: Annotated[Number, Field(ge=0, le=0.3)] = Field(
        0.0, description="How high the walls of a tote around the pick area stand. 0 is a bare table."
    )
    tallest: Annotated[Number, Field(ge=0.02, le=0.4)] = Field(
        0.2, description="The top of the highest pile, above the table. Anything higher makes the arm wait."
    )
    cup_diameter: Annotated[Number, Field(ge=0.008, le=0.06)] = Field(
        0.024, description="The suction cup, across its rim."
    )
    cup_force: Annotated[Positive, Field(le=500)] = Field(
        15.0, description="What the cup holds straight on, in newtons."
    )
    meshes: Annotated[tuple[CellPath, ...], Field(max_length=32)] = Field(
        (), description="Your own objects, as STL or OBJ files, which join the mixed objects in simulation."
    )
    mesh_unit: Annotated[Positive, Field(le=1)] = Field(
        1.0, description="Metres for each unit in those files: 0.001 for millimetres."
    )
