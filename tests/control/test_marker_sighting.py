from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from coarm.cell.loading import default_cell
from coarm.control.camera_lookout import Lookout, camera_source, open_lookout
from coarm.control.marker_sighting import sight_marker
from coarm.errors import CoarmError, InputError
from coarm.physics.camera_scene import marker_sheet
from coarm.robots.cameras.simulated import SimulatedCamera
from coarm.robots.state import Identity
from coarm.vision.image_files import encode_png
from coarm.vision.poses import make_pose

SPOT = (-0.7, -0.1, 0.0)
CELL = default_cell().changed(camera={"marker_size": 0.05})


def lookout_over(poses, cell=CELL, **options):
    camera = SimulatedCamera.of_cell(cell, **options)
    if camera.pose.mount == "wrist":
        camera.sheets += [
            marker_sheet(k, make_pose((x, y, 0))) for k, (x, y) in enumerate([(-0.5, 0), (-0.6, -0.4)])
        ]
    lookout = Lookout(camera, cell, camera.pose, camera.capture().color)
    camera.sheets += [marker_sheet(582, pose) for pose in poses]
    return lookout


@pytest.mark.parametrize("has_depth", [True, False])
@pytest.mark.parametrize("mount", ["fixed", "wrist"])
def test_a_marker_is_placed_in_the_base_frame(mount, has_depth):
    lookout = lookout_over([make_pose(SPOT, (0, 0, 0.7))], mount=mount, has_depth=has_depth)
    joints = lookout.camera.data.qpos[:6] = CELL.home + np.array([0.03, 0.02, -0.02, 0, 0.01, 0.05])
    assert np.linalg.norm(sight_marker(lookout, 582, joints).position - SPOT) < 0.0015


@pytest.mark.parametrize("mount", ["fixed", "wrist"])
@pytest.mark.parametrize(
    "bump", [make_pose((0.003, 0, 0)), make_pose((0, 0, 0), (0, 0, 0.01)), make_pose((0.1, 0, 0))]
)
def test_a_camera_that_has_been_moved_is_not_trusted(mount, bump):
    lookout = lookout_over([make_pose(SPOT)], mount=mount, has_depth=False)
    lookout.camera.pose = replace(lookout.pose, matrix=lookout.pose.matrix @ bump)
    with pytest.raises(CoarmError, match="camera has moved"):
        sight_marker(lookout, 582, CELL.home)


@pytest.mark.parametrize(
    ("poses", "size", "cause"),
    [
        ([], 0.05, r"not in view.*sees 0 \(DICT_6X6_50\)"),
        ([make_pose(SPOT), make_pose((-0.7, 0.2, 0))], 0.05, "in view 2 times"),
        ([make_pose((-0.7, 0, 0.05), (0.9, 0, 0))], 0.05, "tilted"),
        ([make_pose(SPOT)], 0.055, "under the table"),
        ([make_pose(SPOT)], None, "camera.marker_size"),
    ],
)
def test_doubtful_sightings_are_refused(poses, size, cause):
    lookout = lookout_over(poses, CELL.changed(camera={"marker_size": size}), has_depth=False)
    with pytest.raises(CoarmError, match=cause):
        sight_marker(lookout, 582, CELL.home)


def test_a_moving_marker_is_refused():
    lookout = lookout_over([make_pose(SPOT)], has_depth=False)
    capture = lookout.camera.capture

    def slide():
        lookout.camera.sheets[-1].pose[1, 3] += 0.004
        return capture()

    lookout.camera.capture = slide
    with pytest.raises(CoarmError, match="is moving"):
        sight_marker(lookout, 582, CELL.home)


def test_the_emulators_camera_cannot_guide_another_robot():
    cell, driver = (
        CELL.changed(camera={"source": "stand-in://127.0.0.1:30200"}),
        SimpleNamespace(identity=Identity("ROS", 0.002)),
    )
    with pytest.raises(InputError, match="cannot guide ROS"):
        camera_source(cell, driver)


def test_a_cell_must_name_a_source_a_pose_and_a_reference_with_something_in_it(tmp_path):
    (tmp_path / "bare.png").write_bytes(encode_png(np.full((48, 64), 128, np.uint8)))
    keys = {"source": str(tmp_path), "pose": tmp_path / "pose.txt", "reference": tmp_path / "bare.png"}
    for count, missing in enumerate(["source", "pose", "reference", "reference"]):
        cell = CELL.changed(camera=dict(list(keys.items())[:count]))
        with pytest.raises(InputError, match=f"camera.{missing}"), open_lookout(cell):
            pass
