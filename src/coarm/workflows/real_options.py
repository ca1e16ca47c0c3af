"""What `coarm train pick --real` takes from the run that it starts from, and what it refuses."""

from typing import Any

from coarm.cell.cell import Cell
from coarm.errors import InputError
from coarm.runs.folder import Run
from coarm.training.pick_settings import PickSettings
from coarm.training.real_start import FILE
from coarm.workflows.pick_policy import pick_policy
from coarm.workflows.training import Training


def inherited(source: Run | None) -> dict[str, Any]:
    if source is None:
        return {}
    source.require_kind("pick")
    return source.settings(PickSettings).model_dump(
        include={"preset", "objects", "suction", "learner"}, exclude_none=True
    )


def require_consistent(
    training: Training[PickSettings], cell: Cell, address: str | None, source: Run | None, beside: Run | None
) -> None:
    real, learner = training.settings.real, training.settings.learner
    assert real is not None
    if not real.is_stand_in and address is None:
        raise InputError(f"no file starts an arm by itself. To go on with it, give --real {real.address}")
    if beside and (beside.kind != "pick" or not beside.settings(PickSettings).real):
        raise InputError(f"{beside.path}: --beside takes a run that was made with --real.")
    if beside and not (beside.path / "checkpoint.safetensors").exists():
        raise InputError(f"{beside.path}: has made no attempts, so there is nothing to draw beside this run.")
    if source is None:
        return
    if training.resumed and (training.resumed.path / FILE).exists():
        raise InputError("--resume goes on from the run's own start. Leave out --from.")
    if real.join_at is not None and not training.settings.preset:
        raise InputError("give --from or --join-at, not both: with --from, the simulation is done already.")
    trained = pick_policy(source, cell, "sim").settings
    for name in ("network", "width", "reward"):
        if getattr(trained, name) != getattr(learner, name):
            raise InputError(
                f"{source.path}: has the {name} {getattr(trained, name)}, which cannot change now."
            )
