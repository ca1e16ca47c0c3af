"""Piles built by hand, and one trained picking run that all tests share."""

import functools
from unittest import mock

import numpy as np

from coarm.physics import shapes
from coarm.physics.bench import Bench
from coarm.physics.camera import RayCamera
from coarm.physics.items import Form, Item
from coarm.physics.suction import Cup
from coarm.tasks.pick.scenes import overhead_pose
from coarm.tasks.pick.view import Zone, look, survey
from coarm.workflows import train_pick

UP = np.array([0.0, 0, 1])
CUBE = (0.05, 0.05, 0.05)


def item(shape=shapes.box, sides=CUBE, mass=0.1, colour=(0.9, 0.1, 0.1)):
    return Item(Form(shape.__name__, shape(*sides), sides), mass, colour)


def standing(*positions):
    return np.array([[*position, 1, 0, 0, 0] for position in positions], float).reshape(-1, 7)


def bench_of(items, poses, tote_height=0.0, **cup):
    return Bench(items, poses, Cup(**cup), Zone().size, tote_height)


def photograph(bench, seed=0):
    pose = overhead_pose(Zone(), RayCamera().intrinsics)
    return RayCamera().render(bench.model, bench.data, pose, np.random.default_rng(seed)), pose


def view_of(bench, seed=0, **zone):
    return survey(*look(*photograph(bench, seed), Zone(**zone)), bench.cup.radius, most=None)


def short_exams(attempts=12):
    return mock.patch.multiple(train_pick, RESULT_ATTEMPTS=attempts, CHECK_ATTEMPTS=attempts)


def trained(tmp_path_factory):
    """On mixed objects, for about half of the default attempts. Tests must not change its folder."""
    return _trained(tmp_path_factory.getbasetemp() / "trained-pick")


@functools.cache
def _trained(folder):
    with short_exams(60):
        return train_pick.train_pick(attempts=600, out=folder)
