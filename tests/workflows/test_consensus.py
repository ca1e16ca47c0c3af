import os
import re
import subprocess
import sys

import jax
import pytest
from toys import Imitator, Median, Slide

import coarm
from coarm.tables import read_columns


def test_agents_that_each_see_a_quarter_learn_the_whole_table(cli, tmp_path):
    flags = []
    for number, (x, y) in enumerate([(-1, -0.5), (-1, 0), (-0.725, -0.5), (-0.725, 0)]):
        box = f"[workspace]\nmin = [{x}, {y}, 0.05]\nmax = [{x + 0.275}, {y + 0.5}, 0.5]"
        extra = [
            "[servo]\nlag_ms = [40, 60]",
            "[tool]\nmass = 2",
            "[[obstacles]]\nmin = [1, 1, 0]\nmax = [2, 2, 1]",
            "",
        ]
        (tmp_path / f"{number}.toml").write_text(f'[arm]\nmodel = "ur10e"\n{box}\n{extra[number]}')
        flags += ["--cell", f"{number}.toml"]
    loose = ("--tolerance", 0.005, "--tilt-deg", 2, "--steps", 64_000, "--arms-per-agent", 16)
    result = cli("train", "reach", "--agents", 4, *flags, *loose, "--out", "run", "--json")
    assert result.json["success_rate"] >= 0.99
    assert "Fiedler value 2. Each exchange leaves 0.333" in result.err
    weights = 33 * 64 + 64 + 64 * 64 + 64 + 64 * 6 + 6
    assert result.json["bytes_per_agent"] == 400 * 2 * 3 * 4 * weights
    assert coarm.Run.open(tmp_path / "run").cell().workspace.max == pytest.approx((-0.45, 0.5, 0.5))
    assert "Consensus" in re.findall(r'alt="(.*?)"', (tmp_path / "run/report.html").read_text())


def test_learning_survives_a_fifth_of_the_messages_being_lost(tmp_path):
    (tmp_path / "lossy.toml").write_text("[consensus]\nlost = 0.2")
    options = {"agents": 4, "arms_per_agent": 4, "steps": 3200, "config": tmp_path / "lossy.toml"}
    assert coarm.train_task(Slide(), algo="sac", out=tmp_path / "run", **options).model_success_rate > 0.95


def test_mixing_every_k_rounds_agrees_only_then(tmp_path):
    (tmp_path / "often.toml").write_text("check_every = 16")
    options = {
        "agents": 3,
        "graph": "complete",
        "mix_every": 3,
        "steps": 96,
        "config": tmp_path / "often.toml",
    }
    run = coarm.train_task(Slide(), learner=Imitator(), out=tmp_path / "run", **options).run
    assert (read_columns(run / "metrics.csv", ["consensus_error"])[:, 0] < 1e-7).tolist() == [
        False,
        False,
        True,
    ] * 2


def test_a_rule_of_ones_own_is_used_and_needed_again_to_resume(tmp_path):
    options = {"learner": Imitator(), "agents": 3, "steps": 160}
    median = coarm.train_task(Slide(), mixer=Median(), out=tmp_path / "median", **options)
    mean = coarm.train_task(Slide(), out=tmp_path / "mean", **options)
    assert median.consensus_error == 0
    assert median.mean_return != mean.mean_return
    with pytest.raises(coarm.InputError, match="mixer"):
        coarm.train_task(Slide(), learner=Imitator(), resume=median.run)
    assert (
        coarm.train_task(Slide(), learner=Imitator(), mixer=Median(), resume=median.run).mean_return
        == median.mean_return
    )


def test_gym_agents_mix_from_the_host_loop(cli):
    def error(rule):
        return cli(
            "train", "gym", "Pendulum-v1", "--agents", 2, "--steps", 200, "--rule", rule, "--json"
        ).json["consensus_error"]

    assert error("average") < 1e-6 < 1e-3 < error("none")


ON_TWO_DEVICES = """
import sys, jax, coarm, toys
from coarm.training.compiled import CompiledDriver

advance, used = CompiledDriver.advance, set()

def watched(self, *span):
    advance(self, *span)
    used.add(len(jax.tree.leaves(self.state)[0].devices()))

CompiledDriver.advance = watched
coarm.train_task(toys.Slide(), agents=4, steps=1600, out=sys.argv[1] + "/two")
assert used == {2}
CompiledDriver._placed = lambda self, tree: jax.device_put(tree)
coarm.train_task(toys.Slide(), agents=4, steps=1600, out=sys.argv[1] + "/one")
assert used == {1, 2}
"""


def test_agents_spread_over_devices_learn_the_same(tmp_path):
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": "2", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", ON_TWO_DEVICES, tmp_path], env=environment, check=True)
    one = tmp_path / "one"
    for a, b in zip(
        *(jax.tree.leaves(coarm.Run.open(run).policy()) for run in (one, tmp_path / "two")), strict=True
    ):
        assert a == pytest.approx(b, abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (
            "--agents 4 --graph apart.txt",
            "not connected: its Fiedler value.* is 0 and must be above 0.* 2, 3",
        ),
        ("--agents 3 --graph apart.txt", "outside 0 to 2"),
        ("--agents 12 --graph complete --rule laplacian", r"size 2\.24.* is 12.*between 0 and 0\.167"),
        ("--agents 4 --graph rnig", "Did you mean 'ring'"),
        ("--agents 5000", "1024"),
        ("--agents 2 --staleness 5", "--ray"),
        ("--agents 2 --cell ur5.toml --cell ur10.toml", "differs from the first in arm.model"),
        ("--agents 3 --cell ur5.toml --cell ur5.toml", "--agents 2"),
    ],
)
def test_bad_teams_exit_2_before_anything_is_written(cli, tmp_path, flags, cause):
    (tmp_path / "apart.txt").write_text("0 1\n2 3")
    for arm in ("ur5", "ur10"):
        (tmp_path / f"{arm}.toml").write_text(f'[arm]\nmodel = "{arm}"')
    result = cli("train", "reach", *flags.split())
    assert result.code == 2
    assert re.search(cause, result.err)
    assert not (tmp_path / "runs").exists()
