"""Finding the table in a depth picture, and checking a camera pose against it."""

import numpy as np

from coarm.errors import InputError
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Area
from coarm.vision.poses import format_point, frame_along, transform

MAX_TILT_DEG = 2.0
MAX_OFFSET = 0.01
_ON_PLANE = 0.005
_SAMPLE = 3000
# A camera body has x forward and z up; its optical frame has z forward and y down.
_BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def find_table(frame: Frame) -> np.ndarray:
    """`table_from_camera`: z is up from the table, and x runs to the picture's right."""
    points = frame.points(_SAMPLE)
    plane = fit_plane(points, up=np.array([0, 0, -1.0]), within_deg=65)
    if plane is None:
        raise InputError("no table can be found in the depth picture. Give the camera's pose with --pose.")
    centre, normal = plane
    return np.linalg.inv(frame_along(normal, (1, 0, 0), centre))


def area_in_view(frame: Frame, base_from_camera: np.ndarray, cell: float = 0.002, table: float = 0.0) -> Area:
    """The area that holds what the frame shows on and above the table, less stray readings."""
    points = transform(base_from_camera, frame.points(10 * _SAMPLE))
    ceiling = max(0.8 * (base_from_camera[2, 3] - table), 0.05) + table
    near = points[(points[:, 2] > table - 2 * MAX_OFFSET) & (points[:, 2] < ceiling)]
    low, high = np.percentile((near if len(near) else points)[:, :2], [0.2, 99.8], axis=0)
    (x0, y0), (x1, y1) = (np.floor(low / cell) * cell).tolist(), (np.floor(high / cell + 2) * cell).tolist()
    return Area((x0, y0, table), (x1, y1, float(ceiling)), cell)


def check_view(frame: Frame, base_from_camera: np.ndarray, area: Area | None) -> float:
    """The table's height. Refuses a pose under which it is tilted, or not where `area` says it is."""
    seen = frame.points(10 * _SAMPLE)
    if not len(seen):
        raise InputError("the depth picture has no readings.")
    fault, height = _fault(seen, base_from_camera, area)
    if fault is None:
        return height
    readings = np.isfinite(frame.require_depth()).sum()
    advice = _likely_mistake(seen, base_from_camera, area)
    raise InputError(f"with this camera pose and {readings:,} depth readings, {fault} {advice}")


def fit_plane(points: np.ndarray, up: np.ndarray, within_deg: float) -> tuple[np.ndarray, np.ndarray] | None:
    """A point on, and the normal of, the largest plane that faces `up` and has little beneath it."""
    if len(points) < 30:
        return None
    corners = points[np.random.default_rng(0).integers(len(points), size=(3, 400))]
    normals = np.cross(corners[1] - corners[0], corners[2] - corners[0])
    normals *= (np.sign(normals @ up) / (np.linalg.norm(normals, axis=1) + 1e-12))[:, None]
    above = normals @ points.T - (normals * corners[0]).sum(axis=1, keepdims=True)
    # The lid of a large box can show more points than the table does, but the table lies beneath it.
    support = (np.abs(above) < _ON_PLANE).mean(axis=1)
    score = support - ((above < -3 * _ON_PLANE) & (above > -0.3)).mean(axis=1)
    usable = (normals @ up > np.cos(np.radians(within_deg))) & (support > 0.08)
    if not usable.any():
        return None
    distance = above[np.argmax(np.where(usable, score, -np.inf))]
    for _ in range(4):
        on_plane = points[np.abs(distance) < _ON_PLANE].astype(float)
        centre = on_plane.mean(axis=0)
        normal = np.linalg.eigh(np.cov(on_plane.T))[1][:, 0]
        distance = (points - centre) @ normal
    return centre, normal * np.sign(normal @ up)


def _fault(seen: np.ndarray, base_from_camera: np.ndarray, area: Area | None) -> tuple[str | None, float]:
    """What is wrong, if anything, and the height at which the table comes out."""
    points = transform(base_from_camera, seen)
    if area is not None:
        if not area.contains(points).any():
            low, high = np.percentile(points, [2, 98], axis=0)
            return (
                f"no point falls in the workspace, which runs {area} in the base frame. "
                f"The points fell from {format_point(low)} to {format_point(high)}."
            ), np.nan
        points = points[((points[:, :2] >= area.min[:2]) & (points[:, :2] < area.max[:2])).all(axis=1)]
    plane = fit_plane(points[:: 1 + len(points) // _SAMPLE], up=np.array([0, 0, 1.0]), within_deg=30)
    if plane is None or plane[0][2] > base_from_camera[2, 3]:
        return (
            "no level surface shows below the camera: the table is hidden, or comes out steeply tilted.",
            np.nan,
        )
    height, tilt_deg = float(plane[0][2]), np.degrees(np.arccos(min(plane[1][2], 1)))
    offset = 0 if area is None else height - area.min[2]
    if tilt_deg <= MAX_TILT_DEG and abs(offset) <= MAX_OFFSET:
        return None, height
    where = (
        f" and {abs(offset) * 1000:.0f} mm {'above' if offset > 0 else 'below'} its stated height"
        if area
        else ""
    )
    limits = f"{MAX_TILT_DEG:g} degrees and {MAX_OFFSET * 1000:g} mm"
    return f"the table comes out tilted by {tilt_deg:.1f} degrees{where} (the limits are {limits}).", height


def _likely_mistake(seen: np.ndarray, pose: np.ndarray, area: Area | None) -> str:
    mistakes = [
        (np.linalg.inv(pose), "The inverse of the pose would fit: give camera-to-base, not base-to-camera."),
        (
            pose @ _BODY_FROM_OPTICAL,
            "It would fit as the camera body's pose: give that of the optical frame (z forward, y down).",
        ),
        (
            np.diag([-1, -1, 1, 1]) @ pose,
            "It would fit in ROS's base_link: turn it half a turn about z, into the controller's base frame.",
        ),
    ]
    fitting = [advice for meant, advice in mistakes if _fault(seen, meant, area)[0] is None]
    if area is not None and not area.contains(transform(pose, seen)).any():
        fitting += [
            advice for meant, advice in mistakes if area.contains(transform(meant, seen)).mean() > 0.05
        ]
    otherwise = (
        "The inverse of the pose would not fit either. Check the table's height and the depth unit; "
        "if the camera has moved, run `coarm calibrate hand-eye` or `coarm calibrate table` again."
    )
    return next(iter(fitting), otherwise)
