"""How a cell differs from the one that a policy was trained in."""

import numpy as np

from coarm.cell.cell import Cell
from coarm.cell.reachability import describe
from coarm.cell.sections import Box

_SECTIONS = ("arm", "tool", "table", "limits", "joints", "workspace")


def changes(trained: Cell, present: Cell) -> list[str]:
    """Only what bears on motion. A calibration counts by its content, since a run keeps its own copy."""
    found = []
    for section in _SECTIONS:
        before, now = (
            getattr(cell, section).model_dump(exclude={"calibration"}) for cell in (trained, present)
        )
        found += [
            f"{section}.{key} was {before[key]}, and is {now[key]}" for key in now if now[key] != before[key]
        ]
    if trained.arm.model == present.arm.model and not np.allclose(
        trained.kinematics.origins, present.kinematics.origins, rtol=0, atol=1e-9
    ):
        found.append("arm.calibration differs")
    old, new = trained.obstacles, present.obstacles
    found += [f"obstacles[{index}], {_span(box)}, is new" for index, box in enumerate(new) if box not in old]
    return found + [f"the obstacle {_span(box)} is gone" for box in old if box not in new]


def _span(box: Box) -> str:
    return f"from {describe(np.array(box.min))} to {describe(np.array(box.max))}"
