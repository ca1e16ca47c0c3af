import subprocess
import sys

import numpy as np
import pytest

from coarm.robots.state import RobotStopped
from coarm.robots.stream.messages import first_cycle
from coarm.robots.stream.targets import TargetQueue


def test_the_queue_agrees_with_a_plain_list_under_random_splices():
    random = np.random.default_rng(0)
    queue, expected = TargetQueue(np.zeros(6), 0.002), np.zeros((3000, 6))
    for cycle in range(2000):
        if random.random() < 0.1:
            first = max(cycle + int(random.integers(-5, 15)), 0)
            rows = expected[max(first - 1, 0)] + random.uniform(
                -0.002, 0.002, (random.integers(1, 40), 6)
            ).cumsum(0)
            assert queue.splice(first, rows) == (first >= cycle)
            if first >= cycle:
                expected[first:] = rows[-1]
                expected[first : first + len(rows)] = rows
        assert (queue.pop() == expected[cycle]).all()


@pytest.mark.parametrize(
    "rows",
    [np.zeros((3, 5)), np.zeros((3, 7)), np.zeros((0, 6)), np.full((3, 6), np.inf), np.full((3, 6), 0.02)],
)
def test_bad_rows_leave_the_queue_as_it_was(rows):
    queue = TargetQueue(np.zeros(6), 0.002)
    with pytest.raises(RobotStopped):
        queue.splice(0, rows)
    assert not queue.pop().any()


def test_decisions_start_on_the_first_cycle_that_is_not_before_them():
    for decision in (*range(20), 10**7 + 1):
        assert first_cycle(decision, 0.05, 0.002) == 25 * decision
        assert first_cycle(decision, 0.05, 0.008) == -(-25 * decision // 4)


def test_the_stream_process_loads_neither_jax_nor_mujoco():
    code = "import sys, coarm.robots.stream.__main__, coarm.robots.ur.link, coarm.robots.ros.description\n"
    code += "assert not {'jax', 'mujoco'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
