"""Small simulated scenes whose truth is known, for the camera tests and benchmarks."""

from dataclasses import replace

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from coarm.physics.camera import RayCamera
from coarm.physics.camera_scene import board_sheet
from coarm.vision.heightmap import Area
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.poses import look_at, make_pose

WIDE = Intrinsics(560.0, 563.0, 326.0, 233.0, (-0.22, 0.08, 0.001, -0.001, 0.0), 640, 480)
SQUARE = Area((-0.224, -0.224, 0.0), (0.224, 0.224, 0.3))


def table_with(boxes=()):
    """A table at z = 0. Each box is x, y, half its side, and its height."""
    geoms = "".join(
        f'<geom type="box" pos="{x} {y} {height / 2}" size="{half} {half} {height / 2}" rgba="1 0 0 1"/>'
        for x, y, half, height in boxes
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{geoms}</worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return model, data


def random_boxes(rng):
    """Nine boxes that do not touch, with sides and heights of 25 to 80 mm."""
    spots = [(x, y) for x in (-0.13, 0, 0.13) for y in (-0.13, 0, 0.13)]
    return [
        (*(spot + rng.uniform(-0.02, 0.02, 2)), rng.uniform(0.0125, 0.04), rng.uniform(0.025, 0.08))
        for spot in spots
    ]


def random_view(rng):
    return look_at((*rng.uniform(-0.2, 0.2, 2), rng.uniform(0.7, 0.8)), (0, 0, 0))


def true_heights(boxes, area=SQUARE, edge=0.006):
    """Heights by arithmetic alone, and which cells are more than `edge` from the side of a box."""
    x, y = np.meshgrid(*(np.arange(area.min[k] + area.cell / 2, area.max[k], area.cell) for k in (0, 1)))
    heights, away = np.zeros_like(x), np.ones_like(x, bool)
    for box_x, box_y, half, height in boxes:
        outside = np.maximum(abs(x - box_x), abs(y - box_y)) - half
        heights[outside < 0] = height
        away &= abs(outside) > edge
    return heights, away


def photo(sheets, lens=WIDE, rng=None):
    """Sheets posed in the frame of a camera that sees nothing else."""
    # It looks down from under the table.
    below = make_pose((0, 0, -1), (np.pi, 0, 0))
    return RayCamera(lens).render(
        *table_with(), below, rng, [replace(s, pose=below @ s.pose) for s in sheets]
    )


def facing_camera(position, tilt=(0, 0, 0)):
    return make_pose(position, tilt) @ make_pose(rotation_vector=(np.pi, 0, 0))


def board_photos(board, lens, rng, count, tilt=0.55):
    """Pictures of a board held at random, with all of it in view."""
    half = (
        np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        * (board.columns + 1, board.rows + 1)
        * board.square
        / 2
    )
    while count:
        distance = (
            rng.uniform(1.5, 2.6) * np.ptp(half) * lens.fx / lens.width * (lens.width / lens.height) ** 0.5
        )
        middle = lens.rays(rng.uniform(0.1, 0.9, 2) * (lens.width, lens.height)) * distance
        pose = facing_camera(middle, [*rng.uniform(-tilt, tilt, 2), 0]) @ make_pose(
            (0, 0, 0), (0, 0, rng.uniform(-3, 3))
        )
        pixels = lens.project(half @ pose[:3, :2].T + middle)
        if ((pixels > 8) & (pixels < (lens.width - 8, lens.height - 8))).all():
            count -= 1
            yield photo([board_sheet(board, pose)], lens, rng).color


def hand_eye_pairs(rng, mount, count=15, turn=0.4, noise=0.0):
    """`base_from_tool`, `camera_from_marker`, and the camera's true pose."""
    fixed = look_at((-1.1, 0.1, 1.0), (-0.6, 0, 0.2), right=(0, 1, 0))
    carried = make_pose(rng.uniform(-0.1, 0.1, 3), Rotation.random(rng=rng).as_rotvec())
    tools = np.array(
        [
            facing_camera(
                rng.uniform(-0.15, 0.15, 3) + np.array([-0.6, 0, 0.4]), rng.uniform(-1, 1, 3) * turn
            )
            for _ in range(count)
        ]
    )
    seen = (
        np.linalg.inv(fixed) @ tools @ carried
        if mount == "fixed"
        else np.linalg.inv(tools @ carried) @ make_pose((-0.6, 0, 0))
    )
    errors = np.array([make_pose(rng.normal(0, noise, 3), rng.normal(0, 3 * noise, 3)) for _ in range(count)])
    return tools, seen @ errors, fixed if mount == "fixed" else carried
