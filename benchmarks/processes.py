"""Timing whole processes, from cold caches."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def timed(*command, cache=None, at_most=0, gigabytes=0):
    """Runs with an empty compile cache, unless `cache` names one. The output's last line may be JSON.

    After `at_most` seconds it is ended. `gigabytes` caps the memory that it may allocate.
    """
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as out:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache or Path(empty, "cache"))}
        launch = [sys.executable, "-S", Path(__file__).with_name("launch.py"), used := Path(empty, "used")]
        words, began = list(map(str, [*launch, at_most, gigabytes, *command])), time.time()
        with subprocess.Popen(
            words, env=environment, stdout=out, stderr=subprocess.PIPE, text=True
        ) as process:
            said = [(time.time() - began, line) for line in process.stderr]
        seconds = time.time() - began
        out.seek(0)
        last = out.read().strip().rpartition("\n")[2]
        return SimpleNamespace(
            **json.loads(used.read_text()),
            began=began,
            seconds=seconds,
            first_word=said[0][0] if said else seconds,
            longest_silence=np.diff([0, *(moment for moment, _ in said), seconds]).max(),
            said="".join(line for _, line in said),
            json=json.loads(last) if last.startswith("{") else {},
        )


def coarm(*words, **options):
    return timed(sys.executable, "-m", "coarm", *words, **options)


def spread(values, digits=1):
    low, middle, high = np.percentile(values, [0, 50, 100])
    return f"{middle:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"
