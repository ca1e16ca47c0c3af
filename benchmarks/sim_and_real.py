"""The figures in docs/sim-and-real.md, on seeds that nothing was tuned on.

python benchmarks/sim_and_real.py grid RUN [--gaps ...] [--seeds ...] [--methods ...] > rows.jsonl
python benchmarks/sim_and_real.py table rows.jsonl ...
python benchmarks/sim_and_real.py pause RUN      our computing between two attempts, with the stand-in's arm
python benchmarks/sim_and_real.py emulator RUN   30 attempts over ur://, with a camera pose that is 16 mm off

The grid uses the stand-in without its arm. Trials go on until one gives 95%. Our own method then
carries on to the end, for a last trial and one on novel objects.
"""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from pick_emulator import CELL, COARM, emulating

import coarm
from coarm.consensus.exchange import Consensus
from coarm.control.mover import Mover
from coarm.control.pick_moves import PickMoves
from coarm.errors import CoarmError
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.runs.folder import Run
from coarm.tasks.pick.bench_cell import BenchCell
from coarm.tasks.pick.gaps import GAPS
from coarm.tasks.pick.play import Exam, by_score
from coarm.tasks.pick.scenes import SceneSettings
from coarm.training import partners
from coarm.training.partner_hosts import in_a_process
from coarm.training.pick_settings import PickSettings
from coarm.training.real_journal import Journal
from coarm.training.real_start import inherit, read_start
from coarm.training.real_team import new_agent, real_team
from coarm.training.settings import merged
from coarm.training.sim_and_real import SimAndReal
from coarm.vision.pose_file import CameraPose, pose_json, read_pose
from coarm.vision.poses import make_pose
from coarm.workflows.real_options import inherited

BRISK = "[limits]\nspeed = 2.0\n[robot.gripper]\ntimeout = 0.5\n"
STATED = SceneSettings()
CHECKS, TARGETS, TRIAL, NOVEL = (5, 10, 15, 20, 30, 40, 60, 80, 110, 150), (0.8, 0.95), 100, 100
METHODS = {
    "ours": {},
    "alone": {"consensus": {"agents": 1}},
    "fit-alone": {"consensus": {"agents": 1}, "real": {"fit": True}},
    "no-fit": {"real": {"fit": False}},
}


class Hopeless(Exception):
    pass


def trial(exam, policy, attempts, target=0.0):
    """None as soon as the failures so far rule the target out, or all but do."""
    made = failed = 0

    def picker(scene):
        nonlocal made, failed
        for outcome in by_score(policy, policy.eye)(scene):
            made, failed = made + 1, failed + (not outcome.lifted)
            allowed = (1 - target) * made + 2.5 * (target * (1 - target) * made) ** 0.5 + 1
            if target and failed > min(allowed, (1 - target) * (attempts + 10)):
                raise Hopeless
            yield outcome

    with contextlib.suppress(Hopeless):
        return exam.take(picker, attempts)


def learn(source, gap, seed, method, exams, most):
    stated = merged({"seed": seed, "real": {"address": "bench", "gap": gap}}, METHODS[method])
    settings = PickSettings.model_validate(merged(inherited(source), stated))
    truth, wanted = settings.stand_in(STATED), settings.consensus
    exam = exams.setdefault((gap, seed), Exam(truth, seed, "check"))
    consensus = Consensus(wanted.build_graph(), wanted.build_rule(None)) if wanted.agents > 1 else None
    cell, row = BenchCell(truth, STATED.cup, 0.08, np.random.default_rng([seed, 10, 0])), {}
    with tempfile.TemporaryDirectory() as name:
        inherit(source, run := Run(Path(name), "pick", 0))
        start, left = read_start(run, settings, STATED.cup.radius), list(TARGETS)
        agent = new_agent(start, settings, STATED, truth.zone)
        with real_team(agent, start, settings, STATED, consensus, Journal(run.path)) as team:
            while (left or method == "ours") and len(team.history) < most:
                with contextlib.suppress(CoarmError):  # after twenty failures in a row, as a person might
                    team.advance(cell, patience=60)
                is_due = left and len(team.history) in CHECKS
                if is_due and (rates := trial(exam, team.policy(), TRIAL, left[0])):
                    while left and rates.counted_success_rate >= left[0]:
                        row[str(left.pop(0))] = [len(team.history), rates.success_rate, rates.cleared_rate]
    if method == "ours":
        for name, rates in {
            "zero": trial(exam, team.first_policy, 50),
            "end": trial(exam, team.policy(), TRIAL),
            "novel": trial(Exam(replace(truth, objects="novel"), seed), team.policy(), NOVEL),
        }.items():
            row[name] = [rates.attempts, rates.success_rate, rates.cleared_rate]
    return {"gap": gap, "seed": seed, "method": method} | row


