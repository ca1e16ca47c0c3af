"""Timing whole processes, from cold caches."""

import json
import os
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace

import numpy as np


def timed(*command, cache=None):
    """Runs with an empty compile cache, unless `cache` names one. The output's last line may be JSON."""
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache or empty)}
        began = time.time()
        process = subprocess.Popen(
            list(map(str, command)),
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        last = process.stdout.read().strip().rpartition("\n")[2]
        usage = os.wait4(process.pid, 0)[2]
        process.wait()
    result = json.loads(last) if last.startswith("{") else {}
    return SimpleNamespace(
        began=began, seconds=time.time() - began, megabytes=usage.ru_maxrss / 1024, json=result
    )


def coarm(*words, **options):
    return timed(sys.executable, "-m", "coarm", *words, **options)


def spread(values, digits=1):
    low, middle, high = np.percentile(values, [0, 50, 100])
    return f"{middle:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"
