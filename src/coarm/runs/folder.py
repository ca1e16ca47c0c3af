"""The run folder: plain data, each file written whole."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import pydantic
import tomlkit
from jaxtyping import PyTree

from coarm.cell.cell import Cell
from coarm.cell.loading import load_cell
from coarm.cell.writing import save_cell
from coarm.documents import Shape, read_toml, validated
from coarm.errors import InputError
from coarm.files import read_text, write_whole
from coarm.runs.out import new_folder
from coarm.runs.policies import load_policy, save_policy
from coarm.runs.tensors import fill_tree, load_arrays, save_tree
from coarm.tables import csv_text

FORMAT = 1

Metrics = list[dict[str, float]]


class _Manifest(pydantic.BaseModel):
    format: int
    kind: str
    cells: int = pydantic.Field(ge=0, le=10_000)
    # TOML that is cut at the end of a line is still TOML, and a cell would lose its obstacles in silence.
    last_keys: dict[str, list[str]] = {"cell": ["pick", "patience"]}


class Progress(NamedTuple):
    rounds: int
    seconds: float
    metrics: Metrics


@dataclass(frozen=True)
class Run:
    path: Path
    kind: str  # the word after `coarm train`
    cell_count: int
    last_keys: dict[str, list[str]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def create(
        cls, out: str | Path | None, kind: str, settings: pydantic.BaseModel, cells: Sequence[Cell] = ()
    ) -> "Run":
        run = cls(new_folder(out, kind), kind, len(cells))
        write_whole(
            run.path / "settings.toml", tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True))
        )
        for index, cell in enumerate(cells):
            save_cell(cell, run._cell_path(index))
        # Last, so that a folder with this file has all that a resume needs.
        manifest = {"format": FORMAT, "kind": kind, "cells": len(cells), "coarm": version("coarm")}
        files = [run.path / "settings.toml", *map(run._cell_path, range(len(cells)))]
        run.write_json("run.json", manifest | {"last_keys": {f.stem: _last_key(read_toml(f)) for f in files}})
        return run

    @classmethod
    def open(cls, path: str | Path) -> "Run":
        file = Path(path) / "run.json"
        if not file.is_file():
            raise InputError(f"{path}: is not a run folder: it has no run.json. `coarm train` makes one.")
        text = read_text(file)
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file}: is cut short or damaged ({error}).") from error
        if isinstance(content, dict) and isinstance(stored := content.get("format"), int) and stored > FORMAT:
            raise InputError(
                f"{file}: has format {stored}, and this coarm reads up to {FORMAT}. Upgrade coarm."
            )
        manifest = validated(_Manifest, content, file)
        return cls(Path(path), manifest.kind, manifest.cells, manifest.last_keys)

    def require_kind(self, *kinds: str) -> None:
        if self.kind not in kinds:
            raise InputError(f"{self.path}: is a {self.kind} run, and this needs a {' or '.join(kinds)} run.")

    def settings(self, shape: type[Shape]) -> Shape:
        file = self._whole(self.path / "settings.toml")
        return validated(shape, read_toml(file), file)

    def cell(self) -> Cell:
        return load_cell(self._whole(self._cell_path(0)))

    def cells(self) -> list[Cell]:
        """One for all agents, or one for each."""
        return [load_cell(self._whole(self._cell_path(index))) for index in range(self.cell_count)]

    def policy(self, like: PyTree = None) -> PyTree:
        file = self.path / "policy.safetensors"
        if not file.exists():
            raise InputError(
                f"{self.path}: has no policy, since its training did not finish. "
                f"Go on with: coarm train {self.kind} --resume {self.path}"
            )
        return load_policy(file, like)

    def save_policy(self, policy: PyTree) -> None:
        save_policy(self.path / "policy.safetensors", policy)

    def save_checkpoint(self, state: PyTree, progress: Progress) -> None:
        save_tree(self.path / "checkpoint.safetensors", state, progress._asdict())
        if progress.metrics:
            write_whole(self.path / "metrics.csv", csv_text(progress.metrics))

    def checkpoint(self, like: PyTree) -> tuple[PyTree, Progress] | None:
        file = self.path / "checkpoint.safetensors"
        if not file.exists():
            return None
        arrays, notes = load_arrays(file)
        try:
            return fill_tree(like, arrays, file), pydantic.TypeAdapter(Progress).validate_python(notes)
        except pydantic.ValidationError as error:
            raise InputError(f"{file}: is damaged: it does not say how far training came.") from error

    def write_json(self, name: str, content: Any) -> None:
        write_whole(self.path / name, pydantic.TypeAdapter(Any).dump_json(content, indent=2))

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps a second process from training into the same folder."""
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise InputError(f"{self.path}: another coarm is training this run.") from error
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}.") from error
        with lock:
            yield

    def _whole(self, file: Path) -> Path:
        content, keys = read_toml(file), self.last_keys.get(file.stem, [])
        for key in keys:
            if not isinstance(content, dict) or key not in content:
                raise InputError(f"{file}: is cut short: its last key, {'.'.join(keys)}, is gone.")
            content = content[key]
        if not read_text(file).endswith("\n"):
            raise InputError(f"{file}: is cut short, or else its last line needs a line break.")
        return file

    def _cell_path(self, index: int) -> Path:
        return self.path / (f"cell-{index}.toml" if index else "cell.toml")


def _last_key(table: dict[str, Any]) -> list[str]:
    """The way to the last value in a TOML file."""
    for key, value in reversed(table.items()):
        if not isinstance(value, dict):
            return [key]
        if inner := _last_key(value):
            return [key, *inner]
    return []
