"""The private part of a policy: how one real cell differs from the simulation."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, Int, UInt8

from coarm.tasks.pick.view import Cells

_BINS = np.array([60, 5, 4])  # of hue, saturation and value
SHADES = int(_BINS.prod())


class CellFit(NamedTuple):
    shift: Float[np.ndarray, "2"]  # as `Eye.shift`
    cup_radius: Float[np.ndarray, ""]
    give: Float[np.ndarray, ""]
    ripple: Float[np.ndarray, ""]  # of the depth on flat faces
    holds: Float[np.ndarray, " shades"]  # for each shade of colour, what is left of the chance of a seal

    @property
    def wider(self) -> float:
        """As `Eye.wider`. A slight ripple is not worth it, since a wide fit suits small faces badly."""
        return min(10 * float(self.ripple), 0.014) * bool(self.ripple > 0.0003)

    @classmethod
    def nominal(cls, cup_radius: float, give: float) -> "CellFit":
        return cls(*(np.array(part, float) for part in ((0, 0), cup_radius, give, 0, np.ones(SHADES))))


def shades_at(colours: UInt8[np.ndarray, "rows columns 3"], cells: Cells) -> Int[np.ndarray, " cells"]:
    """The shade under the cup."""
    under = cv2.medianBlur(np.ascontiguousarray(colours), 5)[tuple(cells.T)]
    hsv = cv2.cvtColor(under[None].astype(np.float32) / 255, cv2.COLOR_RGB2HSV)[0] / (360, 1, 1)
    return np.ravel_multi_index(tuple((hsv * _BINS).astype(int).T), tuple(_BINS), mode="clip")


def likeness(shades: Int[np.ndarray, " some"]) -> Float[np.ndarray, "shades some"]:
    """From 0 to 1. Light and shadow change a colour's value most, and its hue least. Grey has no hue."""
    hue, saturation, value = ((np.indices(tuple(_BINS)).reshape(3, -1).T + 0.5) / _BINS).T
    around = np.minimum(saturation / 0.25, 1) * np.exp(2j * np.pi * hue) / 0.3
    points = np.column_stack([around.real, around.imag, saturation / 0.4, value / 0.6])
    squares = (points**2).sum(axis=1)
    return np.exp(points @ points[shades].T - (squares[:, None] + squares[shades]) / 2)
