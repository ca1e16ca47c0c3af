import re
import shutil

import numpy as np
import pytest

from coarm import InputError
from coarm.arm.models import MODELS
from coarm.cell.loading import default_cell, load_cell
from coarm.cell.reachability import is_clear, joints_at, require_goals, require_reachable_workspace
from coarm.cell.writing import save_cell, template

ARM = '[arm]\nmodel = "ur10e"\n'


def load(tmp_path, text):
    (tmp_path / "cell.toml").write_text(text)
    return load_cell(tmp_path / "cell.toml")


def test_the_default_ur10e_cell_is_the_documented_one():
    cell = default_cell()
    assert (cell.workspace.min, cell.workspace.max) == ((-1, -0.5, 0.05), (-0.45, 0.5, 0.5))
    assert (cell.limits.speed, cell.limits.acceleration, cell.limits.jerk, cell.limits.tool_speed) == (
        1,
        5,
        200,
        1,
    )
    assert cell.arm.home_deg == (0, -90, 90, -90, -90, 0)


@pytest.mark.parametrize("arm", MODELS)
@pytest.mark.parametrize("tool", ["none", "epick", "2f-85"])
def test_every_default_workspace_is_reachable_without_contact(arm, tool):
    cell = default_cell(arm).changed(tool={"kind": tool})
    require_reachable_workspace(cell, arm)
    goals = np.random.default_rng(0).uniform(cell.workspace.min, cell.workspace.max, (300, 3))
    assert is_clear(cell, joints_at(cell, goals)).all()


def test_changing_the_kind_of_tool_brings_its_figures():
    assert default_cell().changed(tool={"kind": "epick"}).changed(tool={"kind": "2f-85"}).tool.tcp == (
        0,
        0,
        0.174,
    )


def test_the_template_loads_as_the_default_and_does_not_count_as_stating_the_tool(tmp_path):
    cell = load(tmp_path, template(default_cell("ur5e")))
    assert cell.model_dump() == default_cell("ur5e").model_dump()
    assert cell.unstated == ["tool.kind", "table.height"]


def test_the_commented_defaults_in_the_template_are_the_true_ones(tmp_path):
    text = template(default_cell()).partition("# [[obstacles]]")[0].replace("# calibration", "## calibration")
    cell = load(tmp_path, re.sub(r"^# (\w+ = )", r"\1", text, flags=re.M))
    assert cell.model_dump() == default_cell().model_dump()
    assert cell.unstated == []


def test_a_saved_cell_stands_alone(shared_data, tmp_path):
    (tmp_path / "mine").mkdir()
    shutil.copy(shared_data / "ur/calibration_no_licence/ur10e_sfp.yaml", tmp_path / "mine/own.yaml")
    cell = load(tmp_path / "mine", ARM + 'calibration = "own.yaml"\n[tool]\nkind = "EPick"')
    origins = cell.kinematics.origins
    save_cell(cell, tmp_path / "cell.toml")
    shutil.rmtree(tmp_path / "mine")
    again = load_cell(tmp_path / "cell.toml")
    assert (again.kinematics.origins == origins).all()
    assert (again.tool.kind, again.tool.tcp, again.unstated) == ("epick", (0, 0, 0.146), ["table.height"])


