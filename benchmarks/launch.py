"""Runs a command under caps, and saves what it used. It is small, since a child's peak counts its parent's.

usage: launch.py RESULT_FILE SECONDS GIGABYTES COMMAND...   (0 for no cap)
"""

import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

file, seconds, gigabytes, *command = sys.argv[1:]
if float(gigabytes):
    resource.setrlimit(resource.RLIMIT_DATA, (int(float(gigabytes) * 1e9),) * 2)
process, ended = subprocess.Popen(command), False
try:
    process.wait(float(seconds) or None)
except subprocess.TimeoutExpired:
    ended = True
    process.send_signal(signal.SIGINT)  # so that it ends its own workers
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
code, used = process.wait(), resource.getrusage(resource.RUSAGE_CHILDREN)
usage = {"cpu_seconds": used.ru_utime + used.ru_stime, "megabytes": used.ru_maxrss / 1024}
Path(file).write_text(json.dumps(usage | {"code": code, "ended": ended}))
