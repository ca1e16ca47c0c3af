import mujoco
import numpy as np
import pytest

from coarm.arm.distance import segment_to_box, segment_to_segment
from coarm.cell.loading import default_cell
from coarm.physics.model import cell_spec

ALONG = np.linspace(0, 1, 301)[:, None]


def test_segment_distances_match_a_search():
    points = np.random.default_rng(0).uniform(-1, 1, (60, 4, 3))
    points[:10, 3] = points[:10, 2] + 0.5 * (points[:10, 1] - points[:10, 0])  # parallel
    found = np.linalg.norm(segment_to_segment(*points.swapaxes(0, 1))[1], axis=-1)
    for (a, b, c, d), distance in zip(points, found, strict=True):
        searched = np.linalg.norm((a + ALONG * (b - a))[:, None] - (c + ALONG * (d - c)), axis=-1).min()
        assert searched - 5e-3 <= distance <= searched + 1e-9


def test_box_distances_match_a_search():
    random = np.random.default_rng(1)
    start, end, low = random.uniform(-1, 1, (3, 500, 3))
    end[:100, :2] = start[:100, :2]  # along an axis
    high = low + random.uniform(0, 0.8, (500, 3))
    found = np.linalg.norm(segment_to_box(start, end, low, high)[1], axis=-1)
    points = start + ALONG[:, None] * (end - start)
    searched = np.linalg.norm(points - np.clip(points, low, high), axis=-1).min(axis=0)
    assert (found <= searched + 1e-9).all()
    assert (found >= searched - 5e-3).all()


@pytest.mark.parametrize("arm", ["ur3e", "ur10e", "ur20"])
def test_a_gap_closes_exactly_when_mujoco_finds_a_contact(arm):
    box = {"min": [0.25, -0.1, 0], "max": [0.45, 0.1, 0.4]}
    cell = default_cell(arm).changed(tool={"kind": "epick"}, obstacles=[box])
    joints = np.random.default_rng(2).uniform(-np.pi, np.pi, (1500, 6))
    model = cell_spec(cell).compile()
    data, touching = mujoco.MjData(model), []
    for data.qpos in joints:
        mujoco.mj_forward(model, data)
        touching.append(data.sensor("contacts").data[0] > 0)
    least = cell.limiter.gaps(joints).min(axis=1)
    assert 0.2 < np.mean(touching) < 0.9
    assert ((least < 0) == touching)[np.abs(least) > 1e-3].all()


def test_no_gap_closes_faster_than_its_bound():
    limiter = default_cell().changed(tool={"kind": "2f-85"}).limiter
    random = np.random.default_rng(3)
    joints = random.uniform(-np.pi, np.pi, (2000, 6))
    both = np.stack([joints, joints + random.uniform(-0.03, 0.03, joints.shape)])
    ends = limiter.collision.ends(limiter.kinematics.frames(both))
    gaps = limiter.collision.gaps(ends)
    assert (
        np.abs(gaps[1] - gaps[0]) <= limiter.collision.closing(both[1] - both[0], ends[1] - ends[0]) + 1e-9
    ).all()
