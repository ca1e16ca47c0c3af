"""Good input files of any size, for the limits on input and the scaling benchmark. Each gives its name."""

import itertools
from pathlib import Path

import cv2
import numpy as np
import tomlkit
from camera_scenes import WIDE, board_photos, hand_eye_pairs, random_boxes, table_with

from coarm import default_cell
from coarm.physics.camera import VGA, RayCamera
from coarm.runs.trace import HEADER, Trace, trace_rows
from coarm.vision.boards import Board
from coarm.vision.hand_eye_file import pairs_csv
from coarm.vision.image_files import encode_png
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.intrinsics_file import intrinsics_json
from coarm.vision.poses import look_at


def written(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def padded(name, content, size):
    """With comment lines."""
    return written(name, (content + ("# " + "x" * 97 + "\n") * (size // 100 + 1))[: size - 1] + "\n")


def cell_with(name="cell.toml", **sections):
    return written(name, tomlkit.dumps({"arm": {"model": "ur10e"}} | sections))


def cell_with_obstacles(count):
    """Low blocks in rows across the far side of the workspace."""
    corners = [(-1.0 + 0.025 * (index // 20), -0.5 + 0.05 * (index * 7 % 20)) for index in range(count)]
    boxes = [{"min": [x, y, 0], "max": [x + 0.02, y + 0.03, 0.1]} for x, y in corners]
    return cell_with(f"obstacles-{count}.toml", obstacles=boxes)


def cell_with_meshes(count, size=1000):
    corners = "".join(f"v {x} {y} {z}\n" for x, y, z in itertools.product((0, 0.05), repeat=3))
    faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
    return cell_with(
        f"meshes-{count}.toml", pick={"meshes": [padded("cube.obj", corners + faces, size)] * count}
    )


def goals(rows):
    box = default_cell().workspace
    points = np.random.default_rng(0).uniform(box.min, box.max, (rows, 3))
    np.savetxt(name := f"goals-{rows}.csv", points, "%.4f", ",", header="x,y,z", comments="")
    return name


def trace(rows):
    """One episode, with the base swinging."""
    times = 0.002 * np.arange(rows)
    joints = default_cell().home + np.outer(0.3 * np.sin(times), np.eye(6)[0])
    return written(f"trace-{rows}.csv", HEADER + trace_rows(Trace(0, times, joints, joints, np.zeros(3))))


def frame(width, height):
    """The options for nine boxes on a table, at this resolution."""
    random, scale, stem = np.random.default_rng(0), width / VGA.width, f"{width}x{height}"
    seen = RayCamera().render(*table_with(random_boxes(random)), look_at((0, 0, 0.7), (0, 0, 0)), random)
    depth, color = (
        cv2.resize(each, (width, height), interpolation=cv2.INTER_NEAREST)
        for each in (np.nan_to_num(seen.depth * 10_000).astype(np.uint16), seen.color)
    )
    fy = VGA.fy * height / VGA.height
    lens = Intrinsics(VGA.fx * scale, fy, (width - 1) / 2, (height - 1) / 2, width=width, height=height)
    return {
        "depth": written(f"depth-{stem}.png", encode_png(depth)),
        "color": written(f"color-{stem}.png", encode_png(color)),
        "intrinsics": written(f"camera-{stem}.json", intrinsics_json(lens, depth_unit=0.0001)),
    }


def marker_picture(pixels):
    marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50), 7, 60)
    page, side = np.tile(np.pad(marker, 50, constant_values=255), (3, 3)), round(pixels**0.5)
    return written(f"markers-{pixels}.png", encode_png(cv2.resize(page, (side, side))))


def photos(count):
    (folder := Path(f"photos-{count}")).mkdir(exist_ok=True)
    for number, color in enumerate(board_photos(Board(9, 6, 0.025), WIDE, np.random.default_rng(0), count)):
        written(folder / f"{number}.png", encode_png(color))
    return str(folder)


def pose_pairs(count):
    tools, markers, _ = hand_eye_pairs(np.random.default_rng(0), "fixed", count, noise=0.0003)
    return written(f"poses-{count}.csv", pairs_csv(tools, markers))


def study_of(runs):
    """Of short runs, on one seed."""
    grid = {"learner.learning_rate": np.geomspace(1e-4, 1e-2, runs).tolist()}
    group = {"train": "gym", "settings": {"env": "Pendulum-v1", "steps": 500}, "grid": grid}
    return written(
        f"study-{runs}.toml", tomlkit.dumps({"title": "Rates", "seeds": 1, "runs": {"sac": group}})
    )


def search():
    """Of short runs."""
    stated = {"train": "gym", "settings": {"env": "Pendulum-v1", "steps": 500}}
    stated["search"] = {"learner.learning_rate": [0.001 * step for step in range(1, 31)]}
    return written("search.toml", tomlkit.dumps(stated))


def copies_of(run, count):
    names = [f"copy-{count}-{number}" for number in range(count)]
    for name in names:
        if not Path(name).exists():
            Path(name).symlink_to(run)
    return names


def flags(options):
    """Python's options as the command line takes them."""
    pairs = [(f"--{name.rstrip('_').replace('_', '-')}", value) for name, value in options.items()]
    return [
        word
        for flag, value in pairs
        for word in ([flag] if value is True else [flag, *np.ravel(value).tolist()])
    ]
