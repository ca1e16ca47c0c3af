"""The arm in motion, as an SVG that animates itself with no script."""

import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array
from coarm.cell.cell import Cell
from coarm.report.boxes import EDGES, corners_of

_WIDTH = 720  # pixels
_AZIMUTH, _ELEVATION = np.radians([-125, 22])
_TOWARDS_VIEWER = np.array(
    [np.cos(_ELEVATION) * np.cos(_AZIMUTH), np.cos(_ELEVATION) * np.sin(_AZIMUTH), np.sin(_ELEVATION)]
)
_RIGHT = np.array([-np.sin(_AZIMUTH), np.cos(_AZIMUTH), 0])
_TO_PAGE = (
    1000 * np.array([_RIGHT, -np.cross(_TOWARDS_VIEWER, _RIGHT)]).T
)  # metres to millimetres on the page
_COLOURS = {"upper_arm": "#c9d1d8", "forearm": "#c9d1d8", "tool": "#46525c", "tool_tip": "#46525c"}


def arm_animation(
    cell: Cell, joints: Float[Array, "frames 6"], goals: Float[Array, "frames 3"], seconds: float
) -> str:
    """Seen without perspective, a capsule is exactly a line with round ends."""
    collision = cell.limiter.collision
    ends = collision.ends(cell.kinematics.frames(joints))
    workspace = corners_of(cell.workspace.min, cell.workspace.max)
    around = np.concatenate([workspace, ends.reshape(-1, 3)])
    margin = 1.5 * cell.model.radii.base
    table = corners_of(around.min(axis=0) - margin, around.max(axis=0) + margin)[[0, 2, 6, 4]]
    table[:, 2] = cell.table.height

    def moving(**tracks: np.ndarray) -> str:
        return "".join(
            f'<animate attributeName="{name}" dur="{seconds:g}s" repeatCount="indefinite" '
            f'calcMode="discrete" values="{";".join(f"{value:.0f}" for value in track)}"/>'
            for name, track in tracks.items()
        )

    def shape(tag: str, style: str, **tracks: np.ndarray) -> str:
        first = " ".join(f'{name}="{track[0]:.0f}"' for name, track in tracks.items())
        return f"<{tag} {first} {style}>{moving(**tracks)}</{tag}>"

    solids = [
        (np.mean([box.min, box.max], axis=0) @ _TOWARDS_VIEWER, _solid_box(corners_of(box.min, box.max)))
        for box in cell.obstacles
    ]
    for index, (name, radius) in enumerate(zip(collision.names, collision.radii, strict=True)):
        (x1, y1), (x2, y2) = (ends[:, index] @ _TO_PAGE).transpose(1, 2, 0)
        strokes = (("#33424f", 2000 * radius), (_COLOURS.get(name, "#7fb2d9"), 1800 * radius))
        lines = (
            shape("line", f'stroke="{colour}" stroke-width="{width:.0f}"', x1=x1, y1=y1, x2=x2, y2=y2)
            for colour, width in strokes
        )
        solids.append((ends[:, index].mean(axis=(0, 1)) @ _TOWARDS_VIEWER, "".join(lines)))

    page = np.concatenate([around, table]) @ _TO_PAGE
    low, size = page.min(axis=0) - 700 * margin, np.ptp(page, axis=0) + 1400 * margin
    thin = size[0] / _WIDTH
    goal_x, goal_y = (goals @ _TO_PAGE).T
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{size[1] / thin:.0f}" '
        f'viewBox="{low[0]:.0f} {low[1]:.0f} {size[0]:.0f} {size[1]:.0f}" stroke-linecap="round">'
        + _polygon(table, 'fill="#ece6dc"')
        + "".join(_polygon(edge, f'stroke="#6ba583" stroke-width="{thin:.1f}"') for edge in workspace[EDGES])
        + "".join(drawn for _, drawn in sorted(solids))
        + shape("circle", f'r="{6 * thin:.0f}" fill="#e0532f"', cx=goal_x, cy=goal_y)
        + "</svg>"
    )


def _solid_box(corners: np.ndarray) -> str:
    """The three faces that the viewer sees: low x, low y and the top."""
    faces = (([0, 1, 3, 2], "#b98d5f"), ([0, 1, 5, 4], "#a57b50"), ([1, 3, 7, 5], "#d2a878"))
    return "".join(_polygon(corners[face], f'fill="{colour}" opacity="0.85"') for face, colour in faces)


def _polygon(points: np.ndarray, style: str) -> str:
    return f'<polygon points="{" ".join(f"{x:.0f},{y:.0f}" for x, y in points @ _TO_PAGE)}" {style}/>'
