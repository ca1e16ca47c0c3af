"""Checking a study's recipe before anything runs, and making its experiment."""

import functools
import hashlib
import inspect
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pydantic

from coarm.cell.cell import Cell
from coarm.cell.loading import choose_cell, load_cell
from coarm.cell.reachability import require_clear_home
from coarm.documents import validated
from coarm.errors import InputError
from coarm.studies.code import OwnCode
from coarm.studies.definition import Kind, Recipe
from coarm.tasks.protocol import weighted
from coarm.tasks.reach.rewards import REWARDS
from coarm.tasks.route.rewards import REWARDS as ROUTE_REWARDS
from coarm.training.pick_settings import PickSettings
from coarm.training.reach_presets import PresetSettings
from coarm.training.route_settings import RouteSettings
from coarm.training.settings import SET_BY_THE_COMMAND, GymSettings, ReachSettings, RunSettings, TaskSettings
from coarm.workflows.eval import eval
from coarm.workflows.eval_pick import eval_pick
from coarm.workflows.experiment import TRAIN, Experiment
from coarm.workflows.train_gym import trusted

_SHAPES: dict[str, type[RunSettings]] = {"pick": PickSettings, "gym": GymSettings, "task": TaskSettings}
_NOT_FROM_A_FILE = ("run", "trace", "report", "goals", "like", "env", "baselines")


def checked_settings(train: Kind, settings: dict[str, Any], own_terms: Mapping[str, Any], source: str) -> Any:
    reach = RouteSettings if settings.keys() & {"anywhere", "moving"} else ReachSettings
    shape = _SHAPES.get(train, PresetSettings if "preset" in settings else reach)
    if fixed := settings.keys() & SET_BY_THE_COMMAND:
        raise InputError(f"{source}: {min(fixed)} is set by the command. Leave it out.")
    checked = validated(shape, settings, source)
    try:
        reward_weights(checked, own_terms)
        if isinstance(checked, GymSettings):
            trusted(checked.env, None)
        if isinstance(checked, PickSettings) and checked.real and not checked.real.is_stand_in:
            raise InputError('real.address is an arm, and no file starts one. Use "stand-in" or "bench".')
        if (team := checked.consensus).agents > 1:
            team.agreement_rate(team.build_graph())
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    return checked


def reward_weights(settings: RunSettings, own_terms: Mapping[str, Any]) -> dict[str, float]:
    if not isinstance(settings, PresetSettings | ReachSettings):
        return {}
    usual = ROUTE_REWARDS if isinstance(settings, RouteSettings) else REWARDS
    known = settings.terms if isinstance(settings, PresetSettings) else usual
    return {name: term.weight for name, term in weighted(known, settings.rewards, own_terms).items()}


def experiment_of(recipe: Recipe, code: OwnCode, file: Path, source: str) -> tuple[Experiment, str]:
    """Also a mark that changes with whatever could change the result."""
    named = recipe.code.model_dump(exclude_defaults=True)
    try:
        options = {
            role: {term: code[term] for term in name} if role == "rewards" else code[name]
            for role, name in named.items()
        }
        place = {"arm": recipe.arm, "cell": _cell(recipe.cell, file)}
        place = {name: value for name, value in place.items() if value is not None}
        _require_usable(recipe, [*options, *place])
        choose_cell(**place)  # type: ignore[arg-type]
        evaluations = {name: _evaluation(recipe.train, name, it, file) for name, it in recipe.eval.items()}
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    settings = checked_settings(
        recipe.train, recipe.settings, options.get("rewards", {}), f"{source}: settings"
    )
    if type(settings) is ReachSettings:  # among obstacles, the task would else depend on which keys are set
        options["near_home"] = True
    all_of_it = [version("coarm"), recipe.train, settings, place, evaluations, code.mark(named, options)]
    mark = hashlib.sha256(pydantic.TypeAdapter(Any).dump_json(all_of_it)).hexdigest()
    return Experiment(recipe.train, recipe.settings, options | place, evaluations), mark


def _require_usable(recipe: Recipe, given: list[str]) -> None:
    if (recipe.train == "task") != ("task" in given):
        raise InputError('train = "task" and code.task go together.')
    takes = (
        ["learner", "from_"] if recipe.train == "task" else inspect.signature(TRAIN[recipe.train]).parameters
    )
    for name in [*given, *["from_"] * bool(recipe.start)]:
        if name not in (*takes, "mixer", "task"):
            raise InputError(f"train {recipe.train} takes no {'start' if name == 'from_' else name}.")
    if recipe.train == "task" and recipe.eval:
        raise InputError("a task of your own has no evaluation but its checks. Leave out eval.")


def _evaluation(train: Kind, name: str, stated: dict[str, Any], file: Path) -> dict[str, Any]:
    options = {key: value for key, value in stated.items() if key != "cell"}
    checked = validated(_options_of(eval_pick if train == "pick" else eval), options, f"eval.{name}")
    cell = {"cell": _cell(stated["cell"], file)} if "cell" in stated else {}
    return checked.model_dump(exclude_unset=True) | cell


@functools.cache
def _options_of(function: Any) -> type[pydantic.BaseModel]:
    fields: dict[str, Any] = {
        name: (parameter.annotation, parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in _NOT_FROM_A_FILE
    }
    return pydantic.create_model("Options", __config__=pydantic.ConfigDict(extra="forbid"), **fields)


def _cell(stated: Any, file: Path) -> Cell | None:
    if stated is None:
        return None
    if isinstance(stated, str):
        return load_cell(file.parent / stated)
    cell = validated(Cell, stated, "cell", folder=file.parent)
    require_clear_home(cell, "cell")
    return cell
