import contextlib
import json
import shutil

import pytest
import safetensors.numpy

from coarm import InputError, Run, default_cell
from coarm.runs.tensors import load_arrays
from coarm.training.settings import GymSettings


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


@pytest.mark.parametrize("name", ["settings.toml", "cell.toml"])
def test_a_file_cut_anywhere_is_refused_or_says_the_same(tmp_path, name):
    cell = default_cell().changed(obstacles=[{"min": [-0.8, -0.05, 0], "max": [-0.6, 0.05, 0.2]}])
    run = Run.open(Run.create(tmp_path / "run", "gym", GymSettings(env="Pendulum-v1"), [cell]).path)
    read = (lambda: run.cell().model_dump()) if name == "cell.toml" else lambda: run.settings(GymSettings)
    whole, expected = (run.path / name).read_bytes(), read()
    for length in range(len(whole)):
        (run.path / name).write_bytes(whole[:length])
        with contextlib.suppress(InputError):
            assert read() == expected


def test_a_flipped_bit_in_the_weights_is_noticed(run, cli):
    content = bytearray((run / "policy.safetensors").read_bytes())
    content[-1000] ^= 1
    (run / "policy.safetensors").write_bytes(content)
    result = cli("eval", run)
    assert (result.code, "checksum" in result.err) == (2, True)


def test_a_folder_from_the_first_release_opens(run):
    """It has neither checksums nor last keys."""
    arrays, notes = load_arrays(run / "policy.safetensors")
    safetensors.numpy.save_file(arrays, run / "policy.safetensors", {"coarm": json.dumps(notes)})
    (run / "run.json").write_text('{"format": 1, "kind": "reach", "cells": 1, "coarm": "0.1.0"}')
    assert (Run.open(run).policy().network.layers[0].weight == arrays["network.layers.0.weight"]).all()
    assert Run.open(run).cell().arm.model == "ur10e"
    (run / "cell.toml").write_text((run / "cell.toml").read_text().partition("[servo]")[0])
    with pytest.raises(InputError, match="cut short"):
        Run.open(run).cell()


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
