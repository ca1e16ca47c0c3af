import io

import jax
import numpy as np
import pytest
from emulated import HOME, emulator, write_cell
from faults import peaks, received

import coarm
from coarm.cell.loading import default_cell, load_cell
from coarm.cell.reachability import joints_at
from coarm.control.mover import Mover
from coarm.control.session import slowed

CELL = default_cell()
GOAL = (-0.75, 0.05, 0.4)
WALL = "[[obstacles]]\nmin = [-1.2, 0.1, 0.0]\nmax = [-0.3, 0.14, 1.5]\n"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    with emulator(write_cell(folder / "cell.toml"), "--log", folder / "log.csv", "--lag-ms", 50) as robot:
        yield robot


@pytest.fixture
def robot(served):
    return served.reset()


@pytest.fixture
def run_on(robot, reach_run, cli):
    return lambda *flags: cli(
        "run", reach_run, "--robot", robot.address, "--cell", robot.cell, "--json", *flags
    )


def trace_of(done):
    return np.genfromtxt(done.json["trace"], delimiter=",", names=True)


@pytest.mark.parametrize("mode", [[], ["--twin"], ["--ik"]])
def test_each_mode_reaches_through_the_real_client(robot, run_on, mode):
    began = robot.press()["time"]
    done = run_on("--goal", *GOAL, "--speed", 1, "--yes", *mode)
    assert (done.code, done.json["reached"], done.json["stop_reason"]) == (0, True, None)
    true_error_mm = 1000 * np.linalg.norm(np.subtract(robot.press()["tool"], GOAL))
    assert true_error_mm < 1
    assert done.json["error_mm"] == pytest.approx(true_error_mm, abs=0.3)
    assert 0 < done.json["gap_mm"] < 60
    targets = received(robot.cell.with_name("log.csv"), began)
    assert targets[0] == pytest.approx(HOME, abs=2e-4)
    assert np.all(np.array(peaks(targets, 0.002)) <= [1, 5, 200])


def test_by_default_it_asks_moves_slowly_and_compiles_nothing_in_motion(robot, run_on, monkeypatch):
    began, events = robot.press()["time"], []
    drive = Mover.drive

    def noted(mover, *arguments):
        events.append("moving" if mover.robot.identity.real else "rehearsing")
        drive(mover, *arguments)

    def listener(name, *_, **__):
        events.extend(["compiled"] * ("compile" in name))

    monkeypatch.setattr(Mover, "drive", noted)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    jax.monitoring.register_event_duration_secs_listener(listener)
    try:
        done = run_on("--goal", *GOAL, "--home")
    finally:
        jax.monitoring.unregister_event_duration_listener(listener)
    assert done.code == 0
    assert "reach (-0.75, 0.05, 0.4), then go home" in done.err
    assert "compiled" in events
    assert events[events.index("moving") :] == ["moving", "moving"]
    targets = received(robot.cell.with_name("log.csv"), began)
    assert 0.2 < peaks(targets, 0.002)[0] <= 0.25
    assert (
        np.linalg.norm(np.diff(CELL.kinematics.tool_position(targets), axis=0), axis=-1).max() <= 0.25 * 0.002
    )
    assert robot.press()["joints"] == pytest.approx(HOME, abs=2e-4)


@pytest.mark.parametrize(("typed", "code"), [("\n", 1), ("", 2)])
def test_without_a_yes_the_controller_is_left_alone(robot, run_on, monkeypatch, tmp_path, typed, code):
    before = robot.press()["commands"]
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert run_on("--goal", *GOAL, "--ik").code == code
    assert robot.press()["commands"] == before
    assert not (tmp_path / "runs").exists()


def test_step_asks_before_each_move_and_a_far_arm_goes_home_first(robot, run_on, monkeypatch):
    robot.jog(HOME + np.eye(6)[0] * 0.5)
    monkeypatch.setattr("sys.stdin", io.StringIO("y\nn\n"))
    done = run_on("--goal", *GOAL, "--speed", 1, "--yes", "--step")
    assert (done.code, done.err.count("Go on?")) == (1, 2)
    assert robot.press()["joints"] == pytest.approx(HOME, abs=2e-4)


def test_an_arm_with_no_clear_way_home_is_refused(robot, reach_run, cli, tmp_path):
    cell = write_cell(tmp_path / "walled.toml", more=WALL)
    robot.jog(start := joints_at(load_cell(cell), np.array([-0.3, 0.8, 0.3])))
    done = cli("run", reach_run, "--robot", robot.address, "--cell", cell, "--home", "--yes")
    assert (done.code, "no clear path" in done.err) == (2, True)
    assert robot.press()["joints"] == pytest.approx(start, abs=1e-4)


def test_a_policy_for_another_arm_is_refused_before_connecting(reach_run, cli, tmp_path):
    done = cli("run", reach_run, "--cell", write_cell(tmp_path / "c.toml", "ur5e"), "--goal", -0.5, 0, 0.2)
    assert (done.code, "trained for a UR10e" in done.err) == (2, True)


def test_several_goals_in_sim_leave_a_trace_and_a_report(reach_run, cli, tmp_path):
    (tmp_path / "goals.csv").write_text("x,y,z\n-0.9,0.3,0.1\n-0.5,-0.4,0.4\n")
    done = cli("run", reach_run, "--goals", "goals.csv", "--home", "--out", "out", "--json")
    trace = trace_of(done)
    assert (done.code, len(done.json["goals"])) == (0, 2)
    assert np.diff(trace["t"]) == pytest.approx(0.002)
    for episode, goal in ((1, (-0.9, 0.3, 0.1)), (3, (-0.5, -0.4, 0.4))):
        last = list(trace[trace["episode"] == episode][-1])
        assert last[-3:] == pytest.approx(goal)
        assert CELL.kinematics.tool_position(np.array(last[2:8])) == pytest.approx(goal, abs=1e-3)
    assert "reached 2 of 2 goals" in (tmp_path / "out" / "report.html").read_text()
    assert "never overwrites" in cli("run", reach_run, "--home", "--out", "out").err


def test_python_takes_one_goal_and_text_paths(reach_run, tmp_path):
    assert coarm.run(str(reach_run), goal=GOAL, ik=True, out=str(tmp_path / "out")).reached


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "say where to go"),
        (["--goal", 0.7, 0, 0.3], "base frame"),
        (["--goal", "nan", 0, 0.3], "not finite"),
        (["--goal", *GOAL, "--speed", 25], "--speed"),
        (["--goal", *GOAL, "--speed", 0], "--speed"),
        (["--goal", *GOAL, "--twin", "--ik"], "not both"),
    ],
)
def test_bad_flags_are_refused(reach_run, cli, flags, words):
    done = cli("run", reach_run, *flags)
    assert (done.code, words in done.err) == (2, True)


def test_a_fast_cell_still_keeps_the_tool_slow_by_default():
    fast = CELL.changed(limits={"speed": 2.0, "tool_speed": 3.0})
    for speed, expected in ((None, (0.5, 0.25)), (0.2, (0.4, 0.25)), (0.5, (1.0, 1.5))):
        limits = slowed(fast, speed, real=True).limits
        assert (limits.speed, limits.tool_speed) == pytest.approx(expected)
