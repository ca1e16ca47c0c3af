"""A trace: one CSV row for each servo step."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from coarm.arm.arrays import Array

COLUMNS = ("episode", "t", *(f"{kind}{joint}" for kind in "qc" for joint in range(1, 7)), "gx", "gy", "gz")
HEADER = f"{','.join(COLUMNS)}\n".encode()

# Commands keep enough digits for their jerk to be worked out at 500 Hz.
_ROW = ",".join(["%d", "%.4f", *["%.7f"] * 6, *["%.12f"] * 6, *["%.6f"] * 3]) + "\n"


class Trace(NamedTuple):
    """One episode, or a part of one."""

    episode: int
    times: Float[Array, "steps"]
    measured: Float[Array, "steps 6"]
    commanded: Float[Array, "steps 6"]
    goal: Float[Array, "*steps 3"]


def trace_rows(trace: Trace) -> bytes:
    steps = len(trace.times)
    goals = np.broadcast_to(trace.goal, (steps, 3))
    rows = np.column_stack([np.full(steps, trace.episode), *trace[1:4], goals])
    return (_ROW * steps % tuple(rows.ravel().tolist())).encode()