def test_the_default_workspace_follows_the_table(tmp_path):
    assert load(tmp_path, ARM + "[table]\nheight = -0.3").workspace.min[2] == pytest.approx(-0.25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "arm is missing"),
        ('[arm]\nmodel = "ur10f"', "unknown arm 'ur10f'"),
        ('[arm]\nmodle = "ur10e"', r"arm\.modle .* Did you mean model"),
        (ARM + "[limit]\nspeed = 1", "Did you mean limits"),
        (ARM + "[limits]\nspeed = 60", "not in degrees"),
        (ARM + "[limits]\nspeed = nan", "limits.speed"),
        (ARM + "[limits]\nspeed = true", "limits.speed"),
        (ARM + "[limits]\nacceleration = 0.1", "to stop"),
        (ARM + "[tool]\nkind = 'epic'", "Did you mean 'epick'"),
        (ARM + "[tool]\ntcp = [0, 0, 150]", r"tool\.tcp\[2\]"),
        (ARM + "[table]\nheight = 0.7", "home_deg .* would touch the table"),
        (ARM + "[workspace]\nmin = [0, 0, 0]", "min is above max in x"),
        (
            ARM + "[[obstacles]]\nmin = [0, 0, 0]\nmaxx = [1, 1, 1]",
            r"obstacles\[0\]\.maxx .* Did you mean max",
        ),
        (ARM + "[joints]\nmax_deg = [9, 9, 9, 9, 9, 9]", "elbow would be at 90 degrees"),
        (ARM + 'calibration = "gone.yaml"', "gone.yaml: cannot be read"),
        (ARM + "model = 3", "not valid TOML"),
        pytest.param(
            ARM + "[[obstacles]]\nmin = [5, 5, 5]\nmax = [6, 6, 6]\n" * 101, "at most 100", id="many"
        ),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_cell_names_the_field_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("workspace", "cause"),
    [
        ({"min": [-1.4, -0.5, 0.05]}, r"corner \(-1.4, -0.5, 0.5\) is 0\.2\d m beyond a UR10e's reach"),
        ({"min": [-1, -0.5, 0]}, "would touch the table"),
        ({"min": [-0.6, -0.6, 0.2], "max": [0.6, 0.6, 0.3]}, "the point"),
    ],
)
def test_a_workspace_out_of_reach_is_refused(workspace, cause):
    with pytest.raises(InputError, match=cause):
        require_reachable_workspace(default_cell().changed(workspace=workspace), "cell.toml")


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ([np.nan, 0, 0.1], "not finite"),
        ([0.7, 0, 0.2], "outside the workspace"),
        ([-0.7, 0, 0.1], r"obstacles\[0\]"),
    ],
)
def test_a_bad_goal_is_refused(goal, cause):
    cell = default_cell().changed(obstacles=[{"min": [-0.8, -0.05, 0], "max": [-0.6, 0.05, 0.2]}])
    with pytest.raises(InputError, match=cause):
        require_goals(cell, np.array([[-0.7, -0.3, 0.3], goal]), "goals.csv")


def test_a_default_workspace_follows_a_changed_table_and_arm():
    lowered = default_cell("ur5e").changed(limits={"speed": 0.5}).changed(table={"height": -0.2})
    assert np.subtract(lowered.workspace.min, default_cell("ur5e").workspace.min) == pytest.approx(
        [0, 0, -0.2]
    )
    assert default_cell().changed(arm={"model": "ur3e"}).workspace.max == default_cell("ur3e").workspace.max


def test_a_stated_workspace_stays_where_it_is():
    cell = default_cell().changed(workspace={"max": [-0.5, 0.4, 0.4]}).changed(table={"height": -0.2})
    assert (cell.workspace.max, cell.workspace.min[2]) == ((-0.5, 0.4, 0.4), -0.15)


def test_a_bad_change_names_its_key():
    with pytest.raises(InputError, match="Did you mean speed"):
        default_cell().changed(limits={"sped": 0.5})


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: &a [1]\nb: [*a, *a]", "aliases"), ("x: 1\nx: 2", "twice"), ("x: 2020-13-45", "month")],
)
def test_a_hostile_calibration_file_is_refused(tmp_path, text, cause):
    (tmp_path / "arm.yaml").write_text(text)
    (tmp_path / "cell.toml").write_text('[arm]\nmodel = "ur5e"\ncalibration = "arm.yaml"\n')
    with pytest.raises(InputError, match=cause):
        load_cell(tmp_path / "cell.toml")


def test_a_section_pasted_under_the_template_says_what_to_do(tmp_path):
    (tmp_path / "cell.toml").write_text(template(default_cell()) + '[camera]\nsource = "webcam://0"\n')
    with pytest.raises(InputError, match=r"camera.*Move these keys"):
        load_cell(tmp_path / "cell.toml")
