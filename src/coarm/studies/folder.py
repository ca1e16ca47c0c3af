"""The folder of a study or a search. It is taken up again, and what is finished in it is never replaced."""

import csv
import io
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import filelock
import pydantic

from coarm.errors import InputError
from coarm.files import MEGABYTE, read_bytes, read_text, write_whole
from coarm.runs.out import require_unused
from coarm.studies.outcome import TRAINING, Outcome, Table

_OUTCOME = "outcome.json"


@contextmanager
def held_folder(path: Path, kind: str) -> Iterator[Path]:
    """Makes it, or opens one that the same command made. Yields a folder for what need not be kept."""
    mark, scratch = path / f".coarm-{kind}", path / ".scratch"
    if not mark.exists():
        require_unused(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
        mark.touch()
        lock = filelock.FileLock(path / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise InputError(f"{path}: another coarm is working in this folder.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be made: {error.strerror}.") from error
    with lock:
        scratch.mkdir(exist_ok=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def keep_run(folder: Path, files: Mapping[str, bytes], outcome: Outcome) -> None:
    """The outcome comes last, so a run that has one is whole."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, content)
    write_whole(folder / _OUTCOME, outcome.model_dump_json())


def kept_outcome(folder: Path) -> Outcome | None:
    if not (file := folder / _OUTCOME).exists():
        return None
    try:
        outcome = Outcome.model_validate_json(read_bytes(file, 500 * MEGABYTE))
    except pydantic.ValidationError as error:
        raise InputError(
            f"{file}: is damaged. Remove its folder, and that run will be made again."
        ) from error
    outcome.tables[TRAINING] = read_metrics(folder / "metrics.csv")
    return outcome


def read_metrics(file: Path) -> Table:
    """A check may lack some columns, but never a comma."""
    text = read_text(file, 200 * MEGABYTE)
    try:
        names, *rows = filter(None, csv.reader(io.StringIO(text)))
        if names[0] != "steps" or not rows or not text.endswith("\n"):
            raise ValueError("it should have steps first, and whole rows")
        return [{name: float(cell) for name, cell in zip(names, row, strict=True) if cell} for row in rows]
    except (ValueError, csv.Error) as error:
        raise InputError(f"{file}: is cut short or damaged ({error}).") from error


def files_of(folder: Path) -> dict[str, bytes]:
    """A run as plain bytes, since a worker on Ray may share no disk with its driver."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and not file.name.startswith("."))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
