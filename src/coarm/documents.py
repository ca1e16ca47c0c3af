"""TOML and YAML files as validated data, with errors that name the file, the field and the fix."""

import difflib
import tomllib
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from coarm.errors import InputError
from coarm.files import read_text

MAX_NESTING = 12

Shape = TypeVar("Shape", bound=pydantic.BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except ValueError as error:  # also a number of thousands of digits
        hint = " Move these keys under the first heading of that name." * ("twice" in str(error))
        raise InputError(f"{path}: is not valid TOML: {error}.{hint}") from error
    except RecursionError as error:
        raise InputError(f"{path}: is nested too deeply.") from error


def read_yaml(path: Path) -> Any:
    text = read_text(path)
    try:
        return parse_yaml(text)
    except ValueError as error:
        raise InputError(f"{path}: is not valid YAML: {error}.") from error


def parse_yaml(text: str) -> Any:
    """Raises ValueError. Aliases are refused, since a few of them can stand for gigabytes."""
    try:
        depth = 0
        for event in yaml.parse(text, _UniqueKeyLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise ValueError(f"it is nested too deeply: the limit is {MAX_NESTING} levels")
            if isinstance(event, yaml.AliasEvent):
                raise ValueError("it uses aliases. Write the values out")
        return yaml.load(text, _UniqueKeyLoader)
    except (yaml.YAMLError, TypeError) as error:
        raise ValueError(" ".join(str(error).split())[:200]) from None


def unique_keys(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Parsers let the last of two values win in silence."""
    mapping: dict[Any, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) is not value and mapping[key] != value:
            raise ValueError(f"it gives {key} twice")
    return mapping


class _UniqueKeyLoader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return unique_keys(self.construct_pairs(node, deep=True))


def validated(shape: type[Shape], content: Any, source: Path | str, **context: Any) -> Shape:
    try:
        return shape.model_validate(content, context=context)
    except pydantic.ValidationError as error:
        # A mistyped key also shows up as a missing one, and the typing error is the cause.
        fault = min(error.errors(include_input=False), key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_explain(shape, fault['type'], fault['loc'], fault['msg'])}") from error


def _explain(
    shape: type[pydantic.BaseModel], kind: str, location: tuple[int | str, ...], message: str
) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if kind == "extra_forbidden":
        keys = _keys(shape, location[:-1])
        nearest = difflib.get_close_matches(str(location[-1]).lower(), keys, n=1)
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        return f"{field} is not a key that coarm knows.{hint} The keys here are: {', '.join(keys)}."
    if kind == "missing":
        return f"{field} is missing."
    if kind == "model_type":
        message = "should be a section with keys of its own"
    message = message.removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    return f"{field}: {message}." if field else f"{message}."


def _keys(annotation: Any, location: tuple[int | str, ...]) -> list[str]:
    """The keys of the section at `location`, through any lists, tables and unions on the way."""
    if not (isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel)):
        inner = location[1:] if typing.get_origin(annotation) in (list, tuple, dict) else location
        return [key for argument in typing.get_args(annotation) for key in _keys(argument, inner)]
    if not location:
        return list(annotation.model_fields)
    field = annotation.model_fields.get(str(location[0]))
    return _keys(field.annotation, location[1:]) if field else []
