"""One training with its evaluations, as it goes to a worker. Studies and searches are made of these."""

import contextlib
import io
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from coarm.runs.folder import Metrics, Run
from coarm.studies.definition import Kind
from coarm.studies.folder import files_of
from coarm.studies.outcome import Outcome
from coarm.tasks.pick.play import Rates
from coarm.workflows.eval import eval
from coarm.workflows.eval_pick import eval_pick
from coarm.workflows.result import Result, to_json
from coarm.workflows.train_gym import train_gym
from coarm.workflows.train_pick import train_pick
from coarm.workflows.train_reach import train_reach
from coarm.workflows.train_task import train_task

TRAIN: dict[str, Callable[..., Result]] = {
    "reach": train_reach,
    "pick": train_pick,
    "gym": train_gym,
    "task": lambda task, **options: train_task(task, **options),
}


@dataclass(frozen=True)
class Experiment:
    train: Kind
    settings: dict[str, Any]  # as `--config` reads them
    options: dict[str, Any] = field(default_factory=dict)  # the arm, the cell, and the caller's own code
    evaluations: dict[str, dict[str, Any]] = field(default_factory=dict)
    keeps_checkpoint: bool = False  # its replay is most of a run's size, and only a later pick reads it

    def __call__(
        self, seed: int, start: dict[str, bytes], watch: Callable[[Metrics], None] | None = None
    ) -> tuple[dict[str, bytes], Outcome]:
        """From the files of the run to start from, if any, to those of the new run and its numbers."""
        outcome, said = Outcome(), io.StringIO()

        with (
            tempfile.TemporaryDirectory() as name,
            contextlib.redirect_stderr(said),
            contextlib.redirect_stdout(said),
        ):
            config, run, earlier = (Path(name, part) for part in ("config.toml", "run", "start"))
            config.write_text(tomlkit.dumps(self.settings), encoding="utf-8")
            for file, content in start.items():
                (earlier / file).parent.mkdir(parents=True, exist_ok=True)
                (earlier / file).write_bytes(content)
            options = self.options | ({"from_": earlier} if start else {})
            trained = TRAIN[self.train](config=config, seed=seed, out=run, brief=True, watch=watch, **options)
            outcome.add("", _plain(trained))
            for key, wanted in self.evaluations.items():
                outcome.add(key, _plain(self._evaluate(run, wanted, seed)))
            if not self.keeps_checkpoint:
                (run / "checkpoint.safetensors").unlink()
            return files_of(run), outcome

    def _evaluate(self, run: Path, wanted: dict[str, Any], seed: int) -> Result:
        wanted = {"seed": seed} | wanted
        if self.train == "pick":
            return eval_pick(Run.open(run), baselines=False, **wanted)
        return eval(run, **wanted)


def _plain(result: Result) -> Any:
    counted = {"counted_success_rate": result.counted_success_rate} if isinstance(result, Rates) else {}
    return json.loads(to_json(result)) | counted
