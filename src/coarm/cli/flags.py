"""A workflow's signature and docstring as command-line flags."""

import functools
import inspect
import typing
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import tyro

from coarm.workflows.result import PYTHON_ONLY


def parse(workflow: Callable[..., Any], program: str, flags: list[str]) -> Callable[[], Any]:
    """The call that the flags ask for, not yet made."""

    def deferred(*positional: Any, **options: Any) -> Callable[[], Any]:
        return functools.partial(workflow, *positional, **options)

    offered = [each for each in _parameters(workflow) if PYTHON_ONLY not in _notes(each.annotation)]
    deferred.__doc__ = workflow.__doc__
    deferred.__signature__ = inspect.Signature(offered)  # type: ignore[attr-defined]
    deferred.__annotations__ = {parameter.name: parameter.annotation for parameter in offered}
    markers = (tyro.conf.FlagCreatePairsOff, tyro.conf.UseAppendAction, tyro.conf.DisallowNone)
    return tyro.cli(deferred, prog=program, args=flags, config=markers)


def _parameters(workflow: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    """With `**options: Unpack[SomeTypedDict]` spelled out, and `from_` offered as --from."""
    for parameter in inspect.signature(workflow).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            for name, annotation in typing.get_args(parameter.annotation)[0].__annotations__.items():
                optional = Annotated[(annotation.__origin__ | None, *_notes(annotation))]  # type: ignore[name-defined]
                yield _quiet(
                    inspect.Parameter(name, parameter.KEYWORD_ONLY, default=None, annotation=optional)
                )
        elif parameter.kind is parameter.KEYWORD_ONLY and parameter.default is None:
            yield _quiet(parameter)
        else:
            yield parameter


def _quiet(parameter: inspect.Parameter) -> inspect.Parameter:
    """Help does not say "default: None"."""
    note = tyro.conf.arg(name=parameter.name.removesuffix("_"), help_behavior_hint="")
    return parameter.replace(annotation=Annotated[parameter.annotation, note])


def _notes(annotation: Any) -> tuple:
    return getattr(annotation, "__metadata__", ())
