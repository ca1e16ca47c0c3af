"""PNG pictures with which to check a result by eye."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from coarm.drawing import plain, png
from coarm.vision.boards import Corners
from coarm.vision.hand_eye import HandEyeFit
from coarm.vision.heightmap import Heightmap
from coarm.vision.markers import Marker

UNSEEN = (255, 0, 255)
_GOOD, _BAD = "tab:blue", "tab:red"
_LABEL = {"color": "black", "bbox": {"facecolor": "yellow", "edgecolor": "none", "pad": 1}, "size": 9}


def markers_picture(color: np.ndarray, markers: Sequence[Marker]) -> bytes:
    figure, axes = _photo(color, "Markers. A dot marks the top left corner of each print.")
    for marker in markers:
        axes.fill(*marker.corners.T, fill=False, edgecolor="lime")
        axes.plot(*marker.corners[0], "o", color=_BAD, markersize=4)
        axes.text(
            marker.corners[:, 0].mean(),
            marker.corners[:, 1].min() - 4,
            str(marker.id),
            ha="center",
            va="bottom",
            **_LABEL,
        )
    return png(figure, dpi=110)


def touches_picture(color: np.ndarray, corners: Corners, touch_pixels: np.ndarray, title: str) -> bytes:
    figure, axes = _photo(color, title)
    axes.plot(*corners.pixels.T, ".", color="lime", markersize=2)
    axes.plot(*touch_pixels.T, "o", color=_BAD, markerfacecolor="none", markersize=8)
    for number, pixel in enumerate(touch_pixels, start=1):
        axes.annotate(str(number), pixel, xytext=(7, 7), textcoords="offset points", **_LABEL)
    return png(figure, dpi=110)


def heightmap_picture(heightmap: Heightmap, frame_name: str) -> bytes:
    (x0, y0, _), (rows, columns), cell = heightmap.area.min, heightmap.area.shape, heightmap.area.cell
    layout = {
        "origin": "lower",
        "extent": (x0, x0 + columns * cell, y0, y0 + rows * cell),
        "interpolation": "nearest",
    }
    figure = Figure(figsize=(6 if heightmap.color is None else 11, 5), layout="compressed")
    figure.suptitle(f"From above, in the {frame_name} frame. Magenta is unseen.")
    panels = figure.subplots(1, 1 + (heightmap.color is not None), squeeze=False, sharey=True)[0]
    if heightmap.color is not None:
        panels[0].imshow(np.where(heightmap.seen[..., None], heightmap.color, UNSEEN), **layout)
    colours = matplotlib.colormaps["viridis"].with_extremes(bad="magenta")
    top_mm = max(10, 1000 * np.percentile(np.nan_to_num(heightmap.heights), 99.9))
    heights = panels[-1].imshow(1000 * heightmap.heights, cmap=colours, vmin=0, vmax=top_mm, **layout)
    figure.colorbar(heights, label="mm above the table")
    panels[0].set_ylabel("y, m")
    for panel in panels:
        panel.set_xlabel("x, m")
    return png(figure, dpi=110)


def lens_picture(
    views: dict[str, Corners], errors_px: dict[str, float], bad: Sequence[str], size: tuple[int, int]
) -> bytes:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    spread, bars = figure.subplots(1, 2)
    for name, view in views.items():
        spread.plot(*view.pixels.T, ".", markersize=3, color=_BAD if name in bad else _GOOD)
    spread.set(
        xlim=(0, size[0]),
        ylim=(size[1], 0),
        aspect="equal",
        title="Corners seen. They should fill the picture.",
    )
    _error_bars(
        bars, [*map(plain, errors_px)], list(errors_px.values()), [name in bad for name in errors_px], "px"
    )
    return png(figure, dpi=110)


def hand_eye_picture(fit: HandEyeFit) -> bytes:
    figure = Figure(figsize=(11, 4), layout="constrained")
    figure.suptitle("How far each pose puts the marker from where the others do")
    numbers = range(1, len(fit.used) + 1)
    for axes, errors, unit in zip(
        figure.subplots(1, 2), (fit.errors_mm, fit.errors_deg), ("mm", "degrees"), strict=True
    ):
        _error_bars(axes, numbers, errors, ~fit.used, unit)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.set_xlabel("pose")
    return png(figure, dpi=110)


def _error_bars(axes: Any, names: Any, errors: Any, is_bad: Any, unit: str) -> None:
    # Lines, since each bar of its own would take a millisecond to draw.
    width = np.clip(200 / len(errors), 0.3, 12)
    axes.vlines(names, 0, errors, colors=np.where(is_bad, _BAD, _GOOD), linewidth=width)
    axes.set_ylim(bottom=0)
    axes.set(ylabel=f"error, {unit}", title="Red ones were left out." if any(is_bad) else "All were used.")
    axes.tick_params(axis="x", labelrotation=90, labelsize=8)


def _photo(color: np.ndarray, title: str) -> tuple[Figure, Any]:
    height, width = color.shape[:2]
    figure = Figure(figsize=(10, np.clip(10 * height / width, 3, 14) + 0.5), layout="constrained")
    axes = figure.subplots()
    step = 1 + max(height, width) // 2500
    axes.imshow(color[::step, ::step], extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    axes.set(title=title, xticks=[], yticks=[])
    return figure, axes
