import numpy as np
import pytest
from piles import bench_of, item, photograph, standing, trained

import coarm


@pytest.fixture
def run(tmp_path_factory):
    return trained(tmp_path_factory).run


def test_a_failed_pick_is_not_offered_until_the_pile_changes(run):
    cell = coarm.default_cell().changed(pick={"centre": (0, 0)})
    frame, pose = photograph(bench_of([item(), item()], standing((0.1, 0, 0), (-0.1, 0, 0))))
    counts = np.nan_to_num(frame.depth * 1000).round().astype(np.uint16)
    frame = coarm.Frame.from_arrays(counts, frame.intrinsics, frame.color[..., ::-1], depth_unit=0.001)
    picker = coarm.Picker(run, cell, pose)
    first = picker(frame)[0]
    assert np.abs(first.position) == pytest.approx([0.1, 0, 0.05], abs=0.013)

    picker.failed(first)
    assert {np.sign(pick.position[0]) for pick in picker(frame)} == {-np.sign(first.position[0])}
    assert picker(photograph(bench_of([item()], standing((0, 0.15, 0))))[0])
    assert len({np.sign(pick.position[0]) for pick in picker(frame, count=20)}) == 2
    with pytest.raises(coarm.InputError, match="latest frame"):
        picker.failed(first)


def test_raw_counts_and_a_bad_pose_are_refused(run):
    with pytest.raises(coarm.InputError, match="from_arrays"):
        coarm.Frame(depth=np.ones((4, 4), np.uint16))
    with pytest.raises(coarm.InputError, match="metres"):
        coarm.Picker(run, pose=np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 800], [0, 0, 0, 1]]))
