"""Reading users' files within a size limit, and writing ours whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from coarm.errors import CoarmError, InputError

MEGABYTE = 1_000_000


def read_bytes(path: Path, limit: int = MEGABYTE) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    if len(content) > limit:
        raise InputError(f"{path}: is over the limit of {limit / MEGABYTE:g} MB for this kind of file.")
    return content


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from error


def write_whole(path: Path, content: bytes | str) -> None:
    with writing_whole(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def writing_whole(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file as it was."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CoarmError(f"{path}: cannot be written: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def require_new(path: Path) -> None:
    """Refuse, before any work, an output file that exists already or has nowhere to go."""
    if path.exists():
        raise InputError(f"{path}: already exists. Move it, or choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
