import json
import signal
import subprocess

import numpy as np
import pytest
from emulated import COARM, eventually
from piles import short_exams, trained

import coarm
from coarm.runs.tensors import load_arrays
from coarm.training.pick_settings import PickSettings

QUICK = ("train", "pick", "--objects", "cubes", "--json")


@pytest.fixture
def result(tmp_path_factory):
    return trained(tmp_path_factory)


def test_it_learns_mixed_objects_and_reports_the_baselines(result):
    assert result.success_rate > 0.85
    assert result.cleared_rate > 0.85
    assert result.baselines["random"].success_rate < 0.5 < 0.95 < result.baselines["oracle"].success_rate
    page = (result.run / "report.html").read_text()
    assert all(word in page for word in ("random", "geometric", "oracle", "Q maps"))
    assert json.loads((result.run / "result.json").read_text())["attempts_per_agent"] == 600


def test_eval_picks_stacks_from_the_top_and_writes_a_report(result, cli):
    done = cli(
        "eval",
        result.run,
        "--objects",
        "cubes",
        "--scene",
        "half-stacked",
        "--attempts",
        20,
        "--report",
        "r.html",
        "--json",
    )
    assert (done.code, done.json["collision_rate"], done.json["cleared_rate"]) == (0, 0, 1)
    assert min(done.json["success_rate"], done.json["centre_rate"]) >= 0.9
    assert cli("eval", result.run, "--report", "r.html").code == 2


def test_it_transfers_to_larger_cubes_and_another_camera(result):
    rates = coarm.eval(result.run, attempts=8, cube_side=0.07, camera="other", calibration_error=0.003)
    assert min(rates.success_rate, rates.cleared_rate) >= 0.8


def test_until_stops_at_the_first_check_that_passes(cli):
    with short_exams(20):
        done = cli(*QUICK, "--until", 0.9, "--attempts", 200)
    assert done.json["attempts_per_agent"] <= 100


def test_agents_learn_together(cli):
    with short_exams(20):
        done = cli(*QUICK, "--agents", 3, "--attempts", 25)
    assert done.json["success_rate"] >= 0.85
    assert done.json["bytes_per_agent"] > 0
    assert done.json["consensus_error"] < 1e-5  # a ring of three is a complete graph


def test_a_killed_run_resumes_with_all_its_attempts(tmp_path, cli):
    checkpoint = tmp_path / "killed" / "checkpoint.safetensors"
    flags = ("--attempts", "250", "--seed", "3")
    with subprocess.Popen(
        [*COARM, *QUICK, *flags, "--out", checkpoint.parent], stdout=subprocess.DEVNULL
    ) as process:
        try:
            eventually(checkpoint.exists, seconds=200)
        finally:
            process.send_signal(signal.SIGKILL)
    assert 0 < load_arrays(checkpoint)[1]["rounds"] < 250
    with short_exams(1):
        cli("train", "pick", "--resume", checkpoint.parent)
        cli(*QUICK, *flags, "--out", "whole")
    resumed, whole = (load_arrays(tmp_path / name / checkpoint.name)[0] for name in ("killed", "whole"))
    assert resumed["learner.private.attempts"] == 250
    for name in whole:
        np.testing.assert_array_equal(resumed[name], whole[name], name)


def test_the_presets_have_the_theses_settings():
    centre, binary = (PickSettings.model_validate({"preset": name}) for name in ("centre", "binary"))
    learner = centre.learner
    assert (centre.attempts, centre.objects, centre.suction) == (400, "cubes", "on-contact")
    assert (learner.network, learner.learning_rate, learner.discount, learner.height_mask) == (
        "resnet50",
        1e-4,
        0.5,
        True,
    )
    assert binary.learner == learner.model_copy(update={"reward": "binary"})


def test_a_preset_runs_through_the_same_loop(cli):
    with short_exams(3):
        done = cli(
            "train",
            "pick",
            "--preset",
            "centre",
            "--network",
            "spokes",
            "--height-mask",
            "off",
            "--attempts",
            6,
            "--out",
            "run",
            "--json",
        )
    assert (done.code, done.json["attempts_per_agent"]) == (1, 6)


@pytest.mark.parametrize(
    ("flags", "more", "cause"),
    [
        (("--attempts", 0), "", "attempts"),
        (("--network", "resnet18"), "", "preset"),
        ((), '[tool]\nkind = "2f-85"', "suction"),
        ((), '[pick]\nmeshes = ["missing.stl"]', "missing.stl"),
        ((), "[pick]\ncup_diameter = 24", "cup_diameter"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, tmp_path, flags, more, cause):
    (tmp_path / "cell.toml").write_text(f'[arm]\nmodel = "ur5e"\n{more}')
    done = cli("train", "pick", "--cell", "cell.toml", "--out", "run", *flags)
    assert (done.code, (tmp_path / "run").exists()) == (2, False)
    assert cause in done.err


@pytest.mark.parametrize(
    "flags",
    [("--attempts", 0), ("--episodes", 5), ("--cube-side", 7), ("--cube-side", 0.07, "--objects", "novel")],
)
def test_eval_refuses_bad_flags(result, cli, flags):
    done = cli("eval", result.run, *flags)
    assert done.code == 2
    assert flags[0] in done.err
