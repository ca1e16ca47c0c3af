"""How a picker turns a frame into a view."""

from dataclasses import dataclass, replace

import numpy as np

from coarm.tasks.pick.view import CANDIDATES, View, Zone, look, survey, survey_all
from coarm.vision.frame import Frame
from coarm.vision.heightmap import Heightmap
from coarm.vision.poses import make_pose


@dataclass(frozen=True)
class Eye:
    cup_radius: float = 0.012
    screened: bool = True
    """Otherwise `view` also offers cells that are plainly no place for a cup."""
    curved: bool = True
    """Whether a pick's normal comes from a curved fit, or from a plane."""
    wider: float = 0.0
    """How far past the rim that fit reaches, to average out ripples in the depth."""
    shift: tuple[float, float] = (0.0, 0.0)
    """Along the base's x and y: where things truly are, less where the camera's pose puts them."""

    def corrected(self, base_from_camera: np.ndarray) -> np.ndarray:
        return make_pose((*self.shift, 0)) @ base_from_camera

    def survey(self, heightmap: Heightmap, on_objects: np.ndarray, most: int | None = CANDIDATES) -> View:
        """Of a heightmap that was made with the `corrected` pose."""
        return self._own(survey(heightmap, on_objects, self.cup_radius, most))

    def offer(self, heightmap: Heightmap, on_objects: np.ndarray, zone: Zone, most: int = CANDIDATES) -> View:
        if self.screened or on_objects.sum() <= 20:
            return self.survey(heightmap, on_objects, most)
        return self._own(survey_all(heightmap, zone.inside(heightmap.area), 4 * CANDIDATES))

    def view(self, frame: Frame, base_from_camera: np.ndarray, zone: Zone, most: int = CANDIDATES) -> View:
        return self.offer(*look(frame, self.corrected(base_from_camera), zone), zone, most)

    def _own(self, view: View) -> View:
        return replace(view, cup_radius=self.cup_radius, curved=self.curved, wider=self.wider)
