import json
import shutil

import pytest

from coarm import InputError, Run


@pytest.fixture
def run(reach_run, tmp_path):
    return shutil.copytree(reach_run, tmp_path / "run")


def test_a_run_is_plain_data(reach_run):
    kinds = {file.suffix for file in reach_run.iterdir() if not file.name.startswith(".")}
    assert kinds == {".json", ".toml", ".csv", ".safetensors", ".html"}


@pytest.mark.parametrize("name", ["run.json", "policy.safetensors", "settings.toml", "cell.toml"])
@pytest.mark.parametrize("damage", ["cut", "removed"])
def test_a_damaged_run_is_refused_by_name(run, cli, name, damage):
    content = (run / name).read_bytes()
    (run / name).unlink()
    if damage == "cut":
        (run / name).write_bytes(content[: content.index(b'"') + 2])
    result = cli("eval", run)
    assert result.code == 2
    assert name.partition(".")[0] in result.err


def test_a_cut_checkpoint_is_refused(run, cli):
    (run / "checkpoint.safetensors").write_bytes((run / "checkpoint.safetensors").read_bytes()[:-10])
    result = cli("train", "reach", "--resume", run)
    assert result.code == 2
    assert "checkpoint.safetensors: is missing, cut short or damaged" in result.err


def test_a_newer_format_asks_for_a_newer_coarm(run):
    (run / "run.json").write_text(json.dumps({"format": 2, "what": "unknown"}))
    with pytest.raises(InputError, match="Upgrade coarm"):
        Run.open(run)


def test_out_never_overwrites(run, cli):
    before = {file.name: file.read_bytes() for file in run.iterdir()}
    result = cli("train", "reach", "--out", run)
    assert (result.code, "never overwrites" in result.err) == (2, True)
    assert {file.name: file.read_bytes() for file in run.iterdir()} == before


def test_two_trainings_cannot_share_a_folder(run, cli):
    with Run.open(run).held():
        assert "another coarm is training" in cli("train", "reach", "--resume", run).err
