"""Pytrees of arrays as safetensors files, which hold no code."""

import json
import zlib
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy
from jaxtyping import PyTree

from coarm.errors import InputError
from coarm.files import write_whole


def save_tree(path: Path, tree: PyTree, notes: dict[str, Any]) -> None:
    """Each leaf is named by its place in the tree. `notes` go in the same file, so they cannot part ways."""
    named = {_name(place): np.asarray(leaf, order="C") for place, leaf in jax.tree.leaves_with_path(tree)}
    # One entry: safetensors writes several in a random order, and equal runs should give equal files.
    text = json.dumps(notes | {"crc32": _checksum(named, json.dumps(notes))})
    write_whole(path, safetensors.numpy.save(named, {"coarm": text}))


def load_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names, stored = file.keys(), file.metadata()
            arrays = {name: file.get_tensor(name) for name in names}
        notes = {**json.loads(stored["coarm"])}
        checksum = notes.pop("crc32", None)  # files from coarm 0.1 have none
        if checksum not in (None, _checksum(arrays, json.dumps(notes))):
            raise ValueError("its checksum does not match")
        return arrays, notes
    except (safetensors.SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is missing, cut short or damaged ({error}).") from error


def fill_tree(like: PyTree, arrays: dict[str, np.ndarray], source: Path) -> PyTree:
    """The tree `like`, with its leaves taken from the stored arrays."""

    def stored(place: Any, leaf: Any) -> np.ndarray:
        name = _name(place)
        if name not in arrays or arrays[name].shape != np.shape(leaf):
            raise InputError(
                f"{source}: does not fit the run's settings and learner: "
                f"it has no {name} of shape {np.shape(leaf)}."
            )
        return arrays[name]

    return jax.tree.map_with_path(stored, like)


def _checksum(arrays: dict[str, np.ndarray], notes: str) -> str:
    total = zlib.crc32(notes.encode())
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(array.data, zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), total))
    return str(total)


def _name(place: Any) -> str:
    return jax.tree_util.keystr(place, simple=True, separator=".")
