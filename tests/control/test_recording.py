import numpy as np

from coarm.control.mover import Move
from coarm.control.recording import TraceFile
from coarm.robots.protocol import Steps


def test_a_long_wait_is_left_out_and_rows_are_on_disk_before_the_close(tmp_path):
    trace = TraceFile(tmp_path / "trace.csv", np.zeros(3))
    for second in range(100):
        if second == 90:
            trace.begin(Move("on", np.array([1.0, 2, 3])))
        joints = np.full((2, 6), max(second, 89) / 100)
        trace.add(Steps(second + np.array([0, 0.5]), joints, joints))
    rows = np.genfromtxt(trace.path, delimiter=",", names=True)
    trace.close()
    assert rows["t"][rows["episode"] == 0].max() < 3
    assert rows[rows["episode"] == 1]["t"].tolist() == np.arange(90, 100, 0.5).tolist()
    assert list(rows[-1])[-3:] == [1, 2, 3]
