"""A workflow's signature and docstring as command-line flags."""

import functools
from collections.abc import Callable
from typing import Any

import tyro


def parse(workflow: Callable[..., Any], program: str, flags: list[str]) -> Callable[[], Any]:
    """The call that the flags ask for, not yet made."""

    @functools.wraps(workflow)
    def deferred(*positional: Any, **options: Any) -> Callable[[], Any]:
        return functools.partial(workflow, *positional, **options)

    markers = (tyro.conf.FlagCreatePairsOff, tyro.conf.UseAppendAction, tyro.conf.DisallowNone)
    return tyro.cli(deferred, prog=program, args=flags, config=markers)
