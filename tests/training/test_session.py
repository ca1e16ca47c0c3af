"""Kills, Ctrl-C and a full disk, in real processes."""

import resource
import signal
import subprocess
import sys
import time

import pytest
from toys import Slide

import coarm
from coarm.training.compiled import CompiledDriver

TRAIN = ["train", "gym", "Pendulum-v1", "--steps", "3000", "--seed", "5"]


def start(*words, **options):
    """Saves a checkpoint after every stretch of rounds, and takes its time over each."""
    code = (
        "import sys, time, coarm.training.session as session, coarm.training.gym as gym;"
        "import coarm.cli.main as cli; session.CHECKPOINT_EVERY = 0; check = gym.GymDriver.check;"
        "gym.GymDriver.check = lambda self: (time.sleep(0.5), check(self))[1]; sys.exit(cli.main())"
    )
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, words)], stderr=subprocess.PIPE, text=True, **options
    )


def once_it_has_checked(run, process):
    while not (run / "metrics.csv").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    run = coarm.train_gym("Pendulum-v1", steps=3000, seed=5, out=tmp_path_factory.mktemp("gym") / "run").run
    return (run / "weights.safetensors").read_bytes()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, unbroken, stop, cli):
    process = start(*TRAIN, "--out", tmp_path / "run")
    once_it_has_checked(tmp_path / "run", process)
    process.send_signal(stop)
    _, said = process.communicate(timeout=60)
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "stopped and saved" in said
    assert not (tmp_path / "run" / "policy.safetensors").exists()
    assert cli("train", "gym", "--resume", "run").code == 0
    assert (tmp_path / "run" / "weights.safetensors").read_bytes() == unbroken


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, unbroken, cli):
    process = start(*TRAIN, "--out", tmp_path / "run")
    once_it_has_checked(tmp_path / "run", process)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    _, said = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "checkpoint.safetensors: cannot be written" in said
    assert "Traceback" not in said
    assert not list((tmp_path / "run").glob(".*partial"))
    assert cli("train", "gym", "--resume", "run").code == 0
    assert (tmp_path / "run" / "weights.safetensors").read_bytes() == unbroken


@pytest.mark.parametrize(("algo", "agents"), [("apg", 1), ("sac", 3)])
def test_the_compiled_loop_resumes_to_the_same_weights(tmp_path, monkeypatch, algo, agents):
    options = {"algo": algo, "agents": agents, "steps": 6400}
    whole = coarm.train_task(Slide(), out=tmp_path / "whole", **options).run
    advance = CompiledDriver.advance

    def interrupted(self, start, stop):
        advance(self, start, stop)
        if start > 0:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="stopped and saved"):
        patch.setattr(CompiledDriver, "advance", interrupted)
        coarm.train_task(Slide(), out=tmp_path / "broken", **options)
    broken = coarm.train_task(Slide(), resume=tmp_path / "broken").run
    assert (broken / "weights.safetensors").read_bytes() == (whole / "weights.safetensors").read_bytes()
