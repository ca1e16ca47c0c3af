"""Camera and pose files as plain mappings or tables of numbers. The parsing is the libraries'."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from coarm.documents import MAX_NESTING, parse_yaml, unique_keys
from coarm.errors import InputError
from coarm.files import read_text

_MESSAGES_READ = 5
_OPENCV_MARKS = 2000


def read_document(path: Path) -> dict[str, Any] | np.ndarray:
    """A mapping with lower-case keys, or the rows of a file that holds only a matrix."""
    if path.suffix.lower() == ".npy":
        return read_array(path)
    text = "\n".join(read_text(path).strip().splitlines()).replace("\N{MINUS SIGN}", "-")
    try:
        content = _parse(text)
        return _lower_keys(content) if isinstance(content, dict) else np.array(content, float)
    except (ValueError, TypeError, RecursionError, SystemError, cv2.error) as error:
        reason = " ".join(str(error.__cause__ or error).split())[:200]
        raise InputError(f"{path}: is not valid YAML, JSON, XML or a matrix: {reason}") from error


def read_array(path: Path) -> np.ndarray:
    """A .npy file, mapped rather than loaded so that its size can be checked first."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path}: cannot be read as a NumPy array: {error}") from error
    if array.dtype.kind not in "iuf":
        raise InputError(f"{path}: holds {array.dtype}, not numbers.")
    return array


def find(document: dict[str, Any], *names: str) -> Any:
    """The value of the first of these keys that the mapping has, or None."""
    return next((document[name] for name in names if document.get(name) is not None), None)


def mappings(document: dict[str, Any], trail: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The document and every mapping inside it, each with its dotted name."""
    yield trail, document
    for key, value in document.items():
        if isinstance(value, dict):
            yield from mappings(value, f"{trail}.{key}".lstrip("."))


def numbers(value: Any, field: str, *counts: int) -> np.ndarray:
    """A field as a flat array of finite numbers, with one of the allowed lengths."""
    if isinstance(value, dict):
        value = value.get("data")
    try:
        array = np.array(value, float).ravel()
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{field} must hold only numbers, with a point for decimals.") from error
    if value is None or not np.isfinite(array).all():
        raise InputError(f"{field} is missing, or is not a finite number.")
    if len(array) not in counts:
        raise InputError(f"{field} has {len(array)} numbers, but needs {' or '.join(map(str, counts))}.")
    return array


def _parse(text: str) -> Any:
    if text.startswith("<") or "!!opencv-matrix" in text:
        return _parse_opencv(text)
    if text.startswith("{"):
        return json.loads(text, object_pairs_hook=unique_keys)
    # A matrix may stand under a title that ends in a colon, but YAML has a value or a list after one.
    if re.search(r"^[^#\n:]*:(?:[ \t]+[^\s#]|\s+- )", text, re.MULTILINE):
        return _parse_echo(text.removeprefix("%YAML:1.0"))
    return _parse_rows(text)


def _parse_echo(text: str) -> Any:
    # A topic echo is a stream of messages, the last of which may be cut short.
    *ended, last = re.split(r"^---[ \t]*$", text, flags=re.MULTILINE)
    whole = [
        parse_yaml(message) for message in [part for part in ended if ":" in part][:_MESSAGES_READ] or [last]
    ]
    if len({str({k: v for k, v in m.items() if k != "header"}) for m in whole if isinstance(m, dict)}) > 1:
        raise ValueError("its messages are from different cameras")
    return whole[0]


def _parse_opencv(text: str) -> Any:
    # OpenCV's parser recurses without a limit of its own, and would take the whole process down.
    if len(re.findall(r"[<\[{:]|-(?![\d.])", text)) > _OPENCV_MARKS:
        raise ValueError("it has too many parts, or nests too deeply")
    storage = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    return _from_node(storage.root())


def _from_node(node: Any) -> Any:
    if node.isMap():
        return {key: _from_node(node.getNode(key)) for key in node.keys()}  # noqa: SIM118 (not a dict)
    if node.isSeq():
        return [_from_node(node.at(index)) for index in range(min(node.size(), 100))]
    return node.string() if node.isString() else None if node.isNone() else node.real()


def _parse_rows(text: str) -> Any:
    """Rows of numbers: bare, or under the headings of ROS's calibration INI files."""
    blocks: dict[str, list[list[float]]] = {}
    heading = ""
    for line in text.splitlines():
        line = line.partition("#")[0]
        # Beside semicolons or tabs, a comma between digits is a spreadsheet's decimal mark.
        line = re.sub(r"(?<=\d),(?=\d)", ".", line) if re.search(r"[;\t]", line) else line
        words = re.sub(r"[][(),;\"]", " ", line).split()
        if words and re.match(r"[-+.]*\d", words[0]):
            blocks.setdefault(heading, []).append([float(word) for word in words])
        elif words:
            heading = "_".join(words).lower()
    if len(blocks) > 1:
        return blocks
    rows = next(iter(blocks.values()), [])
    if len({len(row) for row in rows}) != 1:
        raise ValueError("it has no rows of numbers, or they differ in length")
    return rows


def _lower_keys(mapping: dict[Any, Any], depth: int = 0) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise ValueError(f"it nests more than {MAX_NESTING} deep")
    return unique_keys(
        (str(key).strip().lower(), _lower_keys(value, depth + 1) if isinstance(value, dict) else value)
        for key, value in mapping.items()
    )
