import numpy as np
import pytest
from emulated import emulator, write_cell

from coarm.cell.loading import load_cell
from coarm.cell.reachability import joints_at
from coarm.cell.writing import template


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    with emulator(write_cell(tmp_path_factory.mktemp("teach") / "cell.toml", "ur10", "epick")) as robot:
        robot.press("local")
        yield robot
        assert not robot.press()["commands"]


@pytest.fixture
def file(robot, tmp_path):
    text = template(load_cell(robot.cell)).replace("# kind =", "kind =").replace("# height =", "height =")
    (tmp_path / "cell.toml").write_text(text)
    return tmp_path / "cell.toml"


@pytest.fixture
def teach(robot, file, cli, monkeypatch):
    def lesson(points, *words):
        cell, left = load_cell(robot.cell), iter(points)

        def jog_and_press_enter():
            if (point := next(left, None)) is None:
                return "done"
            robot.jog(joints_at(cell, np.array(point)))
            return ""

        monkeypatch.setattr("builtins.input", jog_and_press_enter)
        return cli("teach", *words, "--robot", robot.address)

    return lesson


def test_all_four_kinds_are_written_and_the_comments_stay(teach, file):
    comments = [line for line in file.read_text().splitlines() if line.startswith("#")]
    assert teach([(-0.5, 0.3, 0.02), (-0.9, 0, 0.021), (-0.5, -0.3, 0.019)], "table").code == 0
    assert teach([(-0.5, 0.3, 0.1), (-0.9, -0.2, 0.3)], "workspace").code == 0
    assert teach([(-0.8, 0.4, 0.1), (-0.7, 0.5, 0.2)], "obstacle").code == 0
    assert teach([(-0.4, -0.6, 0.1), (-0.4, -0.5, 0.1)], "obstacle", "--margin", 0.05).code == 0
    assert teach([(-0.6, 0.1, 0.15)], "place", "--name", "red").code == 0
    assert teach([(-0.6, 0.2, 0.15)], "place", "--name", "blue").code == 0
    assert "It was" in teach([(-0.6, -0.1, 0.15)], "place", "--name", "red").out

    cell = load_cell(file)
    found = [(0, 0, cell.table.height), *cell.robot.places.values()]
    found += [corner for box in (cell.workspace, *cell.obstacles) for corner in (box.min, box.max)]
    expected = [(0, 0, 0.021), (-0.6, -0.1, 0.15), (-0.6, 0.2, 0.15), (-0.9, -0.2, 0.1), (-0.5, 0.3, 0.3)]
    expected += [(-0.81, 0.39, 0.021), (-0.69, 0.51, 0.21), (-0.45, -0.65, 0.021), (-0.35, -0.45, 0.15)]
    assert np.array(found) == pytest.approx(np.array(expected), abs=4e-4)
    assert set(comments) <= set(file.read_text().splitlines())


@pytest.mark.parametrize(
    ("points", "words", "complaint"),
    [
        ([(-0.5, 0.3, 0.02), (-0.9, 0, 0.05), (-0.5, -0.3, 0.02)], ["table"], "level"),
        ([(-0.5, 0, 0.02), (-0.7, 0, 0.02), (-0.9, 0.01, 0.02)], ["table"], "Spread them out"),
        ([(-0.5, 0.3, 0.002), (-0.9, -0.2, 0.3)], ["workspace"], "is unchanged"),
        ([(-0.8, -0.3, 0.1), (-0.5, 0, 0.6)], ["obstacle"], "home"),
        ([(-0.6, 0, 0.003)], ["place", "--name", "bin"], "cannot be reached"),
        ([], ["place"], "--name"),
        ([], ["place", "--name", 'a"]\n'], "--name"),
    ],
)
def test_bad_points_leave_the_cell_as_it_was(teach, file, points, words, complaint):
    before, done = file.read_text(), teach(points, *words)
    assert (done.code, complaint in done.err) == (2, True)
    assert file.read_text() == before


def test_a_calibrated_arm_is_refused_until_its_calibration_is_read(shared_data, tmp_path, cli):
    own = write_cell(tmp_path / "truth.toml", "ur5e")
    calibration = shared_data / "ur" / "calibration_no_licence" / "ur5e_pablotrelis.yaml"
    own.write_text(own.read_text().replace("[tool]", f'calibration = "{calibration}"\n[tool]'))
    file = write_cell(tmp_path / "cell.toml", "ur5e")
    with emulator(own) as robot:
        refused = cli("doctor", "--robot", robot.address, "--cell", file)
        assert (refused.code, "coarm teach calibration" in refused.out) == (1, True)
        assert cli("teach", "calibration", "--robot", robot.address).code == 0
        assert cli("doctor", "--robot", robot.address, "--cell", file).code == 0
        assert "already exists" in cli("teach", "calibration", "--robot", robot.address).err
    joints = np.random.default_rng(0).uniform(-3, 3, (100, 6))
    taught, true = (load_cell(path).kinematics.tool_position(joints) for path in (file, own))
    assert taught == pytest.approx(true, abs=1e-6)
