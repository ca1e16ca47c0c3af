"""Where a camera is, from pairs of the arm's pose and the pose of a marker that the camera sees.

On the wrist, the marker lies still: base_from_tool @ tool_from_camera @ camera_from_marker is constant.
A fixed camera is the same problem with the arm's poses inverted, the marker then lying still on the tool.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from coarm.errors import InputError
from coarm.vision.pose_file import Mount
from coarm.vision.poses import make_pose, rotation_vector

LEAST_POSES = 6
LEAST_TURN_DEG = 5.0
"""Root mean square about the mean orientation, about each of two axes."""
MAX_SCATTER_MM = 15.0
MAX_SCALE_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class HandEyeFit:
    camera: np.ndarray
    """In the base frame if fixed, in the tool's if on the wrist."""
    marker: np.ndarray
    """In the other of those two frames."""
    errors_mm: np.ndarray
    """For each pair, how far from `marker` it puts the marker."""
    errors_deg: np.ndarray
    used: np.ndarray

    @property
    def scatter_mm(self) -> float:
        return float(np.sqrt(np.mean(self.errors_mm[self.used] ** 2)))

    @property
    def scatter_deg(self) -> float:
        return float(np.sqrt(np.mean(self.errors_deg[self.used] ** 2)))


def solve_hand_eye(base_from_tool: np.ndarray, camera_from_marker: np.ndarray, mount: Mount) -> HandEyeFit:
    """From two stacks of (n, 4, 4). Refuses poses that cannot fix the answer, or that disagree."""
    _require_variety(base_from_tool)
    chains = {"wrist": base_from_tool, "fixed": np.linalg.inv(base_from_tool)}
    other = "fixed" if mount == "wrist" else "wrist"
    fit, rival = (_fit_without_strays(chains[name], camera_from_marker) for name in (mount, other))
    if 2 * rival.scatter_mm < fit.scatter_mm and rival.scatter_mm <= MAX_SCATTER_MM:
        raise InputError(
            f"as a {mount} camera these poses scatter by {fit.scatter_mm:.1f} mm, and as a {other} one by "
            f"{rival.scatter_mm:.1f} mm. Use --mount {other}; or, if the camera really is {mount}, one set "
            "of poses is inverted: give the tool in the base, and the marker in the camera."
        )
    if not fit.scatter_mm <= MAX_SCATTER_MM:
        raise InputError(
            f"these poses disagree: the marker scatters by {fit.scatter_mm:.0f} mm, and the limit is "
            f"{MAX_SCATTER_MM:g}. Check the marker's size, that rotations are rotation vectors, "
            "and that the arm stood still for each picture."
        )
    _require_variety(base_from_tool[fit.used])
    _require_true_scale(chains[mount][fit.used], camera_from_marker[fit.used], fit)
    return fit


def _require_variety(base_from_tool: np.ndarray) -> None:
    distinct = len(np.unique(base_from_tool.round(3) + 0.0, axis=0))
    if distinct < LEAST_POSES:
        raise InputError(
            f"{distinct} different poses are too few. Record at least {LEAST_POSES}; 15 are better."
        )
    turns = Rotation.from_matrix(base_from_tool[:, :3, :3])
    spread = np.linalg.svd((turns.mean().inv() * turns).as_rotvec(degrees=True), compute_uv=False)
    first, second, _ = spread / np.sqrt(len(base_from_tool))
    if second < LEAST_TURN_DEG:
        raise InputError(
            f"the tool turns too little: {first:.1f} degrees about one axis and {second:.1f} about a second "
            f"(root mean square), where each needs {LEAST_TURN_DEG:g}. Tilt it 20 degrees or more each way."
        )


def _require_true_scale(arm: np.ndarray, seen: np.ndarray, fit: HandEyeFit) -> None:
    """A wrong marker size stretches every distance. That adds little scatter, yet misplaces the camera."""
    turned = (arm @ fit.camera)[:, :3, :3] @ seen[:, :3, 3:]
    terms = np.concatenate([_shift_terms(arm), -turned], axis=2).reshape(-1, 7)
    answer, squares, _, _ = np.linalg.lstsq(terms, arm[:, :3, 3].ravel())
    doubt = np.sqrt(squares.sum() / (len(terms) - 7) * np.linalg.pinv(terms.T @ terms)[6, 6])
    if abs(answer[6] - 1) > MAX_SCALE_ERROR + 3 * doubt:
        raise InputError(
            f"by the arm's own moves, the marker's distances are {abs(1 / answer[6] - 1):.1%} too "
            f"{'large' if answer[6] < 1 else 'small'}. Measure the print, and check the intrinsics."
        )


def _shift_terms(arm: np.ndarray) -> np.ndarray:
    """(n, 3, 6): how the camera's and the marker's positions enter each pair's equation."""
    return np.concatenate([-arm[:, :3, :3], np.broadcast_to(np.eye(3), (len(arm), 3, 3))], axis=2)


def _fit_without_strays(arm: np.ndarray, seen: np.ndarray) -> HandEyeFit:
    used = np.ones(len(arm), bool)
    camera, marker = _closed_form(arm, seen)
    for _ in range(3):
        camera, marker = _refined(arm[used], seen[used], camera, marker)
        shift, turn = np.linalg.norm(_errors(arm, seen, camera, marker), axis=2)
        fit = HandEyeFit(camera, marker, 1000 * shift, np.degrees(turn), used)
        used = (shift <= max(4 * np.median(shift), 0.002)) & (turn <= max(5 * np.median(turn), np.radians(1)))
    return fit


def _closed_form(arm: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shah's method. It works on rotation matrices, so half turns do not upset it as they do Tsai's."""
    products = np.einsum("nij,nkl->iljk", arm[:, :3, :3], seen[:, :3, :3]).reshape(9, 9)
    rough = np.linalg.svd(products)[2][0].reshape(3, 3)
    left, _, right = np.linalg.svd(rough)
    camera, marker = np.eye(4), np.eye(4)
    camera[:3, :3] = left @ right * np.linalg.det(left @ right)
    turned = arm @ camera @ seen
    marker[:3, :3] = Rotation.from_matrix(turned[:, :3, :3]).mean().as_matrix()
    shifts = np.linalg.lstsq(_shift_terms(arm).reshape(-1, 6), turned[:, :3, 3].ravel())[0]
    camera[:3, 3], marker[:3, 3] = shifts.reshape(2, 3)
    return camera, marker


def _errors(arm: np.ndarray, seen: np.ndarray, camera: np.ndarray, marker: np.ndarray) -> np.ndarray:
    """(2, n, 3): each pair's shift and turn away from `marker`."""
    off = np.linalg.inv(marker) @ arm @ camera @ seen
    return np.array([off[:, :3, 3], rotation_vector(off)])


def _refined(
    arm: np.ndarray, seen: np.ndarray, camera: np.ndarray, marker: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Least squares with shifts and turns each weighed by their own noise, and strays by little."""
    noise = np.median(np.linalg.norm(_errors(arm, seen, camera, marker), axis=2), axis=1) + 1e-6

    def moved(step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return camera @ make_pose(step[:3], step[3:6]), marker @ make_pose(step[6:9], step[9:])

    def residuals(step: np.ndarray) -> np.ndarray:
        return (_errors(arm, seen, *moved(step)) / noise[:, None, None]).ravel()

    return moved(least_squares(residuals, np.zeros(12), loss="cauchy", x_scale=0.01, max_nfev=30).x)
