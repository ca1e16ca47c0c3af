"""`coarm report`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coarm.documents import read_toml
from coarm.errors import InputError, import_extra, require_range
from coarm.files import MEGABYTE, read_text, write_whole
from coarm.report.text import text_table
from coarm.runs.folder import Run
from coarm.runs.out import new_folder, require_unused
from coarm.studies.folder import read_metrics
from coarm.studies.outcome import TRAINING, Outcome
from coarm.tables import csv_text
from coarm.workflows.result import Result

MAX_RUNS = 100

_RESULTS = (
    "success_rate",
    "model_success_rate",
    "mean_return",
    "error_mm.median",
    "collisions",
    "cleared_rate",
)
_COSTS = ("steps_per_agent", "attempts_per_agent", "seconds")
_CURVES = ("success_rate", "median_error", "mean_return", "greedy_success_rate", "training_success_rate")


@dataclass(frozen=True)
class Compared(Result):
    runs: list[dict[str, Any]]  # each one's results, and the settings in which they differ
    folder: Path

    @property
    def table(self) -> list[list[str]]:
        """One column for each run, unless there are many."""
        names = list({name: None for run in self.runs for name in run})
        rows = [names, *([_shown(run.get(name, "")) for name in names] for run in self.runs)]
        return [list(row) for row in zip(*rows, strict=True)] if len(self.runs) <= len(names) else rows

    def __str__(self) -> str:
        return f"{text_table(self.table)}\nReport: {self.folder / 'report.html'}"


def report_runs(runs: list[Path], /, *, out: Path | None = None, tensorboard: bool = False) -> Compared:
    """Compare runs: their results, the settings in which they differ, and their learning curves.

    Args:
        runs: Run folders. One that is still training shows its curve so far.
        out: The folder to make, for report.html, runs.csv and metrics.csv. Without it, a new one in runs/.
        tensorboard: Also write the metrics as TensorBoard's event files, in that folder.
    """
    paths = list(dict.fromkeys(map(Path, [runs] if isinstance(runs, str | Path) else runs)))
    require_range("the number of runs", len(paths), 1, MAX_RUNS)
    require_unused(out)
    writer = import_extra("tensorboardX", "tensorboard").SummaryWriter if tensorboard else None
    outcomes = {str(path): _outcome(Run.open(path)) for path in paths}
    settings = [_flat(read_toml(path / "settings.toml")) | _arm(path) for path in paths]
    keys = {key: None for own in settings for key in own}
    differing = [key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)]
    rows = [
        {"run": name}
        | {key: outcome.values[key] for key in (*_RESULTS, *_COSTS) if key in outcome.values}
        | {key: own[key] for key in differing if key in own}
        for (name, outcome), own in zip(outcomes.items(), settings, strict=True)
    ]

    result = Compared(rows, new_folder(out, "report"))
    write_whole(result.folder / "runs.csv", csv_text(rows))
    checks = [{"run": name} | row for name, outcome in outcomes.items() for row in outcome.tables[TRAINING]]
    write_whole(result.folder / "metrics.csv", csv_text(checks))
    _write_page(result, outcomes)
    for number, (path, outcome) in enumerate(zip(paths, outcomes.values(), strict=True) if writer else ()):
        with writer(str(result.folder / "tensorboard" / f"{number}-{path.resolve().name}")) as events:  # type: ignore[misc]
            for row in outcome.tables[TRAINING]:
                for name in row.keys() - {"steps"}:
                    events.add_scalar(name, row[name], int(row["steps"] or 0))
    return result


def _outcome(run: Run) -> Outcome:
    outcome, file = (
        Outcome(tables={TRAINING: read_metrics(run.path / "metrics.csv")}),
        run.path / "result.json",
    )
    try:
        outcome.add("", json.loads(read_text(file, 50 * MEGABYTE)) if file.exists() else {})
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{file}: is cut short or damaged ({error}).") from error
    return outcome


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _arm(path: Path) -> dict[str, Any]:
    return _flat(read_toml(file), "cell.") if (file := path / "cell.toml").exists() else {}


def _shown(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _write_page(result: Compared, outcomes: dict[str, Outcome]) -> None:
    from coarm.report.curves import draw_curves, panels
    from coarm.report.page import Part, write_page

    if len(short := {Path(name).name: it for name, it in outcomes.items()}) == len(outcomes):
        outcomes = short  # whole paths would fill the legends
    parts = [Part("Results, and the settings that differ", table=result.table)]
    columns = [name for name in _CURVES if any(it.curve(name).size for it in outcomes.values())]
    for along, label in (("steps", "steps for each agent"), ("seconds", "seconds")) if columns else ():
        figure, all_axes = panels(len(columns))
        for axes, column in zip(all_axes, columns, strict=True):
            draw_curves(
                axes, {name: [it.curve(column, along)] for name, it in outcomes.items()}, label, column
            )
        parts.append(Part(f"Learning curves, by {along}", figure=figure))
    write_page(result.folder / "report.html", f"{len(outcomes)} runs compared", "", parts)
