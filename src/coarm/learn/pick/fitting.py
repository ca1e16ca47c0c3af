"""Working out from a few real attempts how the cell differs: its camera, its cup, and which colours leak.

A lift tells one bit, and a network needs hundreds. So each guess on a grid of camera shifts and cups is
weighed by Bayes's rule, with a geometric model: a pick holds if the rim lands on one face and meets it
squarely, and its colour is sound.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, expit, logit, softmax

from coarm.learn.pick.faces import face_fit, room_map
from coarm.learn.pick.fit import SHADES, CellFit, likeness, shades_at
from coarm.tasks.pick.view import CELL, View

_REACH = 12  # cells: the largest shift along each axis
_SIDE = 2 * _REACH + 1
_SHIFTS = CELL * (np.indices((_SIDE, _SIDE)).reshape(2, -1).T[:, ::-1] - _REACH)
# Each guess, with its share of the prior. Cups are in multiples of the stated one.
RADII = {1.0: 0.6, 1.25: 0.1, 1.5: 0.1, 1.75: 0.1, 2.0: 0.1}
_GIVES = {1.0: 0.7, 0.7: 0.15, 0.45: 0.15}
_AT_BEST = {0.96: 0.7, 0.65: 0.3}  # the chance of a pick with nothing against it
_FLUKE = 0.02
_EDGE_BLUR = 0.0012
_REMEMBERED = 300  # attempts
_SOUND = 0.88  # the prior chance that a colour does not leak
_ALIKE_COUNTED = 8  # attempts on one colour
_SENSOR_RIPPLE, _RIPPLE_GAIN = 0.00022, 2.4  # the unevenness of a sound face, and what smoothing takes off


class _Evidence(NamedTuple):
    room: np.ndarray  # where the cup landed, for each shift
    askew: float  # radians between the cup and the whole face
    unevenness: float
    shade: int
    lifted: bool


class CellFitter:
    def __init__(self, cup_radius: float, give: float, radii: dict[float, float] = RADII) -> None:
        self.fit = CellFit.nominal(cup_radius, give)
        self._radii, self._gives = cup_radius * _single(list(radii)), give * _single(list(_GIVES))
        squares = (_SHIFTS**2).sum(axis=1)
        # Most cameras are about right. One that is not may be anywhere.
        shifts = 0.5 * softmax(-squares / (2 * 0.002**2)) + 0.5 * softmax(-squares / (2 * 0.014**2))
        # Flat objects tell little of the give, and a cup of another size need not have the stated one.
        gives = [list(_GIVES.values()) if size == 1 else [1 / len(_GIVES)] * len(_GIVES) for size in radii]
        self._prior = np.einsum("s,r,rg,b->rgbs", shifts, [*radii.values()], gives, [*_AT_BEST.values()])
        self._likelihood = np.zeros_like(self._prior)  # its logarithm
        self._shades = np.full(SHADES, _SOUND)
        self._evidence: deque[_Evidence] = deque(maxlen=_REMEMBERED)
        self._sound: deque[float] = deque(maxlen=_REMEMBERED)  # the trust in each one's colour, by the others

    def add(
        self, view: View, shift: tuple[float, float], index: int, normal: np.ndarray, lifted: bool
    ) -> None:
        """`shift` is the one that the view was made with. Call `refit` after adding."""
        heights, cell = view.heightmap.heights, view.cells[index]
        room = room_map(heights)
        face_normal, unevenness = face_fit(heights, room, cell)
        x, y = cell[::-1] + np.divide(shift, CELL)
        landed = cv2.getRectSubPix(room, (_SIDE, _SIDE), (x, y))[::-1, ::-1].ravel()
        askew = float(np.nan_to_num(np.linalg.norm(normal - face_normal)))
        shade = int(shades_at(view.colours, cell[None])[0])
        self._evidence.append(_Evidence(landed, askew, unevenness, shade, lifted))
        self._sound.append(_SOUND)

    def refit(self, passes: int = 2) -> CellFit:
        """Geometry and colour each explain what the other cannot, so they are fitted in turn."""
        room, askew, unevenness, shades, lifted = map(np.array, zip(*self._evidence, strict=True))
        ripple = _ripple(unevenness)
        radii, alike = self._radii[:, None, None], likeness(shades)
        lands = expit((room.T - radii) / _EDGE_BLUR)
        square = expit((self._gives[:, None] - 2 * radii * askew) / (0.00015 + 0.3 * ripple))
        otherwise = _single(square[:, :, None] * np.array(list(_AT_BEST))[:, None])
        others = alike[shades] - np.eye(len(shades))
        # One object comes up again and again. Its lifts must not outvote the failures of a colour beside it.
        counted = np.minimum(_ALIKE_COUNTED / (alike[shades] ** 4).sum(axis=0), 1)
        for _ in range(passes):
            chance = lands[:, None, None] * (otherwise * _single(self._sound))[:, :, :, None] + _FLUKE
            of_outcome = np.abs(_single(~lifted) - chance)
            self._likelihood = np.log(of_outcome).sum(axis=-1)
            posterior = softmax(np.log(self._prior) + self._likelihood)
            expected = np.einsum("rgbs,rsn,rgbn->n", posterior, lands, otherwise, optimize=True)
            self._sound = deque(_soundness(others * counted, lifted, expected), _REMEMBERED)
        self._shades = _soundness(alike * counted, lifted, expected)
        self.fit = CellFit(
            posterior.sum(axis=(0, 1, 2)) @ _SHIFTS,
            np.array(self._radii[posterior.sum(axis=(1, 2, 3)).argmax()], float),
            np.array(posterior.sum(axis=(0, 2, 3)) @ self._gives),
            np.array(ripple),
            np.minimum(self._shades / 0.8, 1),
        )
        return self.fit

    def information(self, view: View, random: np.random.Generator) -> np.ndarray:
        """For each cell of a view made with the present fit, about how many nats an attempt would tell."""
        # Picks also fail for reasons that the model lacks, so a fit that seems sure is tested a while longer.
        belief = np.interp(len(self._evidence), (25, 50), (1, 0.4))
        odds = softmax(np.log(self._prior) + belief * self._likelihood).sum(axis=(1, 2))
        radius, shift = np.unravel_index(random.choice(odds.size, 64, p=odds.ravel()), odds.shape)
        room = room_map(view.heightmap.heights)
        misses = np.round((_SHIFTS[shift] - self.fit.shift)[:, ::-1] / CELL).astype(int)
        landed = np.clip(view.cells[:, None] - misses, 0, np.array(room.shape) - 1)
        lands = expit((room[landed[..., 0], landed[..., 1]] - self._radii[radius]) / _EDGE_BLUR)
        sound, chance = self._shades[shades_at(view.colours, view.cells)], _FLUKE + 0.9 * lands
        # The doubt about the outcome, less the doubt that would be left if the cell were known.
        left = sound * _entropy(chance).mean(axis=1) + (1 - sound) * _entropy(np.array(_FLUKE))
        return _entropy(sound * chance.mean(axis=1) + (1 - sound) * _FLUKE) - left


def _soundness(alike: np.ndarray, lifted: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The chance that a colour holds a vacuum. A failure counts as far as a lift was expected."""
    expected = np.clip(expected, _FLUKE, 0.88)
    return expit(
        logit(_SOUND) + alike @ np.log(np.where(lifted, expected / _FLUKE, (1 - expected) / (1 - _FLUKE)))
    )


def _ripple(unevenness: np.ndarray) -> float:
    """Of the rougher faces, since only some objects may be glossy."""
    known = unevenness[np.isfinite(unevenness)]
    rough = np.quantile(known, 0.7) if len(known) else 0.0
    return _RIPPLE_GAIN * float(np.sqrt(max(rough**2 - _SENSOR_RIPPLE**2, 0)))


def _single(values: ArrayLike) -> np.ndarray:
    return np.array(values, np.float32)


def _entropy(chance: np.ndarray) -> np.ndarray:
    return entr(chance) + entr(1 - chance)
