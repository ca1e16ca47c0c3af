"""Every real attempt in a file of its own, with all that was seen. Nothing else in a run is irreplaceable."""

from pathlib import Path

import numpy as np
import pydantic

from coarm.errors import InputError
from coarm.runs.tensors import load_arrays, save_tree
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.real import RealAttempt
from coarm.tasks.pick.view import View
from coarm.vision.heightmap import Area, Heightmap


class _Notes(pydantic.BaseModel):
    area: Area
    cup_radius: float | None
    curved: bool
    wider: float
    shift: tuple[float, float]
    score: float
    index: int
    sealed: bool
    lifted: bool
    greedy: bool


class Journal:
    def __init__(self, run: Path) -> None:
        self._folder = run / "attempts"
        self._folder.mkdir(exist_ok=True)
        names = sorted(file.name for file in self._folder.glob("[0-9]*.safetensors"))
        self._count = len(names)
        for number, name in enumerate(names):
            if name != self._file(number).name:
                raise InputError(f"{self._file(number)}: is missing, although later attempts are there.")

    def __len__(self) -> int:
        return self._count

    def append(self, attempt: RealAttempt) -> None:
        view, pick = attempt.view, attempt.pick
        arrays = {
            "heights": view.heightmap.heights.astype(np.float16),
            "colours": view.colours,
            "cells": view.cells.astype(np.int16),
            "planes": view.planes,
            "position": pick.position,
            "normal": pick.normal,
        }
        stated = vars(view) | vars(pick) | attempt._asdict() | {"area": view.heightmap.area}
        save_tree(self._file(self._count), arrays, _Notes.model_validate(stated).model_dump(mode="json"))
        self._count += 1

    def __getitem__(self, number: int) -> RealAttempt:
        arrays, stated = load_arrays(self._file(number))
        try:
            notes = _Notes.model_validate(stated)
            heightmap = Heightmap(arrays["heights"].astype(np.float32), arrays["colours"], notes.area)
            view = View(
                heightmap,
                arrays["cells"].astype(int),
                arrays["planes"],
                notes.cup_radius,
                notes.curved,
                notes.wider,
            )
            pick = Pick(arrays["position"], arrays["normal"], notes.score, notes.index)
        except (KeyError, pydantic.ValidationError) as error:
            raise InputError(f"{self._file(number)}: is not the record of an attempt.") from error
        return RealAttempt(view, notes.shift, pick, notes.sealed, notes.lifted, notes.greedy)

    def _file(self, number: int) -> Path:
        return self._folder / f"{number + 1:05}.safetensors"
