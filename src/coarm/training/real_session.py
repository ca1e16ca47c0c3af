"""A sim-and-real run from start or checkpoint to policy.

Unlike other training it never puts off Ctrl-C, which must stop the arm at once. The journal makes that safe.
"""

import time
from collections.abc import Callable

import numpy as np

from coarm.consensus.inbox import PATIENCE
from coarm.progress import say
from coarm.runs.folder import Metrics, Progress, Run
from coarm.runs.tensors import save_tree
from coarm.tasks.pick.play import Exam, Rates, by_score
from coarm.tasks.pick.real import RealCell
from coarm.training.pick_settings import PickSettings
from coarm.training.real_agent import RealAgent
from coarm.training.real_keeper import BLOCK
from coarm.training.sim_and_real import SimAndReal

FIT_FILE = "fit.safetensors"
ZERO_SHOT = 5  # on a real arm, the first attempts show what the starting policy can do
_LATER_CHECKS = 50


class RealSession:
    def __init__(self, team: SimAndReal, run: Run, settings: PickSettings, trials: Exam | None) -> None:
        """`trials` measure a stand-in. Nothing that they show reaches the agents."""
        assert settings.real is not None
        self.team, self._run, self._settings, self._real, self._trials = (
            team,
            run,
            settings,
            settings.real,
            trials,
        )
        snapshot, progress = run.checkpoint(team.snapshot()) or (team.snapshot(), Progress(0, 0.0, []))
        team.restore(snapshot, progress.rounds)
        self.metrics: Metrics = progress.metrics
        self._began, self._save_at = time.monotonic() - progress.seconds, 0.0

    @property
    def made(self) -> int:
        return len(self.team.history)

    @property
    def is_done(self) -> bool:
        until, last = self._settings.until, self.metrics[-1] if self.metrics else {}
        is_sure = self._trials is not None or len(self._greedy_lifts) >= BLOCK
        is_met = until is not None and is_sure and last.get("counted_success_rate", -1) >= until
        return is_met or self.made >= self._settings.attempts

    def train(self, cell: RealCell, watch: Callable[[Metrics], None] | None = None) -> None:
        if self._trials and not self.metrics:
            self.check()
            if watch:
                watch(self.metrics)
        while not self.is_done:
            # A stand-in outruns its partners, so it gives them the time that a real arm would.
            patience = PATIENCE if self._real.is_stand_in else 0.0
            self.team.advance(cell, patience, zero_shot=not self._real.is_stand_in and self.made < ZERO_SHOT)
            lifted, greedy = self.team.history[-1]
            if self._real.address != "bench":
                how = "" if greedy else ", exploring"
                say(f"Attempt {self.made}{how}: {'lifted' if lifted else 'no lift'}.")
            if self.made in self._real.trials_at or self.made % _LATER_CHECKS == 0 or self.is_done:
                self.check()
                if watch:
                    watch(self.metrics)
            if time.monotonic() >= self._save_at:
                self.save()

    def reopened(self, agent: RealAgent) -> "RealSession":
        """As a resume would find it, with a new agent in place of ours."""
        session = RealSession(self.team.with_agent(agent), self._run, self._settings, self._trials)
        session.metrics = self.metrics
        return session

    def check(self) -> None:
        if self.metrics and self.metrics[-1]["steps"] == self.made:
            return
        team, policy = self.team, self.team.policy()
        row = {
            "steps": self.made,
            "seconds": self._seconds(),
            "real_attempts": self.made,
            "training_success_rate": _share([lifted for lifted, _ in team.history[-BLOCK:]]),
            "greedy_success_rate": _share(self._greedy_lifts[-BLOCK:] or team.greedy_lifts),
            "consensus_error": team.consensus_error(),
        }
        rates = Rates(0, row["greedy_success_rate"], 0, 0, 1)
        if self._trials:
            rates = self._trials.take(by_score(policy, policy.eye), self._real.trial_attempts)
            row["real_cleared_rate"] = rates.cleared_rate
            say(f"Trials after {self.made}: {rates.success_rate:.0%}, with {rates.cleared_rate:.0%} cleared.")
        scores = {"real_success_rate": rates.success_rate, "counted_success_rate": rates.counted_success_rate}
        self.metrics = [*self.metrics, row | scores]

    def save(self) -> Progress:
        began, policy = time.monotonic(), self.team.policy()
        progress = Progress(self.made, self._seconds(), self.metrics)
        self._run.save_checkpoint(self.team.snapshot(), progress)
        self._run.save_policy(policy.weights)
        if policy.fit is not None:
            save_tree(self._run.path / FIT_FILE, policy.fit, {})
        self._save_at = time.monotonic() + 20 * (time.monotonic() - began)
        return progress

    @property
    def _greedy_lifts(self) -> list[bool]:
        """Without those of the first policy."""
        first = 0 if self._real.is_stand_in else ZERO_SHOT
        return [lifted for lifted, greedy in self.team.history[first:] if greedy]

    def _seconds(self) -> float:
        return round(time.monotonic() - self._began, 3)


def _share(lifts: list[bool]) -> float:
    return float(np.mean(lifts)) if lifts else 0.0
