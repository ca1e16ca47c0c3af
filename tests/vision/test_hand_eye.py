import numpy as np
import pytest
from camera_scenes import hand_eye_pairs

from coarm.errors import InputError
from coarm.vision.hand_eye import solve_hand_eye
from coarm.vision.poses import make_pose, turn_deg


@pytest.mark.parametrize("mount", ["fixed", "wrist"])
@pytest.mark.parametrize(("seed", "turn"), [(0, 0.3), (1, 0.6), (2, 1.8)])
def test_exact_poses_give_the_exact_answer_up_to_half_turns(mount, seed, turn):
    tools, seen, truth = hand_eye_pairs(np.random.default_rng(seed), mount, turn=turn)
    np.testing.assert_allclose(solve_hand_eye(tools, seen, mount).camera, truth, atol=1e-6)


@pytest.mark.parametrize("mount", ["fixed", "wrist"])
@pytest.mark.parametrize("seed", range(3))
def test_a_flipped_marker_and_a_late_picture_are_left_out(mount, seed):
    tools, seen, truth = hand_eye_pairs(np.random.default_rng(seed), mount, count=20, noise=0.0003)
    seen[3] = seen[3] @ make_pose(rotation_vector=(0.7, 0, 0))
    seen[11] = seen[10]
    fit = solve_hand_eye(tools, seen, mount)
    assert np.flatnonzero(~fit.used).tolist() == [3, 11]
    assert np.linalg.norm((fit.camera - truth)[:3, 3]) < 0.002
    assert turn_deg(fit.camera, truth) < 0.2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": 4}, "too few"),
        ({"turn": 0}, "too little"),
        ({"turn": 0.05}, "too little"),
        ({"turn": np.array([0, 0, 1.5])}, "too little"),
        ({"noise": 0.03}, "disagree"),
    ],
)
def test_poses_that_cannot_fix_the_answer(options, cause):
    tools, seen, _ = hand_eye_pairs(np.random.default_rng(0), "wrist", **options)
    with pytest.raises(InputError, match=cause):
        solve_hand_eye(tools, seen, "wrist")


def test_repeats_of_a_pose_do_not_count():
    tools, seen, _ = hand_eye_pairs(np.random.default_rng(0), "wrist", count=3)
    with pytest.raises(InputError, match="3 different poses"):
        solve_hand_eye(np.tile(tools, (5, 1, 1)), np.tile(seen, (5, 1, 1)), "wrist")


def test_a_wrong_marker_size_is_refused():
    tools, seen, _ = hand_eye_pairs(np.random.default_rng(0), "fixed", noise=0.0003)
    seen[:, :3, 3] *= 1.05
    with pytest.raises(InputError, match=r"(4.9|5.0|5.1)% too large"):
        solve_hand_eye(tools, seen, "fixed")
