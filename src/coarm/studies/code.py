"""The caller's own tasks, learners, mixing rules and reward terms, which a study file picks by name."""

import hashlib
import inspect
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle

from coarm.errors import InputError, unknown_name
from coarm.files import read_text


class OwnCode:
    """From a mapping, or from a Python file that the user has named to the command."""

    def __init__(self, code: Path | str | Mapping[str, Any] | None) -> None:
        self._text = ""
        if isinstance(code, str | Path):
            self._text = read_text(Path(code))
            try:
                code = runpy.run_path(str(code))
            except Exception as error:
                raise InputError(f"{code}: fails as it loads: {type(error).__name__}: {error}") from error
        self._objects = {name: it for name, it in (code or {}).items() if not name.startswith("_")}

    def __getitem__(self, name: str) -> Any:
        """A class is made with no arguments."""
        if not self._objects:
            raise InputError(f"it names the code {name!r}. Give the Python file that defines it with --code.")
        if name not in self._objects:
            raise unknown_name("code", name, self._objects)
        if not inspect.isclass(found := self._objects[name]):
            return found
        try:
            return found()
        except Exception as error:
            raise InputError(
                f"the code {name}() fails: {error}. Name an object that is made already."
            ) from error

    def mark(self, names: Mapping[str, Any], objects: Mapping[str, Any]) -> str:
        """Changes when the code does, so that an old result never stands in for a new idea's."""
        if not names:
            return ""
        return f"{names} {self._text or [_mark(objects[role]) for role in names]}"


def _mark(thing: Any) -> Any:
    if isinstance(thing, dict | tuple):
        return [_mark(part) for part in (thing.items() if isinstance(thing, dict) else thing)]
    if isinstance(thing, str | int | float):
        return thing
    try:
        if inspect.isfunction(thing):
            return inspect.getsource(thing), _pickled(inspect.getclosurevars(thing).nonlocals)
        return inspect.getsource(type(thing)), _pickled(vars(thing))
    except (OSError, TypeError):  # typed at a prompt; its pickle may differ in the next process
        return _pickled(thing)


def _pickled(thing: Any) -> str:
    return hashlib.sha256(cloudpickle.dumps(thing)).hexdigest()
