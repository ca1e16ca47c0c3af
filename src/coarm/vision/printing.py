"""Boards and markers on a page, at true size."""

import io
from dataclasses import dataclass, field

import numpy as np

from coarm.errors import InputError
from coarm.vision.boards import Board
from coarm.vision.dictionaries import marker_cells

PAPERS = {
    "a4": (0.297, 0.21),
    "letter": (0.2794, 0.2159),
    "a3": (0.42, 0.297),
    "a2": (0.594, 0.42),
    "a1": (0.841, 0.594),
}
MARGIN = 0.015
"""White on every side, which a detector needs and a printer cannot reach. The caption stands in it."""
INCH = 0.0254
_DOTS_PER_INCH = 254  # A whole 10 dots a millimetre.


@dataclass(frozen=True, eq=False)
class Artwork:
    image: np.ndarray
    width: float
    caption: str
    touch_points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    """(n, 2) metres right of and below the top left of the image."""

    @property
    def height(self) -> float:
        return self.width * self.image.shape[0] / self.image.shape[1]


def board_artwork(board: Board, square_px: int = 280) -> Artwork:
    image = board.draw(square_px)
    flags = f"--board {board.columns}x{board.rows} --square {board.square:g}"
    if board.marker is not None:
        flags += f" --marker-size {board.marker:g} --dictionary {board.dictionary}"
    return Artwork(
        image, image.shape[1] / square_px * board.square, flags, board.touch_points[:, :2] + board.square
    )


def marker_artwork(dictionary: str, marker_id: int, size: float, cell_px: int = 100) -> Artwork:
    image = np.kron(marker_cells(dictionary, marker_id), np.ones((cell_px, cell_px), np.uint8))
    return Artwork(image, size, f"marker {marker_id}   --size {size:g} --dictionary {dictionary}")


def page_size(artwork: Artwork, paper: str) -> tuple[float, float]:
    def turned(name: str) -> tuple[float, float]:
        long, short = PAPERS[name]
        return (long, short) if artwork.width >= artwork.height else (short, long)

    needed = np.array([artwork.width, artwork.height]) + 2 * MARGIN
    fitting = [name for name in PAPERS if (needed <= np.add(turned(name), 1e-6)).all()]
    if paper not in fitting:
        other = f"use --paper {fitting[0]}, or " if fitting else ""
        raise InputError(
            f"with its margin this needs {needed[0] * 1000:.0f} by {needed[1] * 1000:.0f} mm, which is "
            f"more than {paper.capitalize()}: {other}make it smaller (sizes are in metres)."
        )
    return turned(paper)


def print_page(artwork: Artwork, paper: str, file_format: str) -> bytes:
    """A PDF, SVG or PNG of the whole page, with a line to measure the printer's scale by."""
    from matplotlib.figure import Figure

    width, height = page_size(artwork, paper)
    figure = Figure(figsize=(width / INCH, height / INCH), dpi=_DOTS_PER_INCH)
    page = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    left, top = round((width - artwork.width) / 2, 4), round((height - artwork.height) / 2, 4)
    extent = (left, left + artwork.width, top + artwork.height, top)
    page.imshow(
        artwork.image, cmap="gray", vmin=0, vmax=255, extent=extent, interpolation="none", aspect="auto"
    )
    for number, (x, y) in enumerate(artwork.touch_points, start=1):
        is_left = x < artwork.width / 2
        at = left - 0.004 if is_left else left + artwork.width + 0.004
        page.text(
            at,
            top + y,
            f"{number}\u2192" if is_left else f"\u2190{number}",
            size=7,
            va="center",
            ha="right" if is_left else "left",
        )
    page.text(MARGIN, 0.008, artwork.caption, size=7, va="center")
    page.plot([MARGIN, MARGIN + 0.1], [height - 0.008] * 2, "k|-", linewidth=0.5, markeredgewidth=0.5)
    page.text(
        MARGIN + 0.103, height - 0.008, "100 mm, when printed at 100% (actual size)", size=7, va="center"
    )
    page.set(xlim=(0, width), ylim=(height, 0))
    content = io.BytesIO()
    figure.savefig(content, format=file_format)
    return content.getvalue()
