"""A workflow's signature and docstring as command-line flags."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import tyro

from coarm.workflows.result import PYTHON_ONLY


def parse(workflow: Callable[..., Any], program: str, flags: list[str]) -> Callable[[], Any]:
    """The call that the flags ask for, not yet made."""

    @functools.wraps(workflow)
    def deferred(*positional: Any, **options: Any) -> Callable[[], Any]:
        return functools.partial(workflow, *positional, **options)

    signature = inspect.signature(workflow)
    offered = [
        parameter
        for parameter in signature.parameters.values()
        if PYTHON_ONLY not in getattr(parameter.annotation, "__metadata__", ())
    ]
    deferred.__signature__ = signature.replace(parameters=offered)  # type: ignore[attr-defined]
    markers = (tyro.conf.FlagCreatePairsOff, tyro.conf.UseAppendAction, tyro.conf.DisallowNone)
    return tyro.cli(deferred, prog=program, args=flags, config=markers)
