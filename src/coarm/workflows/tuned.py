"""What `coarm tune` found."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coarm.studies.search import Search
from coarm.workflows.result import Result


@dataclass(frozen=True)
class Tuned(Result):
    settings: Path
    changes: dict[str, Any]
    scores: list[float]  # of the winner, on fresh seeds
    target: float
    starting_score: float | None  # at the last check of the settings that the search began with
    trials: int
    pruned: int
    command: str | None  # that trains with the settings; none if that needs code
    seconds: float

    @classmethod
    def of(
        cls,
        recipe: Search,
        folder: Path,
        winner: Any,
        scores: list[float],
        tried: Sequence[Any],
        target: float,
        seconds: float,
    ) -> "Tuned":
        settings = folder / "settings.toml"
        words = ["coarm", "train", recipe.train, "--config", str(settings)]
        words += ["--arm", recipe.arm] if recipe.arm else []
        if recipe.cell:  # a run's folder has it, whole
            words += ["--cell", *map(str, sorted(folder.glob(f"runs/trial-{winner.number}-*/cell.toml"))[:1])]
        return cls(
            settings=settings,
            changes=winner.user_attrs["chosen"],
            scores=scores,
            target=target,
            starting_score=tried[0].user_attrs.get("score"),
            trials=len(tried),
            pruned=sum(trial.state.name == "PRUNED" for trial in tried),
            command=None if recipe.code.model_fields_set else shlex.join(words),
            seconds=round(seconds, 1),
        )

    @property
    def fell_short(self) -> bool:
        return min(self.scores) < self.target

    def __str__(self) -> str:
        verdict = f"{'MISSED' if self.fell_short else 'Met'} the target of {self.target:g}"
        start = (
            "" if self.starting_score is None else f" The starting settings scored {self.starting_score:.3g}."
        )
        lines = [
            f"{verdict}. On fresh seeds: {', '.join(f'{score:.4g}' for score in self.scores)}.{start}",
            f"{self.trials} trials, {self.pruned} of them stopped early as poor; {self.seconds:.0f} s.",
            *(f"  {name} = {value}" for name, value in self.changes.items()),
            f"Train with: {self.command}" if self.command else f"Settings: {self.settings}",
        ]
        return "\n".join(lines)
