"""What moves in the viewer: an arm, and a goal to drag."""

from typing import Any

import numpy as np
import trimesh
import viser

from coarm.arm.shapes import BASE
from coarm.cell.cell import Cell
from coarm.report.viewer.stage import Colour, placed

GOAL = (224, 83, 47)

_JOINT, _TUBE, _TOOL = (110, 165, 210), (190, 198, 206), (70, 82, 92)


class ArmFigure:
    """The capsules that the limiter sees. With a `ghost` colour, it can be seen through."""

    def __init__(self, server: viser.ViserServer, cell: Cell, name: str, ghost: Colour | None = None) -> None:
        self._kinematics = cell.kinematics
        self.root = server.scene.add_frame(f"/{name}", show_axes=False)
        self._links = {
            link: server.scene.add_frame(f"/{name}/{link}", show_axes=False) for link in range(BASE, 6)
        }
        for capsule in cell.capsules:
            span = np.subtract(capsule.end, capsule.start)
            pose = trimesh.geometry.align_vectors([0, 0, 1], span)
            pose[:3, 3] = np.add(capsule.start, capsule.end) / 2
            radius = capsule.radius + 0.002 * bool(ghost)  # so that it does not flicker over a solid one
            mesh = trimesh.creation.capsule(np.linalg.norm(span), radius, (16, 24), pose)
            own = _TOOL if capsule.link == 5 else _TUBE if capsule.name.endswith("arm") else _JOINT
            server.scene.add_mesh_simple(
                f"/{name}/{capsule.link}/{capsule.name}", mesh.vertices, mesh.faces, color=ghost or own,
                opacity=0.35 if ghost else None, cast_shadow=not ghost, receive_shadow=False,
            )  # fmt: skip
        self.stand(cell.home)

    def stand(self, joints: np.ndarray) -> None:
        for link, frame in enumerate(self._kinematics.frames(np.asarray(joints, float))):
            self._links[link].wxyz, self._links[link].position = placed(frame).values()


class GoalHandle:
    """A point to drag in the scene, or to type in the panel."""

    def __init__(self, server: viser.ViserServer, start: np.ndarray, scale: float = 0.2) -> None:
        self._position = np.round(start, 3)
        self._dragged = server.scene.add_transform_controls(
            "/goal", scale, disable_rotations=True, depth_test=False, position=self._position
        )
        server.scene.add_icosphere("/goal/ball", 0.01, GOAL)
        self._typed: Any = server.gui.add_vector3("Goal, m", self._position, step=0.001)

    def read(self) -> np.ndarray:
        for value in (self._dragged.position, self._typed.value):
            if np.isfinite(value).all() and not np.allclose(value, self._position, rtol=0, atol=5e-4):
                self.move(np.array(value, float))
                break
        return self._position

    def move(self, position: np.ndarray) -> None:
        self._position = np.round(np.clip(position, -10, 10), 3)
        self._dragged.position, self._typed.value = self._position, tuple(self._position.tolist())
