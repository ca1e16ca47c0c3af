"""A study's report, its plots and its CSV files."""

import itertools
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coarm.drawing import png
from coarm.files import write_whole
from coarm.report.curves import draw_curves, panels
from coarm.report.page import Part, plain, write_page
from coarm.studies.definition import CurveMetric, Plot, Study
from coarm.studies.grid import matching
from coarm.studies.outcome import Outcome, read
from coarm.studies.schedule import Job
from coarm.studies.table import HEADINGS, Outcomes, Row
from coarm.tables import csv_text

_MARKUP = re.compile(r"[\\|<>\[\]*_`&]")
_HOW = (
    "Ours is the mean over the seeds, or the best seed where it says so. A claim holds if the whole interval "
    "meets its rule. It does not hold if the whole interval misses it, in runs that were not cut down."
)


def write_study(
    folder: Path, study: Study, summary: str, rows: Sequence[Row], jobs: Sequence[Job], outcomes: Outcomes
) -> None:
    write_whole(folder / "table.csv", csv_text([_flat(row) for row in rows]))
    table = [HEADINGS, *(row.cells() for row in rows)]
    write_whole(folder / "table.md", _markdown(table))
    in_turn = {name: iter(own) for name, own in outcomes.items()}
    runs = [(job, next(in_turn[job.name])) for job in jobs]
    lines = [
        {"runs": job.name, "seed": job.seed, "folder": f"runs/{job.folder.name}"} | (it.values if it else {})
        for job, it in runs
    ]
    write_whole(folder / "runs.csv", csv_text(lines))

    parts = [Part("Claims", _HOW, table=table)]
    default = Plot(
        title="Learning curves",
        of=tuple(f"{name} {name}/*" for name in study.runs)[:12],
        curves=("mean_return",),
    )
    for number, plot in enumerate(study.plots or [default], start=1):
        if figure := _figure(plot, study.metrics, outcomes):
            text = (
                "The median, in a band from the least to the most." if plot.curves else "A dot for each seed."
            )
            parts.append(Part(plot.title, text, figure))
            write_whole(folder / f"plot-{number}.png", png(figure))
    write_page(folder / "report.html", study.title, f"{study.about.strip()}\n\n{summary}".strip(), parts)


def _markdown(table: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        escaped = (_MARKUP.sub(r"\\\g<0>", " ".join(cell.split())) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    return line(table[0]) + "|---" * len(table[0]) + "|\n" + "".join(map(line, table[1:]))


def _flat(row: Row) -> dict[str, object]:
    low, high = row.interval or (None, None)
    figures = {"measured": row.measured, "low": low, "high": high, "median": row.median}
    words = {name: getattr(row, name) for name in ("statistic", "rule", "verdict", "note")}
    return {"claim": row.claim, "published": row.published, **figures, **words}


def _figure(plot: Plot, from_curves: Mapping[str, CurveMetric], outcomes: Outcomes) -> Figure | None:
    groups = [names for patterns in plot.of if (names := matching(patterns, outcomes))]
    if not groups:
        return None
    cells = list(itertools.product(plot.curves or plot.metrics, groups))
    figure, all_axes = panels(len(cells))
    for axes, (column, names) in zip(all_axes, cells, strict=True):
        finished = {name: [each for each in outcomes[name] if each] for name in names}
        if plot.curves:
            _draw_columns(axes, finished, column.split())
        else:
            readings = {
                name: [read(each, column, from_curves) for each in own] for name, own in finished.items()
            }
            _draw_dots(axes, {name: [it for it in own if it] for name, own in readings.items()}, column)
    return figure


def _draw_columns(axes: Axes, finished: Mapping[str, Sequence[Outcome]], columns: Sequence[str]) -> None:
    curves = {
        f"{name}: {column.rpartition('.')[2]}" if columns[1:] else name: [each.curve(column) for each in own]
        for name, own in finished.items()
        for column in columns
    }
    table, _, label = "".join(columns[:1]).rpartition(".")
    first = next((each.tables.get(table) for own in finished.values() for each in own), None)
    draw_curves(axes, curves, next(iter(first[0])) if first else "steps for each agent", label)


def _draw_dots(axes: Axes, readings: Mapping[str, Sequence], metric: str) -> None:
    """An arrow stands for a run that ended before it got there."""
    for place, own in enumerate(readings.values()):
        for reading, offset in zip(own, np.linspace(-0.15, 0.15, len(own)), strict=True):
            axes.plot(reading.value, place + offset, ">" if reading.at_least else "o", color="#17456e", ms=4)
    axes.set_yticks(range(len(readings)), [plain(name) for name in readings], fontsize=8)
    axes.set(xlabel=plain(metric.replace("_", " ")), ylim=(len(readings) - 0.5, -0.5))
    axes.locator_params(axis="x", nbins=4)
    axes.grid(color="#e6ebef")
