"""A table for a terminal."""

import io
import shutil
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text


def text_table(rows: Sequence[Sequence[object]]) -> str:
    """The first row heads it. Columns with nothing under their heading are left out."""
    columns = [column for column in zip(*rows, strict=True) if any(cell != "" for cell in column[1:])]
    table = Table(*(Column(Text(str(each[0])), overflow="fold") for each in columns), box=box.SIMPLE_HEAD)
    for row in zip(*(column[1:] for column in columns), strict=True):
        table.add_row(*(Text(str(cell)) for cell in row))
    text = io.StringIO()
    Console(file=text, width=shutil.get_terminal_size((200, 24)).columns, force_terminal=False).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
