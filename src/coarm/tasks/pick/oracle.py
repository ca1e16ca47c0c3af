"""The ceiling: a picker that knows every surface, and tries a pick in private before it makes it."""

import itertools
from collections.abc import Iterator

import mujoco
import numpy as np

from coarm.physics.bench import KNOCK, Bench
from coarm.physics.suction import Vector
from coarm.tasks.pick.picks import MAX_TILT, within_cone

_SPACING, _SIDE, _EYE_HEIGHT = 0.0015, 73, 2.0
_OFFSETS = (np.indices((_SIDE, _SIDE)).reshape(2, -1).T - _SIDE // 2) * _SPACING
_RAYS = np.column_stack([_OFFSETS, np.full(len(_OFFSETS), -_EYE_HEIGHT)])
_MIDDLE_OUT = np.argsort(np.linalg.norm(_OFFSETS, axis=1))
_SEAL_TESTS, _LIFTS = 100, 6
_APART = 0.006


def oracle_pick(bench: Bench) -> tuple[Vector, Vector] | None:
    """From the top down, the first pick that lifts cleanly, or else lifts, or else frees a jam."""
    lifts = shakes = None
    before = bench.data.xipos[bench.remaining]
    for body in sorted(bench.remaining, key=lambda body: -bench.data.xipos[body, 2]):
        for pick in itertools.islice(_sealing_picks(bench, body), _LIFTS):
            with bench.undone():
                outcome = bench.attempt(*pick)
                if not outcome.lifted and np.abs(bench.data.xipos[bench.remaining] - before).max() > KNOCK:
                    shakes = shakes or pick
            if outcome.lifted and not outcome.collided:
                return pick
            if outcome.lifted:
                lifts = lifts or pick
                break
    return lifts or shakes


def _sealing_picks(bench: Bench, body: int) -> Iterator[tuple[Vector, Vector]]:
    """Points of the body where the rim seals and the tool fits, nearest its centre of mass first."""
    model, count = bench.model, len(_RAYS)
    eye = bench.data.xipos[body] + [0, 0, _EYE_HEIGHT]
    geoms, distances, normals = np.empty(count, np.int32), np.empty(count), np.empty((count, 3))
    mujoco.mj_multiRay(
        model, bench.data, eye, _RAYS.ravel(), None, True, -1, geoms, distances, normals.ravel(), count, 9
    )
    points, on_body = eye + distances[:, None] * _RAYS, model.geom_bodyid[geoms] == body
    usable = _MIDDLE_OUT[(on_body & (normals[:, 2] > np.cos(MAX_TILT + 0.06)))[_MIDDLE_OUT]]
    # A ring somewhat inside the rim must pass too, and on this grid it is far cheaper to try.
    angles = np.arange(8) * np.pi / 4
    steps = np.round(0.8 * bench.cup.radius / _SPACING * np.array([np.cos(angles), np.sin(angles)]))
    ring = np.clip(usable[:, None] + (steps[0] * _SIDE + steps[1]).astype(int), 0, count - 1)
    spread = np.ptp(np.einsum("nrk,nk->nr", points[ring], normals[usable]), axis=1)
    usable = usable[on_body[ring].all(axis=1) & (spread <= bench.cup.give)]
    found = np.empty((0, 3))
    for index in usable[:: len(usable) // _SEAL_TESTS + 1]:
        point, normal = points[index], within_cone(normals[index])
        if not bench.inside(point) or (np.linalg.norm(found - point, axis=1) < _APART).any():
            continue
        touch = bench.touch(point, normal)
        if touch.seals and touch.body == body and not bench.obstructed(point, normal, body):
            found = np.vstack([found, point])
            yield point, normal
