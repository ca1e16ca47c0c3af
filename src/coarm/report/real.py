"""The report of a sim-and-real run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from coarm.report.page import Part, new_figure, write_page
from coarm.runs.folder import Metrics

_OURS, _ALONE, _GREY = "#17456e", "#c8641e", "#6b7780"
_ON_A_STAND_IN = (
    "Separate greedy trials on heaps in MuJoCo, with the gap `{}`. The agents learn nothing from them. This "
    "stand-in is not a real robot, nor the thesis's. Cleared is the objects removed, over those that an "
    "oracle removes."
)
_ON_AN_ARM = (
    "The share of the latest 16 greedy attempts that lifted, by the gripper's own detection. Zero-shot is "
    "the first five attempts, so it is rough. To draw fine-tuning alone, make a run with --agents 1 and give "
    "it as --beside."
)


def write_real_report(
    run: Path,
    summary: str,
    metrics: Metrics,
    alone: Metrics | None,
    zero_shot: float | None,
    history: Sequence[tuple[bool, bool]],
    gap: str | None,
) -> None:
    """`history` says of each real attempt whether it lifted, and whether it was greedy."""
    figure = new_figure(height=3.4)
    columns = [name for name in ("real_success_rate", "real_cleared_rate") if name in metrics[0]]
    for axes, column in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns, strict=True):
        for rows, label, colour in ((metrics, "this run", _OURS), (alone, "fine-tuning alone", _ALONE)):
            if rows:
                points = [(row["real_attempts"], row.get(column, np.nan)) for row in rows]
                axes.plot(*np.transpose(points), ".-", color=colour, label=label)
        if zero_shot is not None:
            start = zero_shot if column == columns[0] else metrics[0][column]
            axes.axhline(start, linestyle="--", color=_GREY, label="zero-shot")
        axes.set(xlabel="real attempts", ylabel=column.split("_")[1], ylim=(-0.03, 1.1), xlim=(0, None))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    curve = Part(
        "Real success against real attempts", _ON_A_STAND_IN.format(gap) if gap else _ON_AN_ARM, figure
    )
    write_page(run / "report.html", run.resolve().name, summary, [curve, _attempts(history)])


def _attempts(history: Sequence[tuple[bool, bool]]) -> Part:
    figure = new_figure(height=1.7)
    axes, (lifted, greedy) = figure.subplots(), np.reshape(history, (-1, 2)).astype(bool).T
    for outcome, mark, colour, label in ((lifted, "o", _OURS, "lifted"), (~lifted, "x", _ALONE, "no lift")):
        axes.plot(np.flatnonzero(outcome) + 1, greedy[outcome], mark, color=colour, markersize=4, label=label)
    axes.set(xlabel="real attempt", yticks=(0, 1), yticklabels=("exploring", "greedy"), ylim=(-0.6, 1.6))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return Part(
        "Each attempt", "An exploring attempt goes where its outcome tells most, so many miss.", figure
    )
