"""What a sim-and-real run does on the side: simulation before it, and fine-tuning to compare with."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from coarm.errors import CoarmError
from coarm.progress import say
from coarm.runs.folder import Metrics, Run
from coarm.tasks.pick.bench_cell import BenchCell
from coarm.tasks.pick.play import Exam
from coarm.tasks.pick.scenes import SceneSettings
from coarm.training.pick_settings import PickSettings
from coarm.training.picking import agent_driver, schedule_of
from coarm.training.real_journal import Journal
from coarm.training.real_session import RealSession
from coarm.training.real_start import read_start
from coarm.training.real_team import new_agent, real_team
from coarm.training.session import train

_JOIN_CHECK = 40  # greedy attempts


def simulate_first(run: Run, settings: PickSettings, scenes: SceneSettings) -> Run:
    """One agent trains in the folder `simulation`: to the end, or until its success there is `join_at`."""
    real, folder = settings.real, run.path / "simulation"
    assert real is not None
    stated = settings.model_dump(include={"seed", "preset", "objects", "suction", "learner"})
    stated |= {"attempts": real.simulated_attempts} if real.simulated_attempts else {}
    if real.join_at is not None:
        # The small networks pass from useless to good within a few dozen attempts.
        stated |= {"until": real.join_at, "check_every": 1, "check_growth": 0.4}
    own = PickSettings.model_validate(stated)
    if not (folder / "run.json").exists():
        shutil.rmtree(folder, ignore_errors=True)  # of a run that was killed as it began
        Run.create(folder, "pick", own, run.cells())
    progress = train(agent_driver(own, scenes, 0, _JOIN_CHECK), Run.open(folder), schedule_of(own))
    reached = progress.metrics[-1].get("counted_success_rate")
    at = "" if reached is None else f", at {reached:.0%} success"
    say(f"Joining the real cell after {progress.rounds:,} simulated attempts{at}.")
    return Run.open(folder)


def tune_alone(
    run: Run, settings: PickSettings, scenes: SceneSettings, truth: SceneSettings, size: float, attempts: int
) -> Metrics:
    """What `--agents 1` makes of the same start and the same gap, on the stand-in without its arm."""
    assert settings.real is not None
    stated = settings.model_dump(exclude={"consensus": True, "until": True, "real": {"fit", "learner"}})
    stated |= {
        "attempts": attempts,
        "consensus": {"agents": 1},
        "real": stated["real"] | {"address": "bench"},
    }
    own = PickSettings.model_validate(stated)
    start = read_start(run, own, scenes.cup.radius)
    agent = new_agent(start, own, scenes, truth.zone)
    with (
        tempfile.TemporaryDirectory() as name,
        real_team(agent, start, own, scenes, None, Journal(Path(name))) as team,
    ):
        session = RealSession(team, Run(Path(name), "pick", 0), own, Exam(truth, own.seed, "check"))
        try:
            session.train(BenchCell(truth, scenes.cup, size, np.random.default_rng([own.seed, 10, 0])))
        except CoarmError as stop:
            say(f"Fine-tuning alone has stopped: {stop}")
        session.check()
    return session.metrics
