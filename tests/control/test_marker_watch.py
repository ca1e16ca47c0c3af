import numpy as np
import pytest

from coarm.control.marker_watch import MarkerWatch
from coarm.errors import CoarmError


def watching(period, count, speed=0.25):
    frames = [(period * frame, np.array([0, speed * period * frame, 0])) for frame in range(count)]
    watch = MarkerWatch(7, lambda: frames.pop(0))
    for _ in range(count):
        watch.poll()
    return watch, frames, period * (count - 1)


@pytest.mark.parametrize(("period", "patience"), [(1 / 30, 0.3), (0.2, 0.6), (0.5, 1.0)])
def test_any_frame_rate_gives_the_same_history_and_a_bounded_wait(period, patience):
    watch, _, last = watching(period, 80)
    watch.is_followed = True
    assert np.diff(watch.track(last + patience - 0.01).history()[:, 1]) == pytest.approx(0.25 * 0.05)
    for now in (last + patience + 0.01, last):
        with pytest.raises(CoarmError, match="marker 7 has vanished"):
            watch.track(now)


@pytest.mark.parametrize("position", [[0.05, 0, 0], [np.nan, 0, 0]])
def test_a_jump_starts_afresh_before_the_arm_follows_and_is_a_fault_after(position):
    watch, frames, last = watching(0.03, 5, speed=0)
    frames += [
        (last + 0.03, np.array(position)),
        (last + 0.06, np.zeros(3)),
        (last + 0.09, np.array(position)),
    ]
    watch.poll()
    assert watch.track(last + 0.03) is None
    watch.poll()
    watch.is_followed = True
    watch.poll()
    with pytest.raises(CoarmError, match="jumped"):
        watch.track(last + 0.09)
