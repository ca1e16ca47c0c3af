"""Which place takes which object."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import InputError, unknown_name
from coarm.tasks.pick.of_cell import zone_of
from coarm.tasks.pick.view import View

# Each colour runs up to this hue, in degrees.
_HUES = (
    ("red", 15),
    ("orange", 42),
    ("yellow", 72),
    ("green", 160),
    ("cyan", 195),
    ("blue", 260),
    ("purple", 300),
    ("pink", 340),
)


def colour_name(rgb: Sequence[float] | np.ndarray) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*np.divide(rgb, 255))
    if value < 0.15 or saturation < 0.2:
        return "black" if value < 0.25 else "grey" if value < 0.75 else "white"
    return next((name for name, end in _HUES if 360 * hue < end), "red")


@dataclass(frozen=True)
class Places:
    points: dict[str, np.ndarray]
    by_colour: dict[str, str]
    otherwise: str | None
    """With none, objects of other colours are left where they are."""

    def for_cell_of(self, view: View, index: int) -> str | None:
        row, column = view.cells[index]
        under_the_cup = view.colours[max(row - 4, 0) : row + 5, max(column - 4, 0) : column + 5]
        return self.by_colour.get(colour_name(np.median(under_the_cup, axis=(0, 1))), self.otherwise)


def places_of(cell: Cell, given: Sequence[float] | None, is_sim: bool) -> Places:
    """`given` is --place. Only in `sim` may a place be made up."""
    stated, zone = dict(cell.robot.places), zone_of(cell)
    sort, otherwise = {str(colour): name for colour, name in cell.pick.sort.items()}, cell.pick.place
    if given is not None:
        if np.shape(given) != (3,) or not np.isfinite(given).all():
            raise InputError("--place takes three numbers: X Y Z.")
        stated["--place"], otherwise = (given[0], given[1], given[2]), "--place"
    elif is_sim and not (stated or sort or otherwise):
        x, y, z = zone.floor
        stated["bin"] = (0.7 * x, y + zone.size[1] / 2 + 0.17, z + 0.15)
    if otherwise is None and not sort:
        if len(stated) != 1:
            raise InputError(
                "say where the objects go: give --place X Y Z, or put one place under [robot.places] in the "
                "cell, or name one of several as pick.place."
            )
        (otherwise,) = stated
    names = dict.fromkeys([*sort.values(), *([otherwise] if otherwise else [])])
    for name in names:
        if name not in stated:
            raise unknown_name(
                "place, in pick.place or pick.sort,", name, stated or ["(none in robot.places)"]
            )
        if (np.abs(np.subtract(stated[name][:2], zone.floor[:2])) < np.array(zone.size) / 2).all():
            raise InputError(
                f"the place {name!r} is inside the pick area, which would never empty. Move it out."
            )
    return Places({name: np.array(stated[name], float) for name in names}, sort, otherwise)
