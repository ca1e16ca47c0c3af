"""From a study's groups to its points: one named recipe for each place in each grid."""

import fnmatch
import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from coarm.documents import validated
from coarm.errors import InputError, unknown_name
from coarm.studies.definition import Group, Recipe, Study
from coarm.training.settings import merged

MAX_RUNS = 10_000


def nested(path: str, value: Any) -> dict[str, Any]:
    """`learner.batch` and 64 as {"learner": {"batch": 64}}."""
    return functools.reduce(lambda inner, key: {key: inner}, reversed(path.split(".")), value)


def points_of(study: Study, seeds: int, source: Path) -> dict[str, Recipe]:
    """Named as in `group/ddpg/0.9`. A point comes after the one that it starts from."""
    count = seeds * sum(math.prod(map(len, group.grid.values())) for group in study.runs.values())
    if count > MAX_RUNS:
        raise InputError(
            f"{source}: its grids and {seeds:,} seeds make {count:,} runs, and the limit is {MAX_RUNS:,}. "
            "Use fewer values or seeds, or search with `coarm tune`."
        )
    points: dict[str, Recipe] = {}
    for group_name, group in study.runs.items():
        for name, stated in _expanded(group_name, group):
            if name in points:
                raise InputError(f"{source}: runs.{group_name}.grid gives {name} twice. Remove one value.")
            recipe = validated(Recipe, stated, f"{source}: {name}")
            if recipe.start is not None and recipe.start not in points:
                error = unknown_name("start", recipe.start, list(points)[:50])
                raise InputError(f"{source}: {name}: {error} It must come earlier in the file.")
            points[name] = recipe
    return points


def matching(patterns: str, names: Iterable[str]) -> list[str]:
    names = list(names)
    found = (name for pattern in patterns.split() for name in names if fnmatch.fnmatchcase(name, pattern))
    return list(dict.fromkeys(found))


def require_known_points(study: Study, names: list[str], source: Path) -> None:
    for index, claim in enumerate(study.claims):
        for name in filter(None, (claim.of, claim.against)):
            if name not in names:
                raise InputError(f"{source}: claims[{index}]: {unknown_name('runs', name, names[:100])}")
    for index, plot in enumerate(study.plots):
        for pattern in " ".join(plot.of).split():
            if not matching(pattern, names):
                raise InputError(f"{source}: plots[{index}]: {unknown_name('runs', pattern, names[:100])}")


def cut_of(name: str, points: dict[str, Recipe]) -> str:
    """What starts from a cut-down run is cut down too."""
    while not points[name].cut and (start := points[name].start):
        name = start
    return points[name].cut


def _expanded(name: str, group: Group) -> Iterator[tuple[str, dict[str, Any]]]:
    axes = [
        list(values.items())
        if isinstance(values, dict)
        else [(_label(value), {"settings": nested(setting, value)}) for value in values]
        for setting, values in group.grid.items()
    ]
    shared = group.model_dump(exclude={"grid", "quick"}, exclude_unset=True)
    for place in itertools.product(*axes):
        labels, changes = [label for label, _ in place], [change for _, change in place]
        yield "/".join([name, *labels]), functools.reduce(merged, changes, shared)


def _label(value: Any) -> str:
    if isinstance(value, list):
        return "x".join(map(_label, value))
    return str(value).lower() if isinstance(value, bool) else str(value).replace(" ", "")
