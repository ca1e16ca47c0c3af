"""Each stated limit on input, and one more than it, under caps on memory and time.

usage: python benchmarks/input_limits.py REACH_RUN PICK_RUN [WORDS_OF_A_ROW...]
"""

import contextlib
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from processes import coarm

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from limits import LIMITS

CAPS = {"at_most": 20, "gigabytes": 6}


def outcome(words, size, runs, cache):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        done = coarm(*words(size, runs), cache=cache, **CAPS)
    if "Traceback" in done.said or not (done.ended or done.code in (0, 1, 2)):
        return f"CRASHED: {done.said.strip().splitlines()[-1][:200]}"
    if done.ended:
        return f"at work, {done.megabytes:,.0f} MB"
    return f"{'refused' if done.code == 2 else 'done'} in {done.cpu_seconds:.1f} s, {done.megabytes:,.0f} MB"


if __name__ == "__main__":
    reach, pick, *chosen = sys.argv[1:]
    runs = SimpleNamespace(reach=Path(reach).resolve(), pick=Path(pick).resolve())
    print("| Input | At most | At the limit | One more |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        for name, (most, words) in LIMITS.items():
            if not chosen or any(word in name for word in chosen):
                cells = (outcome(words, size, runs, cache) for size in (most, most + 1))
                print(f"| {name} | {most:,} | {' | '.join(cells)} |", flush=True)
