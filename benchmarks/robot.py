"""The figures in docs/real-arm.md. RUN is a folder from `coarm train reach`, and sets the arm.

    python benchmarks/robot.py goals RUN [--count 100] [--minutes 10] [--twin]
    python benchmarks/robot.py decision RUN
    python benchmarks/robot.py faults RUN          (a UR10e run)

For ROS 2: .ci/ros --exec python benchmarks/robot.py goals RUN --ros --count 20
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import faults
from emulated import COARM, emulator, eventually, own_host, ros_driver, write_cell

from coarm.cell.loading import load_cell
from coarm.control.session import open_session
from coarm.robots.ur.wire import RTDE_PORT
from coarm.runs.folder import Run
from coarm.tasks.reach.episodes import draw_goals
from coarm.workflows.reach_policy import ReachPolicy
from coarm.workflows.run import choose_reacher


def stand_in(options, folder):
    cell = write_cell(folder / "cell.toml", Run.open(options.run).cell().arm.model)
    return ros_driver(cell) if options.ros else emulator(cell, "--log", cell.with_suffix(".csv"))


def resident_mb(process_id):
    return int(Path(f"/proc/{process_id}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def spread(values):
    return dict(zip(("median", "p99", "max"), np.percentile(values, [50, 99, 100]).round(3), strict=True))


def goals(options, folder):
    """One connection, at full speed. Each goal gets a new lag, and the error is MuJoCo's own."""
    random, errors, memory, loads = np.random.default_rng(options.seed), [], [], []
    with stand_in(options, folder) as robot:
        cell, start = load_cell(robot.cell), np.array(robot.press()["joints"])
        with open_session(robot.address, cell, speed=1, yes=True, out=folder / "out") as session:
            reacher = choose_reacher(ReachPolicy.open(Run.open(options.run)), session.cell, twin=options.twin)
            mover, began = session.start("reach random goals."), time.monotonic()
            (stream,) = set(faults.children(os.getpid())) - {robot.process.pid}
            while len(errors) < options.count or time.monotonic() - began < 60 * options.minutes:
                goal = draw_goals(cell, random, 1)[0]
                robot.press(f"lag-ms {random.uniform(30, 60)}")
                reacher.reach(mover, goal)
                errors.append(1000 * np.linalg.norm(robot.press()["tool"] - goal))
                mover.go_home()
                memory.append((resident_mb(os.getpid()), resident_mb(stream)))
                loads.append(os.getloadavg()[0])
            seconds = time.monotonic() - began
    period, log = session.robot.identity.period, robot.cell.with_suffix(".csv")
    targets, arrivals = faults.received(log), np.loadtxt(log, delimiter=",", skiprows=1, usecols=0)
    gaps = np.diff(arrivals) / period
    return {
        "robot": session.robot.identity.name,
        "goals": len(errors),
        "within_1_mm": int(np.sum(np.array(errors) <= 1)),
        "error_mm": spread(errors),
        "first_target_from_arm_rad": np.abs(targets[0] - start).max(),
        "peak_speed_acceleration_jerk": faults.peaks(targets, period),
        "seconds": seconds,
        "targets": len(targets),
        "cycles_without_a_target": int(np.maximum(gaps.round() - 1, 0).sum()),
        "longest_gap_ms": 1000 * period * gaps.max(),
        "missed_cycles_as_reported": session.robot.missed_cycles,
        "late_decisions": session.robot.late_decisions,
        "mb_of_coarm_and_stream": {"after_goal_5": memory[min(4, len(memory) - 1)], "at_end": memory[-1]},
        "load": spread(loads),
    }


def decision(options, folder):
    """Every call of the policy and the limiter in 100 reaches in MuJoCo, from NumPy in to NumPy out."""
    run, times = Run.open(options.run), []
    with open_session("sim", run.cell(), out=folder / "out") as session:
        reacher = choose_reacher(ReachPolicy.open(run), session.cell)
        decide, mover = reacher.decide, session.start("")

        def timed(*arguments):
            began = time.perf_counter()
            plan = decide(*arguments)
            times.append(1000 * (time.perf_counter() - began))
            return plan

        reacher.decide = timed
        for goal in draw_goals(session.cell, np.random.default_rng(options.seed), options.count):
            reacher.reach(mover, goal)
    return {"decisions": len(times), "ms": spread(times)}


def fault_times(options, folder):
    """Seconds from each fault to the end of the command, and how far the tool went on."""
    rows = {}
    for fault in [*faults.CONTROLLER_FAULTS, *faults.COMMAND_FAULTS]:
        if options.ros and fault in ("drop-link", "protective-stop 1"):
            continue
        (own := folder / fault.replace(" ", "-")).mkdir()
        with (
            stand_in(options, own) as robot,
            faults.Command(faults.run_words(options.run, robot, own / "out"), own) as command,
        ):
            faults.wait_for_motion(robot)
            before, began = robot.press()["tool"], time.monotonic()
            robot.press(fault) if fault in faults.CONTROLLER_FAULTS else getattr(command, fault)()
            code, seconds = command.process.wait(), time.monotonic() - began
            eventually(lambda: robot.press()["speed"] < 1e-3)
            travel = 1000 * np.linalg.norm(np.subtract(robot.press()["tool"], before))
            rows[fault] = f"exit {code} after {seconds:.2f} s, {travel:.0f} mm"
    with socket.create_server((host := own_host(), RTDE_PORT)):
        robot.address, began = f"ur://{host}", time.monotonic()
        code = subprocess.run(
            [*COARM, *faults.run_words(options.run, robot, folder / "out")], capture_output=True
        ).returncode
        rows["a silent host"] = f"exit {code} after {time.monotonic() - began:.2f} s"
    return rows | {"load": os.getloadavg()[0]}


if __name__ == "__main__":
    measures = {"goals": goals, "decision": decision, "faults": fault_times}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("run", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=0)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--ros", action="store_true")
    parser.add_argument("--twin", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(measures[options.measure](options, Path(folder)), indent=1))
