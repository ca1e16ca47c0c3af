import os
import sys
import time

import pytest

from coarm.training.processes import one_process


def test_a_worker_that_grows_keeps_its_state():
    pytest.importorskip("psutil", reason="loky watches a worker's memory only through psutil")

    def grow():
        sys.kept = b"x" * 400_000_000
        time.sleep(1.1)  # loky looks at most once a second

    with one_process(os.getpid) as worker:
        first = worker.submit(os.getpid).result()
        worker.submit(grow).result()
        assert worker.submit(lambda: (os.getpid(), len(sys.kept))).result() == (first, 400_000_000)
