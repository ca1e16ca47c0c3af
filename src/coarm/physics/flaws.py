"""What real objects have and training's do not: pores that leak, and gloss that spoils the depth."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coarm.physics.items import Item

_HUE_SPREAD, _HUE_APART = 0.025, 0.1  # of a turn


@dataclass(frozen=True)
class Flaws:
    porous_share: float = 0.0
    porous_hue: float = 0.0
    """Porous things are one product, of one colour, and nothing else is of nearly that hue."""
    glossy_share: float = 0.0
    gloss: float = 0.0
    """The ripple in the depth of glossy things, in metres."""

    def given_to(self, items: Sequence[Item], random: np.random.Generator) -> list[Item]:
        porous, glossy = (
            random.permutation(len(items)) < round(share * len(items))
            for share in (self.porous_share, self.glossy_share)
        )
        return [
            replace(item, colour=self._colour(item, leaks, random), porous=leaks, gloss=shines * self.gloss)
            for item, leaks, shines in zip(items, porous.tolist(), glossy.tolist(), strict=True)
        ]

    def _colour(self, item: Item, leaks: bool, random: np.random.Generator) -> tuple[float, float, float]:
        if not self.porous_share:
            return item.colour
        hue, saturation, value = colorsys.rgb_to_hsv(*item.colour)
        hue = _HUE_APART + hue * (1 - 2 * _HUE_APART)
        if leaks:
            hue, saturation, value = random.uniform((-_HUE_SPREAD, 0.65, 0.6), (_HUE_SPREAD, 0.9, 0.95))
        return colorsys.hsv_to_rgb((self.porous_hue + hue) % 1, saturation, value)
