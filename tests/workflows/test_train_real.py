import json
import signal
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from emulated import COARM, emulator, eventually
from piles import trained

import coarm
from coarm.cell.loading import choose_cell
from coarm.runs.folder import Run
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.gaps import with_gap
from coarm.tasks.pick.of_cell import scenes_of
from coarm.tasks.pick.picks import ranked_picks
from coarm.training.pick_settings import PickSettings
from coarm.training.real_journal import Journal
from coarm.workflows.pick_policy import pick_policy
from coarm.workflows.real_cells import stand_in

TRAIN = ("train", "pick", "--json")
CELL = """
[arm]
model = "ur5"
[tool]
kind = "epick"
[table]
height = -0.15
[robot.places]
bin = [-0.3, 0.45, 0.05]
[pick]
centre = [-0.5, 0.0]
tallest = 0.14
"""


@pytest.fixture
def source(tmp_path_factory):
    return trained(tmp_path_factory).run


def config(folder, trials, more=""):
    (folder / "quick.toml").write_text(f"{more}\n[real]\ntrial_attempts = {trials}\ntrials_at = []\n")
    return ("--config", folder / "quick.toml")


def test_it_learns_a_shifted_camera_and_fine_tuning_alone_is_drawn_beside_it(source, cli, tmp_path):
    seed = 0  # its most inviting cube cannot be picked
    flags = ("--real", "bench", "--gap", "camera", "--attempts", 22, "--out", "run", "--seed", seed)
    done = cli(*TRAIN, "--from", source, *flags, *config(tmp_path, 50))
    result, truth = done.json, with_gap(scenes_of(choose_cell()), "camera", seed)
    assert (done.code, result["real_attempts"], result["attempts_per_agent"]) == (0, 22, 220)
    assert (
        result["zero_shot_success_rate"]
        < 0.7
        < 0.85
        < min(result["real_success_rate"], result["real_cleared_rate"])
    )
    assert np.linalg.norm(np.divide(result["fit"]["shift_mm"], 1000) - truth.camera_shift) < 0.01
    assert "fine-tuning alone" in done.err
    assert "not a real robot" in (tmp_path / "run" / "report.html").read_text()
    assert coarm.eval("run", attempts=10).success_rate > 0.8
    assert pick_policy(Run.open("run"), choose_cell()).fit is None  # a stand-in's shift is no real camera's


def test_trials_only_measure(source, cli, tmp_path):
    for trials in (1, 12):
        coarm.train_pick(
            from_=source,
            real="bench",
            agents=2,
            attempts=3,
            out=str(trials),
            config=config(tmp_path, trials)[1],
            brief=True,
        )
    first, second = ((tmp_path / name / "policy.safetensors").read_bytes() for name in ("1", "12"))
    assert first == second


def test_a_killed_run_resumes_with_every_attempt(source, cli, tmp_path):
    flags = ("--from", source, "--real", "bench", "--agents", 1, "--attempts", 15, "--out", "run")
    command = [str(word) for word in (*COARM, *TRAIN, *flags, *config(tmp_path, 1))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            eventually((tmp_path / "run" / "attempts" / "00004.safetensors").exists, seconds=200)
        finally:
            process.send_signal(signal.SIGKILL)
    made = {file: file.read_bytes() for file in (tmp_path / "run" / "attempts").glob("0*")}
    assert 4 <= len(made) < 15
    assert cli(*TRAIN, "--resume", "run").json["real_attempts"] == 15
    assert all(file.read_bytes() == content for file, content in made.items())


def test_without_a_run_it_simulates_first_and_the_preset_has_the_theses_settings(cli, tmp_path):
    stated = PickSettings.model_validate({"preset": "sim-and-real", "real": {"address": "bench"}})
    learner, real = stated.joined_learner(), stated.real
    assert (learner.network, learner.reward, learner.learning_rate, learner.discount) == (
        "resnet18",
        "bands",
        1e-4,
        0.5,
    )
    assert (stated.attempts, stated.consensus.agents, stated.consensus.rule) == (270, 4, "laplacian")
    assert (real.fit, real.partner_attempts, real.join_at) == (False, 1, 0.5)

    result = coarm.train_pick(
        preset="sim-and-real",
        network="spokes",
        real="bench",
        attempts=2,
        join_at=0.0,
        config=config(tmp_path, 1)[1],
        brief=True,
    )
    assert (result.real_attempts, result.attempts_per_agent, result.fit) == (2, 2, None)
    assert result.joined_at is not None and (result.run / "simulation" / "policy.safetensors").exists()


def test_the_stand_ins_arm_drops_an_object_back_inside_the_area(source):
    cell, policy, told = choose_cell(), pick_policy(Run.open(source)), []
    truth = replace(with_gap(scenes_of(cell), "camera", 0), count=1, layout="stacked")
    arm, eye = stand_in(cell, truth, None, np.random.default_rng(0)), Eye(shift=truth.camera_shift)
    for _ in range(2):
        view = arm.look(eye)
        arm.attempt(view, ranked_picks(view, policy(view), arm.cup), lambda *each: told.append(each))
    assert [attempt.lifted for _, attempt in told] == [True, True]
    assert np.linalg.norm(told[0][0].position - told[1][0].position) > 0.05


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--gap", "cup"), "--real"),
        (("--real", "sim"), "address"),
        (("--real", "bench", "--join-at", 0.5), "not both"),
        (("--real", "bench", "--network", "spokes"), "network"),
        (("--real", "bench", "--mix-every", 3), "mix"),
        (("--real", "bench", "--beside", "nowhere"), "not a run"),
        (("--real", "ur://127.0.0.1", "--gap", "cup"), "stand-in"),
        (("--real", "ur://127.0.0.1"), "tool.kind"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(source, cli, tmp_path, flags, cause):
    done = cli("train", "pick", "--from", source, "--out", "run", *flags)
    assert (done.code, (tmp_path / "run").exists()) == (2, False)
    assert cause in done.err


def test_through_the_emulator_a_protective_stop_loses_nothing_and_a_refill_needs_a_person(
    source, cli, tmp_path, monkeypatch
):
    cell = tmp_path / "cell.toml"
    cell.write_text(CELL)
    with emulator(cell, "--objects", "cubes", "--calibration", tmp_path / "camera") as arm:
        camera = f'source = "stand-in://{arm.host}:30200"\npose = "camera/pose.json"\n'
        cell.write_text(f'{CELL}[camera]\n{camera}reference = "camera/reference.png"')
        flags, append = ("--real", arm.address, "--speed", 1, "--yes"), Journal.append

        def stop_after(journal, attempt):
            append(journal, attempt)
            arm.press("protective-stop")

        monkeypatch.setattr(Journal, "append", stop_after)
        done = cli(*TRAIN, "--from", source, "--cell", cell, "--agents", 2, "--out", "run", *flags)
        assert (done.code, done.json["real_attempts"]) == (1, 1)
        assert "protective stop" in done.json["stop_reason"]
        assert "--real" in cli("train", "pick", "--resume", "run").err
        assert "protective stop" in cli("train", "pick", "--resume", "run", *flags).err

        arm.reset()
        monkeypatch.setattr("coarm.control.pick_trials.ArmCell.attempt", lambda *_: False)
        done = cli(*TRAIN, "--resume", "run", *flags)
    assert (done.code, done.json["real_attempts"]) == (1, 1)
    assert "needs a refill" in done.json["stop_reason"]
    assert json.loads((tmp_path / "run" / "result.json").read_text())["real_attempts"] == 1
