"""Cells as TOML: the commented file that `coarm init` writes, and the copy that a run folder keeps."""

import json
import typing
from pathlib import Path
from typing import Any

import tomlkit
from pydantic.fields import FieldInfo

from coarm.cell.cell import Cell
from coarm.cell.section import Section
from coarm.files import MEGABYTE, read_bytes, write_whole

_HEADER = """\
# A coarm work cell. Metres, radians and seconds, unless a key ends in _mm, _deg or _ms.
# Positions are in the controller's base frame. Paths are relative to this file.
# Keys behind a # show their default or an example: remove the # to set one.
# A real arm moves only once you have set tool.kind and table.height yourself.
"""
_SET_IN_TEMPLATE = ("arm.model", "arm.home_deg", "limits.")


def template(cell: Cell) -> str:
    return _HEADER + "".join(
        _section(name, field, getattr(cell, name)) for name, field in Cell.model_fields.items()
    )


def save_cell(cell: Cell, path: Path) -> None:
    """Write every value, so that later defaults cannot change it, with a copy of each file that it names."""

    def stored(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: stored(item, f"{key}.{name}") for name, item in value.items()}
        if isinstance(value, tuple | list):
            return [stored(item, f"{key}.{index}") for index, item in enumerate(value)]
        if isinstance(value, Path):
            copy = path.with_name(key + value.suffix)
            write_whole(copy, read_bytes(value, limit=100 * MEGABYTE))
            return copy.name
        return value

    content = cell.model_dump(exclude_none=True)
    for section, key in (name.split(".") for name in cell.unstated):
        del content[section][key]
    write_whole(path, tomlkit.dumps(stored(content, path.stem)))


def portable(cell: Cell) -> dict[str, Any]:
    """Every value, as JSON can hold it. Files go by their names alone, and addresses are left out."""
    private = {"robot": {"address": True, "gripper": {"host"}}, "camera": {"source"}}
    return json.loads(json.dumps(cell.model_dump(exclude=private), default=lambda path: path.name))  # type: ignore[arg-type]


def _section(name: str, field: FieldInfo, value: Any) -> str:
    if isinstance(value, Section):
        return "\n" + _line(f"[{name}]", field.description) + _keys(name, type(value), dict(value))
    # Lists and tables of sections are empty by default, so they are shown by their example.
    example = (field.examples or [{}])[0]
    kind = next(
        a for a in typing.get_args(field.annotation) if isinstance(a, type) and issubclass(a, Section)
    )
    heading = f"# [[{name}]]" if isinstance(value, tuple) else f"# [{name}]"
    return "\n" + _line(heading, field.description) + _keys(name, kind, example)


def _keys(section: str, kind: type[Section], values: dict[str, Any]) -> str:
    lines, nested = [], []
    for key, field in kind.model_fields.items():
        value = values.get(key)
        if isinstance(value, Section):
            nested.append(_section(f"{section}.{key}", field, value))
            continue
        if value is None or value in ((), {}):
            value = field.examples[0] if field.examples else field.get_default(call_default_factory=True)
        mark = "" if f"{section}.{key}".startswith(_SET_IN_TEMPLATE) else "# "
        lines.append(_line(f"{mark}{key} = {_spelled(value)}", field.description))
    return "".join(lines + nested)


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_spelled(item)}" for key, item in value.items()) + " }"
    if isinstance(value, tuple | list):
        return "[" + ", ".join(_spelled(item) for item in value) + "]"
    return "..." if value is None else tomlkit.item(value).as_string()


def _line(text: str, comment: str | None) -> str:
    return f"{text:<42} # {comment}\n" if comment else f"{text}\n"
