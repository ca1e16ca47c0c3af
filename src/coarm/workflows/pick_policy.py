"""A stored pick policy, made ready for the cell as it is now."""

from pathlib import Path
from typing import Literal

import jax
import numpy as np

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.learn.pick.fit import CellFit
from coarm.learn.pick.policy import PickPolicy
from coarm.learn.pick.rim_learner import learner_of
from coarm.progress import say
from coarm.runs.folder import Run
from coarm.runs.tensors import fill_tree, load_arrays
from coarm.tasks.pick.of_cell import cup_of
from coarm.training.pick_settings import PickSettings
from coarm.training.real_session import FIT_FILE
from coarm.vision.pose_file import read_pose

Where = Literal["real", "stand-in", "sim"]


def pick_policy(run: Run, cell: Cell | None = None, where: Where = "real") -> PickPolicy:
    """The run's policy. It knows one cup, which another `cell` must have too.

    What it has fitted to a real cell or to a stand-in holds only `where` that was.
    """
    run.require_kind("pick")
    trained = run.cell()
    if cell is not None and cell.pick.cup_diameter != trained.pick.cup_diameter:
        raise InputError(
            f"{run.path}: was trained for a cup of {trained.pick.cup_diameter:g} m, and the cell's "
            f"pick.cup_diameter is {cell.pick.cup_diameter:g}. Train again with --cell."
        )
    settings = run.settings(PickSettings)
    learner = learner_of(settings.learner.model_copy(update={"pretrained": False}), cup_of(trained).radius)
    weights, fit, real = jax.device_put(run.policy(like=learner.network.init(0))), None, settings.real
    if real and real.fit and where == ("stand-in" if real.is_stand_in else "real"):
        fit = fill_tree(CellFit.nominal(0, 0), load_arrays(run.path / FIT_FILE)[0], run.path / FIT_FILE)
        if where == "real" and not (cell and _same_pose(cell.camera.pose, trained.camera.pose)):
            say("This is not the camera.pose that the run learned with, so its fitted shift is left out.")
            fit = fit._replace(shift=np.zeros(2))
    return learner.policy_of(weights, fit)


def _same_pose(first: Path | None, second: Path | None) -> bool:
    return bool(
        first and second and np.allclose(read_pose(first).matrix, read_pose(second).matrix, atol=1e-5)
    )
