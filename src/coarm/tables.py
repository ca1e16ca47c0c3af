"""CSV files: read as spreadsheets and people save them, and written so that spreadsheets run nothing."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from pathlib import Path

import numpy as np

from coarm.errors import InputError
from coarm.files import MEGABYTE, read_text

MAX_ROWS = 100_000
_HEADER_WITHIN = 50  # lines
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A|#+$)")  # but not a spreadsheet's error, such as #REF!


def read_columns(path: str | Path, names: Sequence[str], optional: Sequence[str] = ()) -> np.ndarray:
    """One row for each line under the header, with the named columns in the order asked for.

    The `optional` ones follow, all NaN where the header lacks one.
    """
    return parse_columns(read_text(Path(path), limit=50 * MEGABYTE), names, Path(path), optional=optional)


def parse_columns(
    text: str, names: Sequence[str], path: Path, first_line: int = 1, optional: Sequence[str] = ()
) -> np.ndarray:
    """`path` and `first_line` say where the text came from, for errors."""
    try:
        for separator in ",;\t| ":
            rows = _rows(text, separator)
            if header := _find_header(rows, names):
                numbered = ((line + first_line - 1, cells) for line, cells in rows)
                wanted = [*names, *optional]
                present = [name for name in wanted if name in header]
                found = _numbers(path, numbered, header, present, decimal_comma=separator != ",")
                table = np.full((len(found), len(wanted)), np.nan)
                table[:, [name in header for name in wanted]] = found
                return table
    except csv.Error as error:
        raise InputError(f"{path}: is not a CSV file: {error}.") from error
    raise InputError(f"{path}: no line names the columns {','.join(names)}. Put that line above the numbers.")


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    """A column for every key. Text that a spreadsheet would take for a formula gets a ' in front."""

    def inert(value: object) -> object:
        return f"'{value}" if not isinstance(value, Number) and _FORMULA.match(str(value)) else value

    names, text = list({name: None for row in rows for name in row}), io.StringIO()
    lines: list[Sequence[object]] = [names, *([row.get(name, "") for name in names] for row in rows)]
    # Quoted, so that a spreadsheet that splits at semicolons or tabs cannot start a cell inside a text.
    splits = any(isinstance(value, str) and re.search("[;\t]", value) for line in lines for value in line)
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL)
    writer.writerows(map(inert, line) for line in lines)
    return text.getvalue()


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if separator == " " and cells[:1] == ["#"]:
            cells = [f"#{word}" for word in cells[1:]]  # as NumPy writes a header
        if any(cells):
            yield reader.line_num, cells


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.lower().lstrip("# "))


def _find_header(rows: Iterator[tuple[int, list[str]]], names: Sequence[str]) -> list[str] | None:
    for line, cells in rows:
        header = [_plain(cell) for cell in cells]
        if set(names) <= set(header):
            return header
        if line > _HEADER_WITHIN:
            break
    return None


def _numbers(
    path: Path,
    rows: Iterator[tuple[int, list[str]]],
    header: list[str],
    names: Sequence[str],
    decimal_comma: bool,
) -> np.ndarray:
    if repeated := [name for name in names if header.count(name) > 1]:
        raise InputError(f"{path}: two columns are named {repeated[0]}. Rename or remove one.")
    table = []
    for line, cells in rows:
        if COMMENT.match(cells[0]) or [_plain(cell) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: has {len(cells)} values under {len(header)} column names. "
                "If commas are your decimal mark, separate the columns with semicolons."
            )
        values = dict(zip(header, cells, strict=False))
        table.append([_number(f"{path}, line {line}: {n}", values.get(n, ""), decimal_comma) for n in names])
        if len(table) > MAX_ROWS:
            raise InputError(f"{path}: has more than {MAX_ROWS:,} rows. Split it.")
    if not table:
        raise InputError(f"{path}: has no rows under its header.")
    return np.array(table)


def _number(place: str, cell: str, decimal_comma: bool) -> float:
    spelled = cell.replace("\N{MINUS SIGN}", "-")
    try:
        value = float(spelled.replace(",", ".") if decimal_comma else spelled)
    except ValueError:
        value = np.nan
    if not np.isfinite(value):
        raise InputError(f"{place} is {cell[:40]!r}, which is not a finite number.")
    return value
