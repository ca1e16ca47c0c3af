import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from toys import Imitator, Median, Slide

import coarm
from coarm.runs.tensors import load_arrays
from coarm.tables import read_columns
from coarm.training import ray_team
from coarm.training.ray_cluster import connected


@pytest.fixture(scope="module")
def ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", ":".join(sys.path))
        with connected("local") as ray:
            yield ray


def test_a_local_cluster_listens_on_loopback_alone(ray):
    listed = subprocess.run(["ss", "-Hltun"], capture_output=True, text=True, check=True).stdout
    hosts = {line.split()[4].rpartition(":")[0] for line in listed.splitlines()}
    assert hosts
    assert hosts <= {"127.0.0.1", "[::ffff:127.0.0.1]", "[::1]"}


def test_lockstep_gives_the_weights_of_one_process(ray, tmp_path):
    (tmp_path / "lossy.toml").write_text("[consensus]\nlost = 0.2")
    options = {"algo": "sac", "agents": 3, "graph": "line", "arms_per_agent": 4, "steps": 40}
    options["config"] = tmp_path / "lossy.toml"
    here = coarm.train_task(Slide(), out=tmp_path / "here", **options)
    there = coarm.train_task(Slide(), out=tmp_path / "there", ray="auto", **options)
    mine, theirs = (load_arrays(result.run / "weights.safetensors")[0] for result in (here, there))
    assert max(np.abs(mine[name] - theirs[name]).max() for name in mine) < 2e-5
    assert there.consensus_error == pytest.approx(here.consensus_error, rel=0.01)
    assert here.consensus_error > 1e-4


def test_a_rule_of_ones_own_resumes_to_the_same_weights(ray, tmp_path, monkeypatch):
    own = {"learner": Imitator(), "mixer": Median()}
    whole = coarm.train_task(Slide(), agents=2, steps=320, out=tmp_path / "whole", **own)
    advance = ray_team.RayTeam.advance

    def interrupted(self, start, stop):
        advance(self, start, stop)
        if start > 0:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ray_team.RayTeam, "advance", interrupted)
        coarm.train_task(Slide(), agents=2, steps=320, out=tmp_path / "run", ray="auto", **own)
    with pytest.raises(coarm.InputError, match="Give --ray again"):
        coarm.train_task(Slide(), resume=tmp_path / "run", **own)
    resumed = coarm.train_task(Slide(), resume=tmp_path / "run", ray="auto", **own)
    assert resumed.mean_return == pytest.approx(whole.mean_return, rel=1e-5)


def test_an_agent_that_dies_is_dropped_and_rejoins(ray, tmp_path, monkeypatch, capfd):
    advance = ray_team.RayTeam.advance

    def troubled(self, start, stop):
        if start == 100:
            ray.kill(self.actors[1])
        if start == 200:  # gives its replacement time to start
            ray.get([started for _, started in self._joining.values()])
        advance(self, start, stop)

    monkeypatch.setattr(ray_team.RayTeam, "advance", troubled)
    result = coarm.train_task(
        Slide(), learner=Imitator(), agents=3, steps=6400, ray="auto", out=tmp_path / "run"
    )
    assert read_columns(result.run / "metrics.csv", ["agents"])[:, 0].tolist() == [3, 2, 3, 3]
    assert "Agent 1 has rejoined" in capfd.readouterr().err
    assert result.model_success_rate == 1
    assert result.consensus_error < 1e-6


def test_without_lockstep_an_agent_that_is_held_up_holds_up_nobody(ray, tmp_path, monkeypatch):
    advance, rounds = ray_team.RayTeam.advance, {}

    def watched(self, start, stop):
        if start == 100:
            rounds["process"] = ray.get(self.actors[2].__ray_call__.remote(lambda _: os.getpid()))
            os.kill(rounds["process"], signal.SIGSTOP)
        advance(self, start, stop)
        if stop == 200:
            rounds["behind"] = set(self._behind)
            os.kill(rounds["process"], signal.SIGCONT)

    monkeypatch.setattr(ray_team.RayTeam, "advance", watched)
    options = {"learner": Imitator(), "agents": 3, "steps": 8000, "staleness": 20}
    result = coarm.train_task(Slide(), ray="auto", out=tmp_path / "run", **options)
    assert 2 in rounds["behind"]
    assert read_columns(result.run / "metrics.csv", ["agents"]).min() == 3
    assert read_columns(result.run / "metrics.csv", ["success_rate_0"])[-1] == 1
