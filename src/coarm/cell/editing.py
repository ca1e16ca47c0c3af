"""Changing one key of a user's cell file. Its comments and other keys stay."""

import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from coarm.cell.cell import Cell
from coarm.cell.reachability import require_clear_home, require_reachable_workspace
from coarm.documents import validated
from coarm.files import read_text, write_whole


def set_key(path: Path, keys: tuple[str, ...], value: Any) -> tuple[str, Any]:
    """Only once the whole cell is known to be valid with the new value. Gives the key and its old value."""
    document = tomlkit.parse(read_text(path))
    parent: Any = document
    for depth, key in enumerate(keys[:-1]):
        parent = parent.setdefault(key, tomlkit.inline_table() if depth else tomlkit.table())
    key, previous = ".".join(keys), None
    if keys == ("obstacles",):
        key += f"[{len(document.get('obstacles', []))}]"
        document.setdefault("obstacles", tomlkit.aot()).append(value)
    else:
        previous = parent[keys[-1]].unwrap() if keys[-1] in parent else None
        if isinstance(previous, dict):
            parent[keys[-1]].update(value)
        else:
            parent[keys[-1]] = value

    text, source = tomlkit.dumps(document), f"{path} is unchanged, since with {key} = {value}"
    changed = validated(Cell, tomllib.loads(text), source, folder=path.parent)
    require_clear_home(changed, source)
    if key == "workspace":
        require_reachable_workspace(changed, source)
    write_whole(path.resolve(), text)
    return key, None if previous == {} else previous
