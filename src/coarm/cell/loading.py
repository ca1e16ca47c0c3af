"""From `--arm` or `--cell` to a checked cell."""

from pathlib import Path

from coarm.cell.cell import Cell
from coarm.cell.reachability import require_clear_home
from coarm.documents import read_toml, validated
from coarm.errors import InputError

DEFAULT_ARM = "ur10e"


def default_cell(arm: str = DEFAULT_ARM) -> Cell:
    return validated(Cell, {"arm": {"model": arm}}, "--arm")


def read_cell(path: Path) -> Cell:
    """Even one in which the arm cannot stand at home."""
    return validated(Cell, read_toml(path), path, folder=path.parent)


def load_cell(path: str | Path) -> Cell:
    cell = read_cell(Path(path))
    require_clear_home(cell, str(path))
    return cell


def choose_cell(arm: str | None = None, cell: str | Path | Cell | None = None) -> Cell:
    if cell is None:
        return default_cell(DEFAULT_ARM if arm is None else arm)
    if arm is not None:
        raise InputError("give --arm or --cell, not both: a cell file names its own arm.")
    return cell if isinstance(cell, Cell) else load_cell(cell)
