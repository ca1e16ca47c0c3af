"""`coarm init`."""

from dataclasses import dataclass
from pathlib import Path

from coarm.cell.loading import DEFAULT_ARM, default_cell
from coarm.cell.writing import template
from coarm.files import require_new, write_whole
from coarm.workflows.result import Result


@dataclass(frozen=True)
class NewCell(Result):
    cell: Path
    arm: str

    def __str__(self) -> str:
        return f"Wrote {self.cell}. Set your tool and table in it, then: coarm train reach --cell {self.cell}"


def init(*, arm: str = DEFAULT_ARM, out: Path = Path("cell.toml")) -> NewCell:
    """Write a commented cell file with an arm's defaults.

    Args:
        arm: ur3, ur5, ur10, ur3e, ur5e, ur10e, ur16e, ur20 or ur30.
        out: The file to write. It must not exist yet.
    """
    cell, out = default_cell(arm), Path(out)
    require_new(out)
    write_whole(out, template(cell))
    return NewCell(out, cell.arm.model)
