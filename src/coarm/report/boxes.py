"""An axis-aligned box, for drawing."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

EDGES = np.array([(a, b) for a, b in itertools.combinations(range(8), 2) if (a ^ b).bit_count() == 1])


def corners_of(low: ArrayLike, high: ArrayLike) -> np.ndarray:
    """The bits of a corner's number say whether it is high in x, y and z."""
    return np.where(list(itertools.product([False, True], repeat=3)), high, low)
