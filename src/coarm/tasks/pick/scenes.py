"""A scene is objects on a bench and a camera above them, drawn for an exam or for training."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from coarm.physics.bench import Bench
from coarm.physics.camera import VGA, RayCamera
from coarm.physics.flaws import Flaws
from coarm.physics.items import SIDES, Form, ObjectSet, draw_items
from coarm.physics.pile import Layout, lay_out
from coarm.physics.suction import Cup
from coarm.tasks.pick.eye import Eye
from coarm.tasks.pick.view import CANDIDATES, MARGIN, View, Zone
from coarm.vision.frame import Frame
from coarm.vision.intrinsics import Intrinsics
from coarm.vision.poses import look_at, make_pose

# Square, since the area is, and as coarse as still leaves a reading in each cell: rays are most of the cost.
_TRAINING_LENS = Intrinsics(fx=400.0, fy=400.0, cx=143.5, cy=143.5, width=288, height=288)


@dataclass(frozen=True)
class SceneSettings:
    """The defaults are the standard task."""

    objects: ObjectSet = "mixed"
    layout: Layout = "heap"
    count: int = 10
    cube_side: float = 0.05
    own_forms: tuple[Form, ...] = ()
    odd_share: float = 0.0
    arch_share: float = 0.0
    zone: Zone = field(default_factory=Zone)
    cup: Cup = field(default_factory=Cup)
    camera: RayCamera = field(default_factory=lambda: RayCamera(VGA))
    camera_tilt_deg: float = 0.0
    calibration_error: float = 0.0
    """How far the camera is from where the picker believes it to be."""
    camera_shift: tuple[float, float] = (0.0, 0.0)
    """A level error on top of that, the same in every scene."""
    flaws: Flaws | None = None
    noisiest: float = 0.0016
    """Of the cameras that training draws."""
    printed: bool = False
    """Whether blotches of colour lie over the picture, as print does on real things."""


def close_up(settings: SceneSettings) -> SceneSettings:
    """For a network that reads fine shape: gentle curves, and an area so small that few pixels will do."""
    longest = max([SIDES[1], *(max(form.sides) for form in settings.own_forms)])
    x, y = (min(side, 4 * longest) for side in settings.zone.size)
    return replace(settings, zone=replace(settings.zone, size=(x, y)), arch_share=0.15, noisiest=0.002)


def randomised(settings: SceneSettings, random: np.random.Generator) -> SceneSettings:
    """One training scene's settings, so that the policy leans on no one camera, layout or palette."""
    camera = RayCamera(
        _TRAINING_LENS, depth_noise=random.uniform(0.0003, settings.noisiest), holes=random.uniform(0, 0.1)
    )
    if ripple := settings.camera.ripple:
        camera = replace(
            camera, ripple=ripple * random.uniform(0.5, 1.3), ripple_size=random.uniform(0.008, 0.02)
        )
    tote_height = settings.zone.tote_height or random.choice([0, 0, random.uniform(0.04, 0.12)])
    layouts: list[Layout] = ["heap", "heap", "heap", "heap", "half-stacked", "stacked"]
    return replace(
        settings,
        layout=layouts[random.integers(len(layouts))],
        zone=replace(settings.zone, tote_height=tote_height),
        odd_share=0.3,
        camera=camera,
        camera_tilt_deg=random.uniform(0, 12),
        calibration_error=random.choice([0, 0, random.uniform(0, 0.003)]),
        printed=random.random() < 0.3,
    )


class Scene:
    def __init__(self, settings: SceneSettings, random: np.random.Generator) -> None:
        self.settings, self._random = settings, random
        self.zone = zone = replace(settings.zone, floor=(0.0, 0.0, 0.0))
        items = draw_items(
            random,
            settings.objects,
            settings.count,
            cube_side=settings.cube_side,
            own=settings.own_forms,
            odd_share=settings.odd_share,
            arch_share=settings.arch_share,
        )
        items = settings.flaws.given_to(items, random) if settings.flaws else items
        poses = lay_out(random, items, settings.layout, zone.size)
        self.bench = Bench(
            items, poses, settings.cup, zone.size, zone.tote_height, random.uniform(0.15, 0.9, 3).tolist()
        )
        self._true_pose = overhead_pose(
            zone,
            settings.camera.intrinsics,
            np.radians(settings.camera_tilt_deg),
            random.uniform(0, 2 * np.pi),
        )
        error = random.normal(size=3)
        error = settings.calibration_error * error / np.linalg.norm(error) - (*settings.camera_shift, 0)
        self.base_from_camera = make_pose(error) @ self._true_pose

    def photograph(self) -> Frame:
        frame = self.settings.camera.render(self.bench.model, self.bench.data, self._true_pose, self._random)
        if self.settings.printed:
            colour = frame.require_color()
            blotches = self._random.integers(0, 256, (48, 48, 3), np.uint8)
            blotches = cv2.resize(blotches, colour.shape[1::-1], interpolation=cv2.INTER_NEAREST)
            cv2.addWeighted(colour, 0.5, blotches, 0.5, 0, colour)
        return frame

    def view(self, most: int = CANDIDATES, eye: Eye | None = None) -> View:
        eye = eye or Eye(self.settings.cup.radius)
        return eye.view(self.photograph(), self.base_from_camera, self.zone, most)


def overhead_pose(zone: Zone, lens: Intrinsics, tilt: float = 0.0, heading: float = 0.0) -> np.ndarray:
    """A camera just far enough above the zone to see all of it."""
    distance = 0.05 + max(zone.size[0] / 2 + MARGIN, zone.size[1] / 2 + MARGIN) * lens.fy / min(
        lens.cx, lens.cy
    )
    direction = [np.sin(tilt) * np.cos(heading), np.sin(tilt) * np.sin(heading), np.cos(tilt)]
    return look_at(np.add(zone.floor, distance * np.array(direction)), zone.floor)
