"""Every feature at its usual size and at ten times that, each as a whole process from an empty compile cache.

usage: python benchmarks/scaling.py FOLDER [--python-too | --starts] [WORDS_OF_A_ROW...]

FOLDER keeps the inputs, and the runs reach, routes and pick, which are trained if they are not there.
Commands also run as Python functions at their usual size, and with --python-too at both.
--starts only times how soon each command says its first word, which needs an idle machine.
"""

import os
import sys
from pathlib import Path

from processes import coarm, timed

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))
import sized_inputs as made  # noqa: E402

from coarm.commands import function_name  # noqa: E402

VGA = 640 * 480
RUNS = {
    "reach": ["reach"],
    "routes": ["reach", "--moving", "--cell", HERE.parent / "examples/cells/shelf.toml"],
    "pick": ["pick"],
}


def frame(pixels):
    return made.frame(*(round(side * (pixels / VGA) ** 0.5) for side in (640, 480)))


def call(command, *positional, **options):
    return command, positional, options


# What grows, its usual size, and the command at a size.
COMMANDS = {
    "`train reach`: agents": (1, lambda n: call("train reach", agents=n)),
    "`train reach`, 8,000 routes: obstacles": (
        3,
        lambda n: call("train reach", cell=made.cell_with_obstacles(n), steps=8000),
    ),
    "`train gym`, 2,000 steps: agents": (
        1,
        lambda n: call("train gym", "Pendulum-v1", steps=2000, arms_per_agent=1, agents=n),
    ),
    "`train pick`, 100 attempts: agents": (
        1,
        lambda n: call("train pick", objects="cubes", attempts=100, agents=n),
    ),
    "`train pick --real stand-in`: attempts": (
        3,
        lambda n: call("train pick", from_="pick", real="stand-in", agents=2, attempts=n),
    ),
    "`eval`, reach: episodes": (1000, lambda n: call("eval", "reach", episodes=n)),
    "`eval --trace`: episodes": (100, lambda n: call("eval", "reach", episodes=n, trace=fresh("trace.csv"))),
    "`eval`, 100 episodes: obstacles": (
        3,
        lambda n: call("eval", "reach", episodes=100, cell=made.cell_with_obstacles(n)),
    ),
    "`eval`, routes and RRT-Connect: episodes": (
        20,
        lambda n: call("eval", "routes", episodes=n, fixed=True, baseline=["rrt-connect"]),
    ),
    "`eval`, moving goals: episodes": (20, lambda n: call("eval", "routes", episodes=n, goal_speed=0.1)),
    "`eval`, pick: attempts": (100, lambda n: call("eval", "pick", attempts=n)),
    "`run --robot sim`: goals": (5, lambda n: call("run", "reach", robot="sim", goals=made.goals(n))),
    "`pick`: pixels": (VGA, lambda n: call("pick", "pick", **frame(n))),
    "`heightmap`: pixels": (VGA, lambda n: call("heightmap", **frame(n))),
    "`markers`: pixels": (VGA, lambda n: call("markers", made.marker_picture(n))),
    "`calibrate camera`: photos": (15, lambda n: call("calibrate camera", made.photos(n))),
    "`calibrate hand-eye`: poses": (
        15,
        lambda n: call("calibrate hand-eye", made.pose_pairs(n), mount="fixed"),
    ),
    "`view` of a cell: obstacles": (
        10,
        lambda n: call("view", made.cell_with_obstacles(n), port=0, seconds=0),
    ),
    "`view --trace`: rows": (30_000, lambda n: call("view", "reach", trace=made.trace(n), port=0, seconds=0)),
    "`export` of routes: obstacles": (
        3,
        lambda n: call("export", "routes", cell=made.cell_with_obstacles(n)),
    ),
    "`study`: runs": (2, lambda n: call("study", made.study_of(n), workers=1, out=fresh("study"))),
    "`tune`: trials": (
        2,
        lambda n: call("tune", made.search(), trials=n, seeds=1, target=0, workers=1, out=fresh("tune")),
    ),
    "`report`: runs": (3, lambda n: call("report", made.copies_of(Path("reach").resolve(), n))),
}
# The functions of scaling_loops.py.
LOOPS = {
    "`coarm/Reach-v0`, 1,000 steps: arms": (16, "reach_arms"),
    "`coarm/Reach-v0`, 16 arms: obstacles": (3, "reach_obstacles"),
    "`coarm/Pick-v0`: attempts": (30, "pick_attempts"),
    "`Picker`, 20 frames: objects": (10, "picker_objects"),
}


def fresh(name):
    return next(new for number in range(10**6) if not Path(new := f"{number}-{name}").exists())


def by_command_line(command, positional, options, at_most=0):
    words = [word for each in positional for word in (each if isinstance(each, list) else [each])]
    return checked(coarm(*command.split(), *words, *made.flags(options), at_most=at_most))


def by_python(command, positional, options):
    return checked(
        timed(
            sys.executable, "-c", f"import coarm; coarm.{function_name(command)}(*{positional}, **{options})"
        )
    )


def checked(done):
    """A short run may miss its target, but nothing may be refused or crash."""
    if not done.ended and (done.code not in (0, 1) or "Traceback" in done.said or "error:" in done.said):
        sys.exit(done.said)
    return done


def print_row(name, size, small, large, in_python=()):
    cells = [
        name,
        f"{size:,}",
        f"{small.cpu_seconds:.1f}, {large.cpu_seconds:.1f}",
        f"{small.megabytes:,.0f}, {large.megabytes:,.0f}",
        ", ".join(f"{each.cpu_seconds:.1f}" for each in in_python),
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    print(
        f"wall {small.seconds:.0f} and {large.seconds:.0f} s; longest silence {large.longest_silence:.0f} s",
        file=sys.stderr,
    )


def main(folder, *words):
    both, wanted = "--python-too" in words, [word for word in words if not word.startswith("--")]
    Path(folder).mkdir(exist_ok=True)
    os.chdir(folder)
    for name, training in RUNS.items():
        if not Path(name).exists():
            checked(coarm("train", *training, "--out", name))
    if "--starts" in words:
        for name, (size, case) in COMMANDS.items():
            print(f"{name}: {by_command_line(*case(size), at_most=2.2).first_word:.2f} s", flush=True)
        return
    print("| What grows | Usual | CPU seconds at 1x, 10x | Peak MB | From Python |\n|---|---|---|---|---|")
    for name, (size, case) in (COMMANDS | LOOPS).items():
        if wanted and not any(word in name for word in wanted):
            continue
        sizes = (size, 10 * size)
        if name in LOOPS:
            print_row(
                name,
                size,
                *(checked(timed(sys.executable, HERE / "scaling_loops.py", case, n)) for n in sizes),
            )
        else:
            in_python = [by_python(*case(n)) for n in sizes[: 1 + both]]
            print_row(name, size, *(by_command_line(*case(n)) for n in sizes), in_python)


if __name__ == "__main__":
    main(*sys.argv[1:])
