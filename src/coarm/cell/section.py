"""What every section of cell.toml shares."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict, ValidationInfo

Number = Annotated[float, Strict()]
Metres = Annotated[Number, Field(ge=-10, le=10)]
Point = tuple[Metres, Metres, Metres]


def _beside_the_cell_file(path: Path, info: ValidationInfo) -> Path:
    return (Path((info.context or {}).get("folder", ".")) / path.expanduser()).absolute()


# A run folder keeps its own copy of each such file that its cell names.
CellPath = Annotated[Path, AfterValidator(_beside_the_cell_file)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
