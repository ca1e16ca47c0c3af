"""What `coarm tune` may change, and within what ranges."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from coarm.cell.section import Section
from coarm.studies.definition import Recipe
from coarm.studies.grid import nested
from coarm.training.settings import merged

# A search would find that an easier exam gives a better score.
_THE_EXAM = (
    *("tolerance", "tilt_deg", "until", "episodes", "episode_steps", "check_episodes"),
    *("preset", "objects", "env", "anywhere", "moving"),
)


class Span(Section):
    """Of whole numbers, if both ends are written as such."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 with log")
        return self


Space = dict[str, Span | Annotated[list[Any], Field(min_length=1, max_length=1000)]]


class Search(Recipe):
    """A tune file: a study's recipe, and the settings to search in it."""

    search: Space = Field({})

    @model_validator(mode="after")
    def _is_fair(self) -> Self:
        if eased := self.search.keys() & _THE_EXAM:
            raise ValueError(f"search: {min(eased)} is part of the exam. Move it to [settings]")
        if unused := self.model_fields_set & {"start", "eval", "cut", "seconds"}:
            raise ValueError(f"{min(unused)} is for studies. Leave it out")
        return self


def _wide(low: float, high: float) -> Span:
    return Span(low=low, high=high, log=True)


def usual_space(settings: Mapping[str, Any], weights: Mapping[str, float], own_learner: bool) -> Space:
    """For these whole settings, and the weights of their reward's terms."""
    space: Space = {f"rewards.{name}": _wide(it / 4, it * 4) for name, it in weights.items() if it > 0}
    if own_learner:
        return space
    if "algo" not in settings:  # picking
        rate = settings["learner"]["learning_rate"]
        return {"learner.learning_rate": _wide(rate / 10, min(rate * 10, 1)), "learner.batch": [16, 32, 64]}
    if settings.get("anywhere"):  # a route is one decision
        return space | {"learner.learning_rate": _wide(5e-4, 8e-3)}
    if settings["algo"] == "apg":
        return space | {"learner.learning_rate": _wide(1e-3, 3e-2), "learner.horizon": [5, 10, 20]}
    space |= {
        "learner.learning_rate": _wide(3e-4, 1e-2),
        "learner.discount": Span(low=0.85, high=0.99),
        "learner.target_rate": _wide(0.005, 0.2),
        "learner.batch": [64, 128],
        "arms_per_agent": [1, 4, 16],
    }
    if "hindsight" in settings:
        space["hindsight"] = [0, 2, 4]
    if settings["algo"] == "sac":
        return space | {"learner.temperature": _wide(0.01, 1.0)}
    return space | {"learner.noise": _wide(0.1, 2.0), "learner.restraint": _wide(1e-4, 0.1)}


def ends(values: Span | list[Any]) -> list[Any]:
    return [values.low, values.high] if isinstance(values, Span) else values


def suggested(trial: Any, space: Space) -> dict[str, Any]:
    """By Optuna's trial. It chooses among places in a list, since a value may itself be a list."""
    chosen = {}
    for name, values in space.items():
        if not isinstance(values, Span):
            chosen[name] = values[trial.suggest_categorical(name, list(range(len(values))))]
        elif isinstance(values.low, int) and isinstance(values.high, int):
            chosen[name] = trial.suggest_int(name, values.low, values.high, log=values.log)
        else:
            chosen[name] = float(f"{trial.suggest_float(name, values.low, values.high, log=values.log):.4g}")
    return chosen


def changed(settings: dict[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    return functools.reduce(merged, (nested(*each) for each in chosen.items()), settings)
