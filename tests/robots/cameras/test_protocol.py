import itertools
from dataclasses import replace

import numpy as np
import pytest

from coarm.errors import CoarmError, InputError
from coarm.robots.cameras import live_frames
from coarm.vision.frame import Frame


class Replay:
    live = True

    def __init__(self, frames):
        self.capture = itertools.cycle(frames).__next__


def noisy_frames(count):
    rng = np.random.default_rng(0)
    depth = np.where(np.eye(4), np.nan, rng.random((count, 4, 4))).astype(np.float32)
    return [Frame(rng.integers(256, size=(4, 4, 3), dtype=np.uint8), each) for each in depth]


def test_one_repeated_frame_is_skipped():
    first, second, third = noisy_frames(3)
    assert live_frames(Replay([first, first, second, third]), 3) == [first, second, third]


@pytest.mark.parametrize("part", ["color", "depth"])
def test_either_sensor_freezing_is_noticed(part):
    frames = noisy_frames(5)
    with pytest.raises(CoarmError, match="frozen"):
        live_frames(Replay([replace(frame, **{part: getattr(frames[0], part).copy()}) for frame in frames]))


def test_a_recording_is_not_live():
    (camera := Replay(noisy_frames(5))).live = False
    with pytest.raises(InputError, match="recording"):
        live_frames(camera)
