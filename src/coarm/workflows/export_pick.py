"""What `coarm export` takes of a pick run."""

import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import CoarmError
from coarm.runs.folder import Run
from coarm.runs.onnx_file import Exportable
from coarm.tasks.pick.of_cell import scenes_of, zone_of
from coarm.tasks.pick.play import Exam
from coarm.tasks.pick.sight import Sight, sight_of
from coarm.tasks.pick.view import CANDIDATES, CELL
from coarm.workflows.pick_policy import pick_policy

_SCENES = 8
_INPUTS = {
    "heights": "metres above the table, NaN where unseen; rows run along y and columns along x",
    "colours": "RGB on the same grid; 128 without colour",
    "cells": "the row and column of each cell to score; repeat some to fill it",
    "planes": "the plane under each cell: height, slope by row, slope by column, rms residual, share seen",
    "top": "the greatest height among the planes",
}
_OUTPUTS = {"chance": "that a pick at each cell lifts its object", "q": "its score: the highest is best"}
_LEAVES_OUT = (
    "THE LIMITER, and all motion. Nor are the heightmap, the choice of cells and their planes, the check "
    "that the tool has room, and the memory of failed picks. It only scores cells."
)
_NO_MASK = " Liu's height mask is left out too."
_NO_FIT = (
    " What it learned on the real robot about the camera's shift and about colours that leak is only in the "
    "metadata, as `fit`."
)


def exportable(run: Run, cell: Cell) -> Exportable:
    policy, exam = pick_policy(run, cell), Exam(scenes_of(cell), seed=0)
    views = (exam.scene(number).view(eye=policy.eye) for number in range(_SCENES))
    cases = [
        sight_of(view, np.resize(np.arange(len(view.cells)), CANDIDATES)) for view in views if len(view.cells)
    ]
    if not cases:
        raise CoarmError("no simulated scene has a cell for this cup, so the export cannot be checked.")
    area = zone_of(cell).area()
    facts = {
        "frame": "base",
        "heightmap": {"min": area.min, "max": area.max, "cell": CELL},
        "least_chance": policy.settings.least_chance,
        "cup_radius": float(policy.eye.cup_radius),
        "leaves_out": _LEAVES_OUT
        + _NO_MASK * policy.settings.height_mask
        + _NO_FIT * (policy.fit is not None),
    }
    if policy.fit is not None:
        facts["fit"] = {name: np.asarray(part).tolist() for name, part in policy.fit._asdict().items()}
    return Exportable(lambda *sight: policy.scores(Sight(*sight)), _INPUTS, _OUTPUTS, cases, facts)
