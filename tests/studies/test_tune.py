import csv
import runpy
from pathlib import Path

import pytest

import coarm

CODE = Path(__file__).with_name("own_code.py")
SEARCH = """
train = "task"
code = { task = "Slide" }
settings = { steps = 48_000, check_every = 4800, learner = { learning_rate = 1e-7 } }
search = { "learner.learning_rate" = { low = 5e-3, high = 2e-2, log = true } }
"""


def test_a_search_goes_on_after_a_miss_and_its_settings_train(cli):
    pytest.importorskip("optuna")
    Path("slide.toml").write_text(SEARCH)
    words = ("tune", "slide.toml", "--code", CODE, "--workers", 1, "--seeds", 1, "--out", "found", "--json")
    missed = cli(*words, "--trials", 1)
    assert missed.code == 1 and missed.json["changes"] == {} and missed.json["scores"][0] < 0.1
    with Path("found/trials.jsonl").open("a") as journal:
        journal.write('{"op_code": 4, "wor')  # as a kill leaves it

    met = cli(*words, "--trials", 6)
    assert met.code == 0 and met.json["starting_score"] == missed.json["starting_score"]
    rows = csv.DictReader(Path("found/trials.csv").read_text().splitlines())
    rates = [row["learner.learning_rate"] for row in rows]
    assert rates[0] == "" and all(rates[1:])
    task = runpy.run_path(str(CODE))["Slide"]()
    assert coarm.train_task(task, config=met.json["settings"], seed=7, brief=True).model_success_rate >= 0.99
    assert "other settings" in cli(*words, "--target", 0.5).err


def test_a_poor_trial_is_stopped_early(tmp_path):
    pytest.importorskip("optuna")
    from coarm.studies.trials import Trials

    def train(chosen, seed, watch):
        for check in range(1, 21):
            watch([{"steps": check, "score": 0.5 if seed < 2 else 0.1}] * check)

    trials = Trials(tmp_path / "journal", "a", tmp_path / "stop", {"x": [1, 2]}, train, "score", 1, 20, 60, 0)
    for draw in range(3):
        trials._one(draw)
    assert [(it.state.name, it.user_attrs["steps"]) for it in trials.open().trials] == [
        ("COMPLETE", 20),
        ("COMPLETE", 20),
        ("PRUNED", 4),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("search = { tolerance = [0.1] }", "part of the exam"),
        ('search = { "learner.feedback" = { low = 0.5, high = 2.0 } }', "less than or equal to 1"),
        ('search = { "learner.rate" = [0.1] }', "not a key"),
        ('train = "gym"\nsettings = { env = "Pendulum-v1" }', "give --target"),
    ],
)
def test_a_bad_search_is_refused(cli, text, message):
    pytest.importorskip("optuna")
    Path("bad.toml").write_text(text)
    refused = cli("tune", "bad.toml")
    assert refused.code == 2 and message in refused.err and not Path("studies").exists()
