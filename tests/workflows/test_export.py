import importlib.util
import json
import shutil

import jax
import numpy as np
import pytest
from piles import trained

import coarm
from coarm.cell.reachability import joints_at
from coarm.control.evaluation import score, standard_episodes
from coarm.runs import onnx_file
from coarm.tasks.pick.scenes import Scene, SceneSettings
from coarm.workflows.pick_policy import pick_policy

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("jax2onnx"), reason="needs the extra export")


def session_of(path):
    return onnx_file.runtime().InferenceSession(path)


def test_the_reach_file_alone_steers_an_arm_with_another_tool(cli, reach_run, tmp_path):
    cell_file = tmp_path / "cell.toml"
    cell_file.write_text('arm.model = "ur10e"\ntool.tcp = [0, 0, 0.03]\nrobot.address = "ur://arm.invalid"')
    result = cli("export", reach_run, "--cell", cell_file, "--out", "reach.onnx", "--json").json
    assert [port["name"] for port in result["inputs"]] == ["joints", "commands", "goal"]
    assert 0 < result["max_error"] <= 1e-5

    session, cell = session_of("reach.onnx"), coarm.load_cell(cell_file)
    facts = session.get_modelmeta().custom_metadata_map
    assert json.loads(facts["joint_order"])[0].startswith("shoulder_pan")
    assert (facts["rate_hz"], json.loads(facts["cell"])["tool"]["tcp"]) == ("20", [0, 0, 0.03])
    assert "LIMITER" in facts["leaves_out"]
    for private in (tmp_path, "arm.invalid", coarm.__path__[0]):
        assert str(private).encode() not in (tmp_path / "reach.onnx").read_bytes()

    limit = jax.jit(jax.vmap(cell.limiter.decide))

    def decide(plans, joints, goals):
        rows = zip(joints[:5], plans[:5, 1:4], goals[:5], strict=True)
        wanted = [session.run(None, {"joints": q, "commands": c, "goal": g})[0] for q, c, g in rows]
        return limit(plans[:5], np.array(wanted))

    assert score(cell, next(standard_episodes(cell, decide, 5, seed=3))).successes(0.001, 0.5).all()


def test_the_routes_file_crosses_the_wall_and_predicts_a_line(cli, trained_routes):
    assert cli("export", trained_routes.run).code == 0
    cell = coarm.Run.open(trained_routes.run).cell()
    start, goal = joints_at(cell, np.array([(-0.8, -0.3, 0.1), (-0.8, 0.3, 0.1)])).astype(np.float32)
    sightings = np.linspace((-0.7, -0.39, 0.3), (-0.7, 0, 0.3), 40, dtype=np.float32)
    inputs = {"start_joints": start, "goal_joints": goal, "sightings": sightings, "ahead": np.array(0.2, "f")}
    routes, position, velocity = session_of("policy.onnx").run(None, inputs)
    assert np.abs(routes[:, [0, -1]] - [start, goal]).max() < 1e-5
    assert (
        cell.limiter.gaps(np.linspace(start, goal, 40)).min()
        < 0
        < cell.limiter.gaps(routes).min((1, 2)).max()
    )
    assert position == pytest.approx([-0.7, 0.04, 0.3], abs=0.003)
    assert velocity == pytest.approx([0, 0.2, 0], abs=0.02)


def test_the_pick_file_scores_a_new_scene_as_the_policy_does(cli, tmp_path_factory):
    run = trained(tmp_path_factory).run
    assert [port["name"] for port in cli("export", run, "--json").json["outputs"]] == ["chance", "q"]
    view = Scene(SceneSettings("novel"), np.random.default_rng(7)).view()
    filled = np.resize(np.arange(len(view.cells)), 1024)
    inputs = {
        "heights": view.heightmap.heights,
        "colours": view.colours,
        "cells": view.cells[filled].astype(np.int32),
        "planes": view.planes[filled],
        "top": np.asarray(view.planes[:, 0].max()),
    }
    answers = np.array(session_of("policy.onnx").run(None, inputs))[:, : len(view.cells)]
    assert answers.max() > 0.5
    # A spoke that ends on the line between two cells may round either way.
    assert np.quantile(np.abs(answers - pick_policy(coarm.Run.open(run)).judge(view)), 0.995) < 1e-5


@pytest.mark.parametrize("fault", [lambda x: x + 3e-5, lambda x: x * np.nan, lambda x: x + (x > 0.85)])
def test_a_model_that_differs_is_refused(fault):
    cases = [[np.float32([value])] for value in np.linspace(0, 1, 10)]
    source = onnx_file.Exportable(lambda x: [2 * x], {"x": ""}, {"y": ""}, cases, {})
    model, _ = onnx_file.convert(source)
    assert onnx_file.check(model, source) == (0, 0)
    with pytest.raises(coarm.CoarmError, match="differs"):
        onnx_file.check(model, source._replace(function=lambda x: [2 * fault(x)]))


def test_it_replaces_no_file_and_takes_no_other_kind_of_run(cli, reach_run, tmp_path):
    (tmp_path / "old.onnx").write_text("mine")
    assert cli("export", reach_run, "--out", "old.onnx").code == 2
    assert (tmp_path / "old.onnx").read_text() == "mine"
    manifest = shutil.copytree(reach_run, tmp_path / "gym") / "run.json"
    manifest.write_text(manifest.read_text().replace("reach", "gym"))
    assert "needs a reach or pick run" in cli("export", "gym").err
