"""A self-contained HTML page of figures and tables. All text is escaped."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from coarm.drawing import plain as plain
from coarm.drawing import png
from coarm.files import write_whole


class Part(NamedTuple):
    """A heading and its text, with any of a figure, an SVG drawing and a table whose first row heads it."""

    title: str
    text: str = ""
    figure: Figure | None = None
    drawing: str | None = None
    table: Sequence[Sequence[object]] = ()


def new_figure(width: float = 9.0, height: float = 3.2) -> Figure:
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def write_page(path: Path, title: str, summary: str, parts: Sequence[Part]) -> None:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("coarm.report", "."), autoescape=True)
    pictures = [(part, _picture(part)) for part in parts]
    write_whole(path, pages.get_template("page.html").render(title=title, summary=summary, parts=pictures))


def _picture(part: Part) -> str | None:
    if part.drawing is not None:
        return f"data:image/svg+xml;base64,{base64.b64encode(part.drawing.encode()).decode()}"
    if part.figure is not None:
        return f"data:image/png;base64,{base64.b64encode(png(part.figure)).decode()}"
    return None
