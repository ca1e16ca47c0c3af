"""The folder that `--out` names, or a new one in runs/."""

import itertools
import time
from pathlib import Path

from coarm.errors import InputError


def require_unused(out: str | Path | None) -> None:
    """Refuse an --out that holds something, before any work."""
    if out is not None and (path := Path(out)).exists() and (not path.is_dir() or any(path.iterdir())):
        resume = ", or --resume it" if (path / "run.json").exists() else ""
        raise InputError(f"{path}: already exists, and coarm never overwrites. Choose another --out{resume}.")


def new_folder(out: str | Path | None, kind: str) -> Path:
    require_unused(out)
    stem = f"runs/{kind}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        path = Path(out if out is not None else stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True, exist_ok=out is not None)
            break
        except OSError as error:
            if out is not None or not path.is_dir():
                raise InputError(f"{path}: cannot be made: {error.strerror}.") from error
    return path
