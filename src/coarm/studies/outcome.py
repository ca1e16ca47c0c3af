"""What a finished run leaves for a study, and the numbers read from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pydantic

from coarm.studies.definition import CurveMetric

Table = list[dict[str, float | None]]

TRAINING = "training"
_COUNTED = ("success_rate", "centre_rate", "collision_rate", "smooth_rate", "steady_rate")


class Outcome(pydantic.BaseModel):
    """Keys are those of `--json`, joined by dots, and an evaluation's come after its name."""

    values: dict[str, float | None] = {}
    tables: dict[str, Table] = {}

    def add(self, key: str, content: Any) -> None:
        if isinstance(content, Mapping):
            for name, inner in content.items():
                self.add(f"{key}.{name}" if key else name, inner)
        elif content is None or isinstance(content, int | float):
            self.values[key] = float(content) if content is not None and np.isfinite(content) else None
        elif isinstance(content, list) and content and all(map(_is_row, content)):
            self.tables[key] = content

    def curve(self, name: str, along: str | None = None) -> np.ndarray:
        """Two rows: the table's first column or `along`, and the column. Empty if there is none."""
        table, _, column = name.rpartition(".")
        rows = self.tables.get(table or TRAINING, [])
        pairs = np.array([(row.get(along or next(iter(row))), row.get(column)) for row in rows], float)
        pairs = pairs.reshape(-1, 2)
        return pairs[np.isfinite(pairs).all(axis=1)].T


class Reading(NamedTuple):
    value: float
    at_least: bool = False  # the run ended before it got there
    trials: int = 0  # for a rate that was counted
    since: float = 0.0  # for a threshold: how long before this check the last one was


def read(outcome: Outcome, metric: str, from_curves: Mapping[str, CurveMetric]) -> Reading | None:
    if metric in from_curves:
        return _from_curve(outcome, from_curves[metric])
    if (value := outcome.values.get(metric)) is None:
        return None
    leaf = metric.rpartition(".")[2]
    counts = (outcome.values.get(metric.removesuffix(leaf) + name) for name in ("episodes", "attempts"))
    return Reading(value, trials=int(next(filter(None, counts), 0)) if leaf in _COUNTED else 0)


def _from_curve(outcome: Outcome, metric: CurveMetric) -> Reading | None:
    along, values = outcome.curve(metric.column, metric.along)
    if not len(values):
        return None
    if metric.reaches is not None or metric.falls_to is not None:
        there = values >= metric.reaches if metric.falls_to is None else values <= metric.falls_to * values[0]
        if not there.any():
            return Reading(along[-1], at_least=True)
        return Reading(along[there.argmax()], since=np.diff(along, prepend=0)[there.argmax()])
    early = along <= (metric.at if metric.mean_until is None else metric.mean_until)
    if not early.any():
        return None
    if metric.mean_until is None:
        return Reading(values[early][-1])
    return Reading(float(np.average(values[early], weights=np.diff(along[early], prepend=0))))


def _is_row(row: Any) -> bool:
    return isinstance(row, dict) and all(
        value is None or isinstance(value, int | float) for value in row.values()
    )
