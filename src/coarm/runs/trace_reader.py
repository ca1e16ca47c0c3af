"""Reading a trace of any length, a part at a time."""

import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from coarm.errors import InputError
from coarm.progress import progress_bar
from coarm.runs.trace import COLUMNS, Trace
from coarm.tables import parse_columns

PART_ROWS = 30_000  # a minute at 500 Hz
LEAD_IN = 500  # rows that a part repeats from the one before, within an episode

_LONGEST_LINE = 2000
_HEADER = re.compile(rb"\W*episode\b", re.IGNORECASE)
_EPISODE = re.compile(rb"[\"\s]*\d+[\"\s]*[^\d]")


class _Part(NamedTuple):
    start: int  # in bytes
    line: int
    lead_in: int


class TraceReader:
    """A part is an episode, or a minute of a longer one. Only where each starts is kept in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                self._index(file)
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
        if not self._parts:
            raise InputError(f"{path}: has no rows under its header.")

    def __len__(self) -> int:
        return len(self._parts)

    def read(self, number: int) -> tuple[Trace, int]:
        """The part, and how many of its first rows repeat the part before."""
        part, following = self._parts[number], [*self._parts[number + 1 : number + 2], self._end][0]
        try:
            with self.path.open("rb") as file:
                file.seek(part.start)
                lines = itertools.islice(_lines(file), following.line + following.lead_in - part.line)
                text = b"".join([self._header, *lines]).decode("utf-8-sig", errors="replace")
        except OSError as error:
            raise InputError(f"{self.path}: cannot be read: {error.strerror}.") from error
        rows = parse_columns(text, COLUMNS, self.path, first_line=part.line - 1)
        if np.abs(rows[:, 2:14]).max() > 2 * np.pi + 0.01:
            raise InputError(f"{self.path}: has joints beyond a full turn. They must be in radians.")
        trace = Trace(int(rows[0, 0]), rows[:, 1], *np.hsplit(rows[:, 2:], [6, 12]))
        return trace, min(part.lead_in, len(rows) - 1)

    def _index(self, file: BinaryIO) -> None:
        lines = enumerate(_lines(file), start=1)
        number, header = next(
            (each for each in itertools.islice(lines, 50) if _HEADER.match(each[1])), (0, b"")
        )
        if not number:
            raise InputError(
                f"{self.path}: is not a trace: no line starts with the columns {','.join(COLUMNS)}."
            )
        self._header, self._parts = header, list[_Part]()
        start, episode, due, mark = file.tell(), b"\0", 0, _Part(0, 0, 0)
        with progress_bar("Reading the trace", self.path.stat().st_size or 1) as show:
            for number, line in lines:
                if not line.startswith(episode) and (found := _EPISODE.match(line)):
                    episode, due = found[0], number + PART_ROWS
                    self._parts.append(_Part(start, number, 0))
                    show(start, "")
                elif number == due - LEAD_IN:
                    mark = _Part(start, number, LEAD_IN)
                elif number == due:
                    due += PART_ROWS
                    self._parts.append(mark)
                    show(start, "")
                start += len(line)
        self._end = _Part(start, number + 1, 0)


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Bounded, so that a file with no line breaks cannot fill the memory."""
    return iter(functools.partial(file.readline, _LONGEST_LINE), b"")
