import json
import subprocess
import sys
from pathlib import Path

CODE = Path(__file__).parents[1] / "studies" / "own_code.py"
STUDY = """
title = "On Ray"
seeds = 1
[runs.first]
train = "task"
code = { task = "Slide" }
settings = { steps = 16_000 }
[runs.then]
train = "task"
start = "first"
settings = { steps = 320 }
grid.code = { slide = { code = { task = "Slide" } }, faulty = { code = { task = "Faulty" } } }
[[claims]]
claim = "Goes on from the first"
of = "then/slide"
metric = "mean_return"
"""


def test_a_study_on_ray_gives_the_table_of_local_workers(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)

    def run(*words):
        command = [sys.executable, "-m", "coarm", "study", "study.toml", "--code", CODE, "--json", *words]
        return json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE).stdout)

    here, there = run("--out", "here", "--workers", "1"), run("--out", "there", "--ray", "local")
    assert here["rows"][0]["measured"] < 0 and there["rows"] == here["rows"]
    assert there["failed"] == here["failed"] == ["then/faulty, seed 0: ValueError: no start today"]
