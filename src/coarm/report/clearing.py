"""The report of clearing a pick area: what the camera saw before each pick, and how the pick went."""

from collections.abc import Sequence
from pathlib import Path

from coarm.control.picking import Picked
from coarm.report.page import Part, new_figure, plain, write_page

_ACROSS = 5


def write_clearing_report(
    path: Path, robot: str, summary: str, picks: Sequence[Picked], attempts: int
) -> None:
    """`picks` are the last of the attempts."""
    rows, first = -(-len(picks) // _ACROSS), attempts - len(picks) + 1
    figure, table = new_figure(height=2.0 * rows), []
    for number, (view, pick, outcome) in enumerate(picks, start=first):
        axes = figure.add_subplot(rows, _ACROSS, number - first + 1, xticks=[], yticks=[])
        axes.imshow(view.colours, origin="lower")
        axes.plot(
            *view.cells[pick.index][::-1], "o", markerfacecolor="none", markeredgecolor="white", markersize=9
        )
        axes.set_title(plain(f"{number}: {outcome}"), size=8)
        table.append((number, *(f"{metres:.3f}" for metres in pick.position), f"{pick.score:.2f}", outcome))
    parts = [
        Part(
            "Each pick",
            "The pick area from above, with x to the right and y up. The ring is the pick.",
            figure,
        ),
        Part(
            "Where", "In the base frame, in metres.", table=[("Pick", "x", "y", "z", "Q", "Outcome"), *table]
        ),
    ]
    write_page(path, f"Picking on {robot}", summary, parts)
