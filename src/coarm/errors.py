"""The errors that coarm raises on purpose. The command line prints them without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class CoarmError(Exception):
    """The work began and could not be finished."""

    exit_code = 1


class InputError(CoarmError, ValueError):
    """Bad input. The message names the file, the field and the fix."""

    exit_code = 2


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """An error that offers the nearest valid name and lists the rest."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}.")


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a number outside [low, high], NaN included."""
    if not low <= value <= high:
        raise InputError(f"{name} is {value}, but must be from {low:,} to {high:,}.")


def require_seed(seed: int) -> None:
    require_range("--seed", seed, 0, 2**31 - 1)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that one of coarm's extras brings."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'this needs {module} ({error}). In your coarm checkout, run: pip install ".[{extra}]"'
        ) from error
