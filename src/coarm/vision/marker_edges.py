"""A marker's outline to a small fraction of a pixel, from every black-white edge in its pattern.

Distance comes from apparent size: at 40 pixels across and 1 m away, a tenth of a pixel is 2.5 mm. Four
corners cannot give that, not least because bright paper bleeds into black ink and shrinks the square. The
inner edges face both ways, so the bleed can be measured and taken out.
"""

import cv2
import numpy as np

from coarm.vision.intrinsics import Intrinsics

_ALONG_EDGE = (-0.25, 0.0, 0.25)
_ACROSS_EDGE = np.linspace(-1, 1, 13)
_WIDEST_PX = 5.0


def refine_corners(
    grey: np.ndarray, corners: np.ndarray, cells: np.ndarray, lens: Intrinsics
) -> np.ndarray | None:
    """Better corners (4, 2) for the pattern `cells`, or None if its outline is unclear. `grey` is float32."""
    points, to_white = _edges(cells)
    square = _square(len(cells))
    cell_px = np.linalg.norm(corners - np.roll(corners, 1, axis=0), axis=1).min() / len(cells)
    reach = min(0.5, _WIDEST_PX / cell_px)
    profiles = points[:, None] + reach * _ACROSS_EDGE[:, None] * to_white[:, None]
    # An edge's shift is linear in the eight terms of a small homography, and in the bleed.
    (x, y), (nx, ny), outward = points.T, to_white.T, (points * to_white).sum(axis=1)
    terms = np.column_stack(
        [nx, nx * x, nx * y, ny, ny * x, ny * y, -outward * x, -outward * y, np.ones_like(x)]
    )
    # Some generators make the cells unequal, so only the outline has the stated size.
    on_outline = np.abs(points).max(axis=1) == len(cells) / 2
    rays_from_marker = _homography(square, corners, lens)
    for _ in range(4):
        levels = _sample(grey, profiles, rays_from_marker, lens)
        dark, contrast = levels[:, :1], levels[:, -1:] - levels[:, :1]
        clear = contrast[:, 0] > max(0.4 * np.median(contrast), 1)
        if clear[on_outline].mean() < 0.85:
            return None
        whiteness = (levels - dark)[clear] / contrast[clear]
        shift = reach * np.trapezoid(0.5 - whiteness, _ACROSS_EDGE)
        bleed, outer = _robust_fit(terms[clear], shift)[-1], on_outline[clear]
        c, a, b, f, d, e, g, h = _robust_fit(terms[clear][outer, :-1], shift[outer] - bleed)
        rays_from_marker = rays_from_marker @ np.array([[1 + a, b, c], [d, 1 + e, f], [g, h, 1]])
    refined = lens.project(_homogeneous(square) @ rays_from_marker.T)
    return refined if np.abs(refined - corners).max() < max(cell_px, 3) else None


def resemblance(grey: np.ndarray, corners: np.ndarray, cells: np.ndarray, lens: Intrinsics) -> float:
    """From 0 to 1: how well the picture follows the pattern, with white cells as white as the margin.

    OpenCV reads one value a cell, so a keyboard or a printed symbol can pass for a marker. This reads nine.
    """
    rays_from_marker = _homography(_square(len(cells)), corners, lens)
    white = np.kron(cells[1:-1, 1:-1], np.ones((3, 3))) > 0
    steps = (np.arange(len(cells) - 2)[:, None] + (0.25, 0.5, 0.75)).ravel() + 1 - len(cells) / 2
    levels = _sample(grey, np.stack(np.meshgrid(steps, steps), axis=-1), rays_from_marker, lens)
    points, outwards = _edges(np.zeros_like(cells))
    ink, paper = np.median(
        _sample(grey, np.array([points - outwards / 2, points + outwards / 2]), rays_from_marker, lens),
        axis=1,
    )
    if paper <= ink or levels.std() == 0 or white.std() == 0:
        return float(paper > ink and white.std() == 0)
    whiteness = (np.percentile(levels[white], 75) - ink) / (paper - ink)
    score = float(min(np.corrcoef(levels.ravel(), white.ravel())[0, 1], whiteness))
    # Sixteen bits are weak evidence: the wine glass on a cardboard box is a valid 4x4 code.
    is_doubtful = len(cells) <= 6 and paper < 0.6 * np.percentile(grey[::16, ::16], 95)
    return score**5 if is_doubtful else score


def _square(side: int) -> np.ndarray:
    return np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * side / 2


def _edges(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points on the pattern's edges, in cells from its middle, and the direction from black to white."""
    white = np.pad(cells > 0, 1, constant_values=True).astype(float)
    points, to_white = [], []
    for pattern, order in ((white, [0, 1]), (white.T, [1, 0])):
        step = np.diff(pattern, axis=1)
        rows, columns = np.nonzero(step)
        for along in _ALONG_EDGE:
            points.append(np.column_stack([columns, rows - 0.5 + along])[:, order] - len(cells) / 2)
            to_white.append(np.column_stack([step[rows, columns], np.zeros(len(rows))])[:, order])
    return np.concatenate(points), np.concatenate(to_white)


def _homography(square: np.ndarray, corners: np.ndarray, lens: Intrinsics) -> np.ndarray:
    return cv2.getPerspectiveTransform(
        square.astype(np.float32), lens.rays(corners)[:, :2].astype(np.float32)
    )


def _homogeneous(points: np.ndarray) -> np.ndarray:
    return np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)


def _sample(
    grey: np.ndarray, points: np.ndarray, rays_from_marker: np.ndarray, lens: Intrinsics
) -> np.ndarray:
    pixels = lens.project(_homogeneous(points) @ rays_from_marker.T).astype(np.float32)
    return cv2.remap(grey, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _robust_fit(terms: np.ndarray, values: np.ndarray) -> np.ndarray:
    error = np.abs(values - terms @ np.linalg.lstsq(terms, values)[0])
    keep = error <= 5 * np.median(error)
    return np.linalg.lstsq(terms[keep], values[keep])[0]
