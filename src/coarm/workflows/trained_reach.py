"""What training to reach returns, for either kind of policy."""

from dataclasses import dataclass
from typing import Any

from coarm.runs.folder import Progress, Run
from coarm.workflows.eval_reach import ReachEvaluation
from coarm.workflows.training import Trained, Training

EPISODES = 200
DEFAULT_TARGET = 0.95


@dataclass(frozen=True)
class TrainedReach(Trained, ReachEvaluation):
    steps_per_agent: int
    target: float  # the success rate in MuJoCo below which the run counts as a miss

    @property
    def fell_short(self) -> bool:
        return self.success_rate < self.target or self.collisions > 0

    def figures(self) -> str:
        return ReachEvaluation.__str__(self)

    def __str__(self) -> str:
        verdict = (
            f"MISSED the target of {self.target:.0%} with no contact. More --steps may help.\n"
            if self.fell_short
            else ""
        )
        return (
            f"{self.figures()}\n{verdict}"
            f"Trained for {self.steps_per_agent:,} steps an agent; {self.seconds:.1f} s in all.\n"
            f"Run folder: {self.run}\nReport: {self.run / 'report.html'}"
        )


def reach_outcome(training: Training[Any], run: Run, progress: Progress) -> dict[str, Any]:
    """The fields that `TrainedReach` adds to an evaluation."""
    until = training.settings.until
    return training.outcome(run, progress) | {
        "steps_per_agent": int(progress.metrics[-1]["steps"]),
        "target": DEFAULT_TARGET if until is None else until,
    }
