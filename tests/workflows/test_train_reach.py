import json
import re

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.stats import binomtest

import coarm
from coarm.report.rates import confidence_interval, percent
from coarm.tables import read_columns


def test_the_default_run_meets_the_standard_in_mujoco(reach_run, cli):
    result = cli("eval", reach_run, "--episodes", 400, "--seed", 7, "--json")
    assert result.code == 0
    assert result.json["success_rate"] >= 0.995
    assert result.json["collisions"] == 0
    assert result.json["shake_mm"]["p99"] < 0.2
    assert 0 < result.json["error_mm"]["median"] < result.json["error_mm"]["p99"] < 1
    assert cli("eval", reach_run, "--episodes", 20, "--tolerance", 1e-5, "--json").json["success_rate"] == 0


def test_the_report_stands_alone(reach_run):
    page = (reach_run / "report.html").read_text()
    assert re.findall(r'alt="(.*?)"', page) == [
        "Learning curve",
        "The arm",
        "Error over the workspace",
        "Joint speeds",
    ]
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert json.loads((reach_run / "result.json").read_text())["steps_per_agent"] > 0


def test_a_calibrated_arm_with_a_tool_trains_to_the_standard(shared_data, cli, tmp_path):
    file = shared_data / "ur/calibration_no_licence/ur10e_sfp.yaml"
    (tmp_path / "cell.toml").write_text(
        f'[arm]\nmodel = "ur10e"\ncalibration = "{file}"\n[tool]\ntcp = [0, 0, 0.15]'
    )
    result = cli("train", "reach", "--cell", "cell.toml", "--out", "<b>&run", "--json")
    assert result.code == 0
    assert result.json["success_rate"] >= 0.995
    assert "<b>" not in (tmp_path / "<b>&run" / "report.html").read_text()


def test_a_miss_is_reported_as_one(cli):
    result = cli("train", "reach", "--steps", 3200)
    assert result.code == 1
    assert "MISSED" in result.out


def test_sac_stops_at_the_first_check_that_passes(cli, tmp_path):
    loose = ("--tolerance", 0.02, "--tilt-deg", 5)
    result = cli("train", "reach", "--algo", "sac", *loose, "--until", 0.95, "--out", "run", "--json").json
    rates = read_columns(tmp_path / "run/metrics.csv", ["success_rate"])[:, 0]
    assert rates[-1] >= 0.95 > rates[:-1].max()
    assert result["success_rate"] > 0.85


def test_a_reward_term_of_ones_own_changes_the_motion(tmp_path):
    turned = coarm.Reward(lambda now: -jnp.square(now.joints[5] - 0.8), weight=10)
    run = coarm.train_reach(rewards={"turned": turned}, steps=64_000, out=tmp_path / "run").run
    coarm.eval(run, episodes=1, trace=tmp_path / "trace.csv")
    assert read_columns(tmp_path / "trace.csv", ["q6"])[-1] == pytest.approx(0.8, abs=0.1)
    with pytest.raises(coarm.InputError, match=r"rewards\.turned"):
        coarm.train_reach(resume=run)


def test_goals_from_a_file_are_reached_and_traced(reach_run, cli, tmp_path):
    (tmp_path / "goals.csv").write_text("x,y,z\n-0.5,0.4,0.1\n-0.9,-0.3,0.45\n")
    result = cli(
        "eval", reach_run, "--goals", "goals.csv", "--trace", "trace.csv", "--report", "r.html", "--json"
    )
    assert (result.json["episodes"], result.json["success_rate"]) == (2, 1)
    assert "Joint speeds" in (tmp_path / "r.html").read_text()
    trace = np.genfromtxt(tmp_path / "trace.csv", delimiter=",", names=True).reshape(2, 2500)
    assert ",".join(trace.dtype.names) == "episode,t,q1,q2,q3,q4,q5,q6,c1,c2,c3,c4,c5,c6,gx,gy,gz"
    last = np.array(trace[:, -1].tolist())
    assert last[:, :2].tolist() == [[0, 5], [1, 5]]
    assert coarm.default_cell().kinematics.tool_position(last[:, 2:8]) == pytest.approx(
        last[:, 14:], abs=1e-3
    )
    assert np.abs(np.diff(trace["c1"], 3)).max() / 0.002**3 <= 200.01
    assert cli("eval", reach_run, "--trace", "trace.csv").code == 2


def test_the_guard_obeys_the_cell_of_the_evaluation(reach_run, cli, tmp_path):
    wall = "[[obstacles]]\nmin = [-1.1, 0.15, 0]\nmax = [-0.4, 0.16, 0.45]"
    (tmp_path / "cell.toml").write_text(f'[arm]\nmodel = "ur10e"\n{wall}')
    result = cli("eval", reach_run, "--cell", "cell.toml", "--episodes", 100, "--json").json
    assert result["guard_rate"] > 0.01
    assert result["collisions"] == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--arm ur99", "unknown arm"),
        ("--cell far.toml", "beyond a UR10e's reach"),
        ("--cell far.toml --arm ur5", "not both"),
        ("--tolerance nan", "tolerance"),
        ("--steps 0", "steps"),
        ("--until 99", "until"),
        ("--config typo.toml", "Did you mean learning_rate"),
        ("--config term.toml", "unknown reward term 'tlit'"),
        ("--resume nowhere", "not a run folder"),
    ],
)
def test_bad_input_exits_2_before_anything_is_written(cli, tmp_path, flags, cause):
    (tmp_path / "far.toml").write_text('[arm]\nmodel = "ur10e"\n[workspace]\nmin = [-1.4, -0.5, 0.05]')
    (tmp_path / "typo.toml").write_text("[learner]\nlearning_rte = 0.1")
    (tmp_path / "term.toml").write_text("[rewards]\ntlit = 0.1")
    result = cli("train", "reach", *flags.split())
    assert result.code == 2
    assert cause in result.err
    assert not (tmp_path / "runs").exists()


def test_a_resume_keeps_its_settings(reach_run, cli):
    assert "Leave out: seed" in cli("train", "reach", "--resume", reach_run, "--seed", 9).err


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (37, 50), (1000, 1000)])
def test_the_interval_is_wilsons(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert confidence_interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_a_miss_never_rounds_up_to_all():
    assert (percent(0.99999), percent(1), percent(0.995)) == ("99.9%", "100.0%", "99.5%")
