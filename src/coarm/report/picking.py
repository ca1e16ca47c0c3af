"""Pictures of Q maps, and the parts of a picking report."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coarm.learn.pick.policy import PickPolicy
from coarm.report.page import Part, new_figure
from coarm.tasks.pick.picks import Pick, ranked_picks
from coarm.tasks.pick.play import Exam
from coarm.tasks.pick.view import View
from coarm.vision.frame import Frame

_SCENES = 3
_NUMBER: dict[str, Any] = {
    "color": "black",
    "size": 8,
    "bbox": {"facecolor": "white", "edgecolor": "none", "pad": 0.8},
}


def pick_parts(table: Sequence[Sequence[str]], policy: PickPolicy, exam: Exam) -> list[Part]:
    figure = new_figure(height=5.6)
    for number, (upper, lower) in enumerate(figure.subplots(2, _SCENES).T):
        view = exam.scene(number).view(most=20_000, eye=policy.eye)
        picks = list(itertools.islice(ranked_picks(view, policy(view), exam.settings.cup), 5))
        upper.imshow(view.colours, origin="lower")
        upper.set(xticks=[], yticks=[])
        _mark(upper, np.reshape([view.cells[pick.index][::-1] for pick in picks], (-1, 2)))
        draw_q_map(lower, view, policy)
    rates = (
        f"Greedy attempts on {exam.settings.objects} objects in MuJoCo, a stand-in for a real cell. "
        "Cleared is the objects removed, over those that the oracle removes from the same scenes. Random "
        "is any point on an object; geometric is a tuned rule for flat, high and central; the oracle sees "
        "the true surfaces and tries each pick in private first."
    )
    return [
        Part("Against the baselines", rates, table=table),
        Part("Q maps", "The first scenes from above with the five best picks, and their Q maps.", figure),
    ]


def frame_picture(
    frame: Frame, pixels: np.ndarray, view: View, picks: Sequence[Pick], policy: PickPolicy
) -> Figure:
    figure = new_figure(12, 4.8)
    photo, above = figure.subplots(1, 2)
    if frame.color is None:
        depth = frame.require_depth()
        photo.imshow(depth, cmap="gray_r", vmax=np.nanpercentile(depth, 98))
    else:
        photo.imshow(frame.color)
    photo.set(title="Picks, best first" if picks else "No picks", xticks=[], yticks=[])
    _mark(photo, pixels)
    draw_q_map(above, view, policy)
    above.set_title("Q over the heightmap. Dark blue is unseen.")
    _mark(above, np.reshape([view.cells[pick.index][::-1] for pick in picks], (-1, 2)))
    return figure


def draw_q_map(axes: Axes, view: View, policy: PickPolicy) -> None:
    heights = view.heightmap.heights
    q = np.full(heights.shape, np.nan)
    q[tuple(view.cells.T)] = policy.judge(view)[1]
    axes.imshow(
        heights, origin="lower", cmap="gray", vmin=-0.05, vmax=max(np.nan_to_num(heights).max(), 0.05)
    )
    shown = axes.imshow(
        q,
        origin="lower",
        cmap="plasma",
        vmin=0,
        vmax=max(np.nan_to_num(q).max(), 1e-6),
        interpolation="nearest",
    )
    axes.set(xticks=[], yticks=[], facecolor="#101830")
    axes.figure.colorbar(shown, ax=axes, shrink=0.7, label="Q")


def _mark(axes: Axes, points: np.ndarray) -> None:
    axes.plot(
        *points.T,
        "o",
        markerfacecolor="none",
        markeredgecolor="lime",
        markersize=9,
        scalex=False,
        scaley=False,
    )
    for rank, point in enumerate(points, start=1):
        axes.annotate(str(rank), point, xytext=(6, 6), textcoords="offset points", **_NUMBER)
