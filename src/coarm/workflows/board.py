"""`coarm board`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from coarm.errors import require_range, unknown_name
from coarm.files import write_whole
from coarm.vision.boards import Board
from coarm.vision.dictionaries import dictionary_name
from coarm.vision.printing import PAPERS, board_artwork, marker_artwork, print_page
from coarm.workflows.outputs import new_path
from coarm.workflows.result import Result


@dataclass(frozen=True)
class Printout(Result):
    out: Path
    width: float
    height: float
    flags: str

    def __str__(self) -> str:
        return (
            f"Wrote {self.out}: {self.width * 1000:g} by {self.height * 1000:g} mm. Print it at 100%, "
            f"measure the 100 mm line, and keep the white margin.\n{self.flags}"
        )


def board(
    kind: Literal["chessboard", "charuco", "marker"] = "chessboard",
    /,
    *,
    board: str = "9x6",
    square: float = 0.025,
    marker_size: float | None = None,
    id: int = 582,
    dictionary: str | None = None,
    paper: str = "a4",
    out: Path | None = None,
) -> Printout:
    """Draw a calibration board or a marker on a page, at true size.

    Args:
        kind: What to draw.
        board: A chessboard's inner corners, or a ChArUco board's squares.
        square: The side of a square, in metres.
        marker_size: The side of a marker. Left out: 0.05, or on a ChArUco board 0.7 of a square.
        id: Which marker.
        dictionary: Left out: ARUCO_ORIGINAL for a marker, and 5X5_1000 for a ChArUco board.
        paper: a4, letter, a3, a2 or a1.
        out: A new PDF, SVG or PNG file. Left out, a PDF named after the kind.
    """
    if paper.lower() not in PAPERS:
        raise unknown_name("paper", paper, PAPERS)
    if kind == "marker":
        size = 0.05 if marker_size is None else marker_size
        require_range("--marker-size, in metres,", size, 0.005, 1)
        artwork, name = (
            marker_artwork(dictionary_name(dictionary or "ARUCO_ORIGINAL"), id, size),
            f"marker-{id}",
        )
    else:
        size = round(0.7 * square, 6) if marker_size is None else marker_size
        artwork = board_artwork(Board.parse(board, square, size if kind == "charuco" else None, dictionary))
        name = kind
    out = new_path(out, f"{name}.pdf", suffixes=(".pdf", ".svg", ".png"))
    write_whole(out, print_page(artwork, paper.lower(), out.suffix[1:].lower()))
    return Printout(out, round(artwork.width, 6), round(artwork.height, 6), artwork.caption)
