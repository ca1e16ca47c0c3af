"""Where commands write single files. They never replace one."""

import itertools
from pathlib import Path

from coarm.errors import InputError
from coarm.files import require_new


def new_path(out: str | Path | None, default: str, *companions: str, suffixes: tuple[str, ...] = ()) -> Path:
    """`out`, or else `default` with a number that makes it new. `companions` are suffixes beside it."""

    def with_companions(path: Path) -> list[Path]:
        return [path, *map(path.with_suffix, companions)]

    if out is None:
        first = Path(default)
        numbered = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
        names = itertools.chain([first], numbered)
        return next(path for path in names if not any(map(Path.exists, with_companions(path))))
    out = Path(out)
    if suffixes and out.suffix.lower() not in suffixes:
        raise InputError(f"{out}: must end in {' or '.join(suffixes)}.")
    for path in with_companions(out):
        require_new(path)
    return out


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir()
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}.") from error
