"""The ways in which the stand-in for a real cell differs from all that training draws.

They were fixed before any learner was tuned on them. Do not ease them.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from coarm.physics.camera import RayCamera
from coarm.physics.flaws import Flaws
from coarm.tasks.pick.scenes import SceneSettings, close_up
from coarm.vision.intrinsics import Intrinsics

GapName = Literal["mixed", "camera", "cup", "porous", "glossy"]

# Over the heap, its pixels are as wide as those of the standard camera over the whole area.
_LENS = Intrinsics(fx=445.0, fy=445.0, cx=159.5, cy=159.5, width=320, height=320)


@dataclass(frozen=True)
class Gap:
    camera_shift: float = 0.0  # level, in a direction that the seed draws
    cup: tuple[float, float] | None = None  # radius and give, in place of those that the cell states
    cube_side: float = 0.05
    flaws: Flaws = Flaws()  # noqa: RUF009


GAPS: dict[GapName, Gap] = {
    "camera": Gap(camera_shift=0.016),
    "cup": Gap(cup=(0.024, 0.0007), cube_side=0.065),
    "porous": Gap(flaws=Flaws(porous_share=0.4)),
    "glossy": Gap(flaws=Flaws(glossy_share=0.8, gloss=0.0015)),
    "mixed": Gap(0.012, (0.018, 0.0012), 0.065, Flaws(porous_share=0.2, glossy_share=0.5, gloss=0.0005)),
}


def with_gap(scenes: SceneSettings, name: GapName, seed: int) -> SceneSettings:
    """The truth about the stand-in, which no learner may read. Its objects are cubes, as the thesis's are."""
    gap, cup = GAPS[name], scenes.cup
    heading, hue = np.random.default_rng([seed, 7]).random(2).tolist()
    shift = gap.camera_shift * np.exp(2j * np.pi * heading)
    return replace(
        scenes,
        objects="cubes",
        cube_side=gap.cube_side,
        zone=close_up(scenes).zone,
        cup=cup.resized(*gap.cup) if gap.cup else cup,
        camera=RayCamera(_LENS),
        camera_shift=(shift.real, shift.imag),
        flaws=replace(gap.flaws, porous_hue=hue),
    )
