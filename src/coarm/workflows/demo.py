"""`coarm demo`."""

from dataclasses import dataclass
from pathlib import Path

from coarm.cell.loading import DEFAULT_ARM
from coarm.workflows.train_pick import TrainedPick, train_pick
from coarm.workflows.train_reach import TrainedReach, train_reach

PICK_ATTEMPTS = 100


@dataclass(frozen=True)
class Demo(TrainedReach):
    pick: TrainedPick | None

    @property
    def fell_short(self) -> bool:
        return super().fell_short or bool(self.pick and self.pick.fell_short)

    def __str__(self) -> str:
        reach = str(TrainedReach(**{name: value for name, value in vars(self).items() if name != "pick"}))
        return f"Reach\n{reach}\n\nPick\n{self.pick}" if self.pick else reach


def demo(*, arm: str = DEFAULT_ARM, pick: bool = True, seed: int = 0, out: Path | None = None) -> Demo:
    """Train an arm to reach and to pick cubes, measure both in MuJoCo, and write their reports.

    Args:
        arm: ur3, ur5, ur10, ur3e, ur5e, ur10e, ur16e, ur20 or ur30.
        pick: Whether it learns to pick too, in the run's folder pick.
        seed: The same seed repeats a run exactly on the same machine.
        out: The run folder to make. Without it, a new one in runs/.
    """
    reach, picking = train_reach(arm=arm, seed=seed, out=out), None
    if pick:
        picking = train_pick(
            arm=arm, objects="cubes", attempts=PICK_ATTEMPTS, seed=seed, out=reach.run / "pick"
        )
    return Demo(**vars(reach), pick=picking)