def grid(options):
    source, exams = Run.open(options.paths[0]), {}
    for seed in options.seeds:
        for gap in options.gaps:
            for method in options.methods:
                print(json.dumps(learn(source, gap, seed, method, exams, options.most)), flush=True)


def table(options):
    groups = defaultdict(list)
    for path in options.paths:
        for row in map(json.loads, Path(path).read_text().splitlines()):
            groups[row["gap"], row["method"]].append(row)
    for (gap, method), rows in sorted(groups.items()):
        print(gap, method)
        for key in ("zero", *map(str, TARGETS), "end", "novel"):
            values = np.array([row.get(key, [np.inf, np.nan, np.nan]) for row in rows])
            rates = np.nanmedian(values[:, 1:], axis=0).round(3) if np.isfinite(values).any() else ""
            spread = np.sort(values[:, 1]).round(2)
            print(
                f"  {key:6} attempts {np.sort(values[:, 0])}, success and cleared {rates}, success {spread}"
            )


def pause(options):
    """All the time in a round, less that in which the arm moves or waits, or a frame is being made.

    Partners are in a process of their own, as beside a real arm, which would not wait for them.
    """
    spent, pauses, seconds = defaultdict(float), [], []

    def left_out(owner, name, *tallies):
        original = getattr(owner, name)

        def timed(*arguments, **named):
            began, before = time.perf_counter(), spent.copy()
            try:
                return original(*arguments, **named)
            finally:
                spent.update({each: before[each] + time.perf_counter() - began for each in tallies})

        return mock.patch.object(owner, name, timed)

    def advance(team, cell, *arguments, original=SimAndReal.advance, **named):
        began, clock = time.perf_counter(), cell._mover.state.time
        spent.clear()
        original(team, cell, *arguments, **named)
        seconds.append((took := time.perf_counter() - began, cell._mover.state.time - clock))
        pauses.append({name: took - idle for name, idle in spent.items()})

    with contextlib.ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
        for each in ((Mover, "drive"), (Mover, "wait"), (SimulatedCamera, "capture"), (partners, "wait")):
            stack.enter_context(left_out(*each, "between attempts", "in all"))
        for name in ("take", "drop_back"):  # these check each of the attempt's own moves
            stack.enter_context(left_out(PickMoves, name, "between attempts"))
        stack.enter_context(mock.patch("coarm.training.real_team.on_threads", in_a_process))
        stack.enter_context(mock.patch.object(SimAndReal, "advance", advance))
        (config := Path(folder) / "few.toml").write_text("[real]\ntrials_at = []\n")
        settings = {"attempts": 30, "seed": options.seeds[0], "gap": options.gaps[0], "config": config}
        print(
            coarm.train_pick(
                from_=options.paths[0], real="stand-in", out=f"{folder}/run", brief=True, **settings
            )
        )
    wall, simulated = np.sum(seconds, axis=0)
    for name in pauses[0]:
        first, *later = (each[name] for each in pauses)
        print(f"computing {name}: median {np.median(later):.3f} s, worst {max(later):.3f}, first {first:.3f}")
    print(f"{simulated:.0f} s of the stand-in's time took {wall:.0f} s")


def emulator(options):
    """A stop, as by an overloaded computer, is printed and then resumed from."""
    text = CELL.replace("ur5e", "ur5").replace("tote_height = 0.1", "tallest = 0.14") + BRISK
    with tempfile.TemporaryDirectory() as name:
        folder, host, status = Path(name), "127.6.1.1", {}
        with emulating(folder, text, host, "cubes", options.seeds[0], status) as cell:
            pose, out = folder / "camera" / "pose.json", [*options.paths, folder / "run"][1]
            pose.write_text(pose_json(CameraPose(make_pose((0.016, 0, 0)) @ read_pose(pose).matrix)))
            command = [*COARM, "train", "pick", "--real", f"ur://{host}", "--speed", "1", "--yes", "--json"]
            first = ["--from", options.paths[0], "--cell", cell, "--attempts", "30", "--out", out]
            for flags in (first, *[["--resume", out]] * 3):
                result = json.loads(subprocess.run([*command, *flags], stdout=subprocess.PIPE).stdout)
                print(result, flush=True)
                if not result.get("stop_reason"):
                    break
        print(json.dumps(status))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("what", choices=["grid", "table", "pause", "emulator"])
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--gaps", nargs="+", default=list(GAPS))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(200, 205))
    parser.add_argument("--methods", nargs="+", default=["ours", "alone"])
    parser.add_argument("--most", type=int, default=CHECKS[-1], help="real attempts")
    options = parser.parse_args()
    globals()[options.what](options)
