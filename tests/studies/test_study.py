import re
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

import coarm
from coarm.studies.code import OwnCode
from coarm.studies.definition import BUILT_IN, Recipe, find_study, load_study
from coarm.studies.grid import points_of, require_known_points
from coarm.studies.search import Search
from coarm.workflows.recipes import experiment_of

CODE = Path(__file__).with_name("own_code.py")
SLIDE = """
title = "Rates <b>$\\\\x$"
seeds = 3

[runs.rate]
train = "task"
code = { task = "Slide" }
settings = { steps = 48_000, check_every = 16_000 }
grid = { "learner.learning_rate" = [1e-7, 0.01] }

[[claims]]
claim = "=A fair rate learns"
of = "rate/0.01"
minus = "rate/1e-07"
metric = "model_success_rate"
at_least = 0.5

[[claims]]
claim = "A tiny | <i>rate learns"
of = "rate/1e-07"
metric = "model_success_rate"
at_least = 0.5
"""


def test_a_study_killed_halfway_gives_the_same_table(cli, tmp_path):
    Path("slide.toml").write_text(SLIDE)
    whole = cli("study", "slide.toml", "--code", CODE, "--out", "whole", "--workers", 2, "--json")
    assert whole.code == 0 and [row["verdict"] for row in whole.json["rows"]] == ["holds", "does not hold"]
    assert "<b>" not in Path("whole/report.html").read_text()
    assert "\n'=A fair" in Path("whole/table.csv").read_text()

    assert r"| A tiny \| \<i\>rate learns |" in Path("whole/table.md").read_text()

    words = ["study", "slide.toml", "--code", str(CODE), "--workers", "1"]
    with subprocess.Popen([sys.executable, "-m", "coarm", *words]) as process:
        while len(done := list(tmp_path.glob("studies/slide/runs/*/outcome.json"))) < 2:
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert len(list(tmp_path.glob("studies/slide/runs/*/outcome.json"))) < 6
    written = [file.stat().st_mtime_ns for file in done]
    again = cli(*words, "--json")
    assert again.json["rows"] == whole.json["rows"]
    assert Path("studies/slide/table.csv").read_text() == Path("whole/table.csv").read_text()
    assert [file.stat().st_mtime_ns for file in done] == written

    compared = cli("report", *sorted(Path("whole/runs").glob("*seed0")), "--out", "both", "--json").json
    assert sorted(run["learner.learning_rate"] for run in compared["runs"]) == [1e-7, 0.01]
    assert "algo" not in compared["runs"][0] and len(Path("both/metrics.csv").read_text().splitlines()) == 7


def test_a_study_survives_an_error_and_a_killed_worker(cli):
    Path("mixed.toml").write_text("""
        title = "Mixed"
        [runs.task]
        train = "task"
        settings = { steps = 320, start_apart = true, consensus = { agents = 2 } }
        [runs.task.grid.code]
        crash = { code = { task = "Crash" } }
        faulty = { code = { task = "Faulty" } }
        together = { code = { task = "Slide" } }
        apart = { code = { task = "Slide", mixer = "Alone" } }
        later = { code = { task = "Slide" }, start = "task/faulty" }
        [[claims]]
        claim = "The user's rule is used"
        of = "task/apart"
        minus = "task/together"
        metric = "consensus_error"
    """)
    done = cli("study", "mixed.toml", "--code", CODE, "--seeds", 1, "--workers", 1, "--json")
    assert done.code == 1 and len(done.json["failed"]) == 3 and "no start today" in done.json["failed"][1]
    assert done.json["rows"][0]["measured"] > 0.05


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings = { lerner = {} }", "Did you mean learner"),
        ('grid = { "learner.horizn" = [1, 2] }', "Did you mean horizon"),
        ('grid = { "rewards.tlit" = [1] }', "unknown reward term"),
        (f"grid = {{ steps = {list(range(1, 101))}, hindsight = {list(range(34))} }}", "10,200 runs"),
        ("grid = { steps = [1, 1] }", "twice"),
        ("settings = { anywhere = true, rewards = { stillness = 1.0 } }", "unknown reward term"),
        ("settings = { seed = 3 }", "set by the command"),
        ('start = "a"', "must come earlier"),
        ('arm = "ur11"', "unknown arm"),
        ("eval.far = { episods = 3 }", "Did you mean episodes"),
        ('eval.far = { report = "page.html" }', "report is not a key"),
        ('code = { learner = "os.system" }', "with --code"),
        ('train = "gym"\nsettings = { env = "evil:Env-v0" }', "imports a module"),
        ('train = "pick"\nsettings.real = { address = "ur://127.0.0.1" }', "no file starts one"),
        ('[[claims]]\nclaim = ""\nof = "b"\nmetric = "m"', "unknown runs 'b'"),
    ],
)
def test_a_bad_file_is_refused_before_anything_runs(cli, text, message):
    Path("bad.toml").write_text(f'title = "Bad"\n[runs.a]\n{text}\n')
    refused = cli("study", "bad.toml")
    assert refused.code == 2 and message in refused.err and "bad.toml" in refused.err
    assert not Path("studies").exists()


def test_another_folder_is_left_alone(cli):
    Path("mine").mkdir()
    Path("mine/report.html").write_text("mine")
    assert cli("study", "transfer", "--out", "mine").code == 2
    assert [file.read_text() for file in Path("mine").iterdir()] == ["mine"]


def test_changed_code_or_settings_change_a_runs_mark(tmp_path):
    def mark(weight, steps=10):
        study = Recipe(code={"rewards": ["mine"]}, settings={"steps": steps})
        return experiment_of(study, OwnCode({"mine": lambda now: weight}), tmp_path, "")[1]

    assert mark(1) == mark(1) and len({mark(1), mark(2), mark(1, steps=20)}) == 3


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_studies_are_valid_in_both_forms(name, cli):
    file = find_study(name)
    whole = load_study(file)
    require_known_points(whole, list(points_of(whole, 1, file)), file)
    for study, seconds_on_two_cores in ((whole, 3600), (whole.quickened(file), 300)):
        points = points_of(study, study.seeds, file)
        for point, recipe in points.items():
            experiment_of(recipe, OwnCode(None), file, point)
        assert study.seeds * sum(recipe.seconds for recipe in points.values()) / 2 <= seconds_on_two_cores
    assert name in cli("study", "--list", "--json").json["studies"]


def test_the_manuals_files_are_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "studies.md").read_text()
    study_text, search_text = re.findall(r"```toml\n(.*?)```", page, re.S)
    (file := tmp_path / "mine.toml").write_text(study_text)
    points = points_of(study := load_study(file).quickened(file), 3, file)
    require_known_points(study, list(points), file)
    experiment, _ = experiment_of(points["sac/mine/128"], OwnCode({"Median": coarm.Average}), file, "")
    assert experiment.settings["learner"]["batch"] == 128 and experiment.settings["steps"] == 32_000
    assert Search(**tomllib.loads(search_text)).search["rewards.tilt"].high == 2
