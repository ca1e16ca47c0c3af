"""What a pick policy sees and chooses: the point cloud, the Q map and the best picks."""

from collections.abc import Sequence

import matplotlib
import numpy as np
import viser

from coarm.arm.inverse import inverse
from coarm.cell.cell import Cell
from coarm.report.viewer.figures import ArmFigure
from coarm.report.viewer.server import readout
from coarm.report.viewer.stage import draw_cell
from coarm.tasks.pick.picks import Pick
from coarm.tasks.pick.view import CELL, View
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import pixel_rays
from coarm.vision.poses import format_point, frame_along, transform

PICKS = 5

_MOST_POINTS = 150_000
_BEST, _OTHERS = (0, 200, 60), (255, 255, 255)
_HOVER = 0.12  # metres from the pick to the tool, so that the tool does not hide it


class PickShow:
    """One frame. The map's frame is the base frame moved by `offset`. Without a cell there is no arm."""

    def __init__(
        self, server: viser.ViserServer, cell: Cell | None, offset: Sequence[float] = (0, 0, 0)
    ) -> None:
        self._server, self._cell, self._offset = server, cell, np.array(offset, float)
        if cell:
            draw_cell(server, cell, for_picking=True)
            self._arm = ArmFigure(server, cell, "arm", ghost=(110, 165, 210))
        server.scene.add_frame("/map", show_axes=False, position=self._offset)
        self._layers = {
            name: (
                server.scene.add_frame(f"/map/{name}", show_axes=False),
                server.gui.add_checkbox(label, True),
            )
            for name, label in (("cloud", "Point cloud"), ("q", "Q map"), ("picks", "Picks"))
        }
        self._write = readout(server)

    def step(self) -> None:
        for layer, checkbox in self._layers.values():
            layer.visible = checkbox.value

    def draw(
        self,
        frame: Frame,
        map_from_camera: np.ndarray,
        view: View,
        q: np.ndarray,
        picks: Sequence[Pick],
        *notes: str,
    ) -> None:
        scene, area = self._server.scene, view.heightmap.area
        points, colours = _cloud(frame)
        points = transform(map_from_camera, points)
        scene.add_point_cloud("/map/cloud/points", points, colours, point_size=0.003, precision="float32")
        shades = matplotlib.colormaps["plasma"](q / max(q.max(initial=0), 1e-9), bytes=True)[:, :3]
        cells = view.heightmap.positions(*view.cells.T) + np.array([0, 0, 0.004])
        scene.add_point_cloud(
            "/map/q/cells", cells, shades, point_size=1.6 * CELL, precision="float32", point_shading="flat"
        )
        ends = np.reshape(
            [
                [each.position + (0.05 if rank else 0.11) * each.normal, each.position]
                for rank, each in enumerate(picks)
            ],
            (-1, 2, 3),
        )
        colours = np.reshape([_OTHERS if rank else _BEST for rank in range(len(picks))], (-1, 3))
        scene.add_arrows(
            "/map/picks/arrows",
            ends,
            colours.astype(np.uint8),
            shaft_radius=0.003,
            head_radius=0.008,
            head_length=0.02,
        )

        middle, side = np.add(area.min, area.max) / 2 + self._offset, area.max[0] - area.min[0]
        self._server.initial_camera.look_at = middle[0], middle[1], area.min[2] + self._offset[2] + 0.05
        self._server.initial_camera.position = middle + side * np.array([-0.25, -0.5, 0.45])
        if self._cell:
            self._arm.stand(_over(self._cell, picks[0], self._offset) if picks else self._cell.home)
        ranks = [
            f"{rank}. {format_point(each.position + self._offset)}, Q {each.score:.2f}"
            for rank, each in enumerate(picks, start=1)
        ]
        key = f"The long arrow is the chosen pick. Blue is a Q of 0, and yellow {q.max(initial=0):.2f}."
        self._write(*notes, key if picks else "There is nothing to pick.", *ranks)


def _cloud(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    depth = frame.require_depth()
    thinned = (slice(None, None, int(np.ceil((depth.size / _MOST_POINTS) ** 0.5))),) * 2
    seen = np.isfinite(depth[thinned])
    points = (pixel_rays(frame.require_intrinsics())[thinned] * depth[thinned][..., None])[seen]
    return points, np.full(3, 150, np.uint8) if frame.color is None else frame.color[thinned][seen]


def _over(cell: Cell, pick: Pick, offset: np.ndarray) -> np.ndarray:
    sideways = cell.kinematics.tool_pose(cell.home)[:3, 0]
    pose = frame_along(-pick.normal, sideways, pick.position + offset + _HOVER * pick.normal)
    joints = inverse(cell.kinematics, pose, cell.home)
    return joints if np.isfinite(joints).all() else cell.home
