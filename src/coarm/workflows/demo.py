"""`coarm demo`."""

from pathlib import Path

from coarm.cell.loading import DEFAULT_ARM
from coarm.workflows.train_reach import TrainedReach, train_reach


def demo(*, arm: str = DEFAULT_ARM, seed: int = 0, out: Path | None = None) -> TrainedReach:
    """Train an arm to reach, measure it in MuJoCo, and write the report.

    Args:
        arm: ur3, ur5, ur10, ur3e, ur5e, ur10e, ur16e, ur20 or ur30.
        seed: The same seed repeats a run exactly on the same machine.
        out: The run folder to make. Without it, a new one in runs/.
    """
    return train_reach(arm=arm, seed=seed, out=out)
