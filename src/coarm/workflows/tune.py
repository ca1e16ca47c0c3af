"""`coarm tune`."""

import functools
import hashlib
import math
import time
from pathlib import Path
from typing import Any, Literal

import tomlkit

from coarm.documents import read_toml, validated
from coarm.errors import InputError, import_extra, require_range, require_seed
from coarm.files import write_whole
from coarm.progress import say
from coarm.studies.code import OwnCode
from coarm.studies.folder import held_folder
from coarm.studies.search import Search, changed, ends, usual_space
from coarm.studies.trials import Trials
from coarm.studies.workers import started_workers, worker_count
from coarm.tables import csv_text
from coarm.training.reach_presets import Setting
from coarm.training.settings import SET_BY_THE_COMMAND, merged
from coarm.workflows.recipes import checked_settings, experiment_of, reward_weights
from coarm.workflows.study import Code
from coarm.workflows.tuned import Tuned
from coarm.workflows.winner import MOST_SEEDS, SCORES, confirmed_scores, find_winner, train_trial


def tune(
    file: Path | None = None,
    /,
    *,
    arm: str | None = None,
    cell: Path | None = None,
    algo: Literal["apg", "sac", "ddpg"] | None = None,
    preset: str | None = None,
    setting: Setting | None = None,
    config: Path | None = None,
    target: float | None = None,
    minutes: float = 10.0,
    trials: int | None = None,
    seeds: int = 3,
    out: Path | None = None,
    code: Code = None,
    workers: int | None = None,
    seed: int = 0,
) -> Tuned:
    """Search for settings and reward weights that meet a target. Started again, it goes on.

    Args:
        file: What to train and which settings to search. Without it, reach and the usual ones.
        arm: Use this arm's default cell.
        cell: Your cell file.
        algo: As for `coarm train`.
        preset: Start from this preset.
        setting: And from this one of its settings.
        config: Start from these settings.
        target: The success rate that every fresh seed must have: 0.99 by default. For gym, a mean return.
        minutes: Search for this long at most, then confirm the best so far. A trial gets a fifth at most.
        trials: Or after this many, those of earlier starts included.
        seeds: How many fresh seeds confirm a winner.
        out: The search's folder. By default one in studies/ that is named after its settings.
        code: A Python file of yours, which is RUN, with the code that the file names.
        workers: Trials side by side. By default one for each core.
        seed: Chooses the trials.
    """
    began, count = time.monotonic(), worker_count(workers)
    require_seed(seed)
    require_range("--minutes", minutes, 0.01, 100_000)
    require_range("--seeds", seeds, 1, MOST_SEEDS)
    require_range("--trials", 1 if trials is None else trials, 1, 10_000)
    import_extra("optuna", "tune")
    flags = {"algo": algo, "preset": preset, "setting": setting}
    recipe, source = _recipe(file, config, arm, cell, flags), str(file or config or "options")
    if target is None and recipe.train == "gym":
        raise InputError("give --target, the mean return to reach.")
    target = 0.99 if target is None else target
    require_range("--target", target, *((-1e12, 1e12) if recipe.train == "gym" else (0, 1)))
    # A check is a sample, so it asks for more than the target.
    passing = target if recipe.train == "gym" else (1 + target) / 2
    recipe = recipe.model_copy(update={"settings": recipe.settings | {"until": passing}})
    experiment, mark = experiment_of(recipe, OwnCode(code), Path(file or "tune.toml"), source)

    own_terms = experiment.options.get("rewards", {})
    check = functools.partial(checked_settings, recipe.train, own_terms=own_terms, source=source)
    first = check(recipe.settings)
    space = recipe.search or usual_space(
        first.model_dump(), reward_weights(first, own_terms), bool(recipe.code.learner)
    )
    if not space:
        raise InputError(f"{source}: with a learner of your own, say in [search] what to search.")
    for name, values in space.items():
        for value in ends(values):
            check(changed(recipe.settings, {name: value}), source=f"{source}: search")

    mark = hashlib.sha256(f"{mark} {space} {seed}".encode()).hexdigest()[:8]
    folder = Path(out or f"studies/tune-{mark}")
    with held_folder(folder, "tune") as scratch, started_workers(count, scratch) as pool:
        search = Trials(
            journal=(folder / "trials.jsonl").absolute(),
            name=mark,
            stop=(scratch / "stop").absolute(),
            space=space,
            train=functools.partial(train_trial, experiment),
            score=SCORES[recipe.train][0],
            passing=passing,
            steps=math.inf if space.keys() & {"steps", "attempts"} else _length(first),
            longest=minutes * 12,
            seed=seed,
        )
        say(f"Searching {', '.join(space)}: for up to {minutes:g} minutes, in {folder}.")
        confirm = functools.partial(confirmed_scores, experiment, pool, folder, seed, seeds)
        try:
            winner, scores, tried = find_winner(
                search, pool, confirm, target, began + 60 * minutes, trials or math.inf
            )
        except KeyboardInterrupt:
            raise KeyboardInterrupt("stopped. The same command goes on from the finished trials.") from None

        best = check(changed(recipe.settings, winner.user_attrs["chosen"]))
        kept = best.model_dump(mode="json", exclude_none=True, exclude=SET_BY_THE_COMMAND)
        write_whole(folder / "settings.toml", tomlkit.dumps(kept))
        write_whole(folder / "trials.csv", csv_text([_row(trial) for trial in tried]))
    return Tuned.of(recipe, folder, winner, scores, tried, target, time.monotonic() - began)


def _recipe(
    file: Path | None, config: Path | None, arm: str | None, cell: Path | None, flags: dict
) -> Search:
    stated = read_toml(Path(file)) if file else {}
    # A run's own settings.toml will do as a start.
    earlier = read_toml(Path(config)) if config else {}
    settings = {name: value for name, value in earlier.items() if name not in SET_BY_THE_COMMAND}
    settings |= {name: value for name, value in flags.items() if value is not None}
    place = {"arm": arm, "cell": cell and str(Path(cell).absolute())}
    given = {name: value for name, value in place.items() if value is not None} | {"settings": settings}
    validated(Search, stated, file or "options")
    return validated(Search, merged(stated, given), file or "options")


def _length(settings: Any) -> int:
    return getattr(settings, "steps", None) or settings.attempts


def _row(trial: Any) -> dict[str, Any]:
    notes = trial.user_attrs
    row = {"trial": trial.number, "state": trial.state.name.lower()}
    row |= {name: notes.get(name) for name in ("score", "steps")}
    return (
        row
        | {"seconds": trial.duration and round(trial.duration.total_seconds(), 1)}
        | notes.get("chosen", {})
    )
