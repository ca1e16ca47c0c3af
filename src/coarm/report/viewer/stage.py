"""What stands still in a cell: the table, the boxes, the places and the camera."""

import numpy as np
import viser
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from coarm.cell.cell import Cell
from coarm.report.boxes import EDGES, corners_of
from coarm.tasks.pick.of_cell import SUCTION_TOOLS, zone_of
from coarm.vision.pose_file import read_pose

Colour = tuple[int, int, int]

_TABLE, _OBSTACLE, _WORKSPACE, _PICK_AREA = (226, 219, 207), (200, 155, 105), (70, 150, 105), (150, 90, 170)


def draw_cell(server: viser.ViserServer, cell: Cell, for_picking: bool = False) -> None:
    scene, height = server.scene, cell.table.height
    middle = np.add(cell.workspace.min, cell.workspace.max) / 2
    reach = cell.reach
    server.initial_camera.look_at = (middle[0] / 2, middle[1] / 2, height + 0.25 * reach)
    server.initial_camera.position = server.initial_camera.look_at + reach * np.array([-0.7, -1.2, 0.65])
    scene.add_grid(
        "/cell/table", 3 * reach, 3 * reach, cell_size=0.1, section_size=0.5, plane_color=_TABLE,
        plane_opacity=1.0, position=(0, 0, height - 0.002),
    )  # fmt: skip
    scene.add_frame("/cell/base", axes_length=0.3 * reach, axes_radius=0.003)
    for index, box in enumerate(cell.obstacles):
        sides, centre = np.maximum(np.subtract(box.max, box.min), 1e-3), np.add(box.min, box.max) / 2
        scene.add_box(f"/cell/obstacle-{index}", _OBSTACLE, sides, opacity=0.75, position=centre)
    if not for_picking:
        _outline(server, "workspace", cell.workspace.min, cell.workspace.max, _WORKSPACE)
    if for_picking or cell.tool.kind in SUCTION_TOOLS:
        zone = zone_of(cell)
        half, walls = np.array([*zone.size, 0]) / 2, (0, 0, max(zone.tote_height, 0.008))
        _outline(server, "pick area", zone.floor - half, zone.floor + half + walls, _PICK_AREA)
    for name, point in cell.robot.places.items():
        scene.add_icosphere(f"/cell/places/{name}", 0.012, _PICK_AREA, position=point)
        scene.add_label(f"/cell/places/{name}/label", name)
    if cell.camera.pose and (camera := read_pose(cell.camera.pose)).parent == "base":
        scene.add_camera_frustum(
            "/cell/camera", 0.8, 4 / 3, scale=0.06, thickness=0.003, **placed(camera.matrix)
        )


def placed(pose: np.ndarray) -> dict:
    """A 4x4 pose as viser takes it."""
    return {"wxyz": Rotation.from_matrix(pose[:3, :3]).as_quat(scalar_first=True), "position": pose[:3, 3]}


def draw_path(server: viser.ViserServer, name: str, points: np.ndarray, colour: Colour) -> None:
    segments = np.stack([points[:-1], points[1:]], axis=1)
    server.scene.add_line_segments(name, segments, colour, thickness=3, thickness_units="screen")


def _outline(server: viser.ViserServer, name: str, low: ArrayLike, high: ArrayLike, colour: Colour) -> None:
    corners = corners_of(low, high)
    server.scene.add_line_segments(
        f"/cell/{name}", corners[EDGES], colour, thickness=2, thickness_units="screen"
    )
    server.scene.add_label(f"/cell/{name}/label", name, position=corners[1])
