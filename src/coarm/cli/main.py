"""The `coarm` command."""

import contextlib
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from coarm import commands
from coarm.errors import CoarmError, unknown_name
from coarm.progress import breaking_silence

INTERRUPTED = 130
_PATIENCE = 1.2  # seconds; loading JAX and MuJoCo can take longer


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    as_json = "--json" in words
    words = [word for word in words if word != "--json"]
    try:
        return _dispatch(words, as_json)
    except CoarmError as error:
        return _fail(str(error), error.exit_code, as_json)
    except KeyboardInterrupt as interrupt:
        return _fail(str(interrupt) or "interrupted.", INTERRUPTED, as_json)


def _dispatch(words: list[str], as_json: bool) -> int:
    for command in commands.COMMANDS:
        length = len(command.split())
        if words[:length] == command.split():
            return _call(command, words[length:], as_json)
    if words == ["--version"]:
        from importlib.metadata import version

        print(f"coarm {version('coarm')}")
        return 0
    if not words or words[-1] in ("-h", "--help"):
        print(_overview())
        return 0
    family = [command for command in commands.COMMANDS if command.startswith(f"{words[0]} ")]
    raise unknown_name("command", " ".join(words[: 2 if family else 1]), family or commands.COMMANDS)


def _call(command: str, flags: list[str], as_json: bool) -> int:
    _keep_compiled_programs()
    # Importing and tracing make millions of objects that live on, which the collector would keep rescanning.
    gc.set_threshold(100_000)
    with breaking_silence(f"coarm {command}: starting...", after=_PATIENCE):
        from coarm.cli.flags import parse
        from coarm.workflows.result import to_json

        call = parse(commands.load(command), f"coarm {command}", flags)
        # Libraries and users' environments print too, and stdout is for the result alone.
        with contextlib.redirect_stdout(sys.stderr):
            result = call()
    try:
        print(to_json(result) if as_json else result, flush=True)
    except BrokenPipeError:  # as after `| head`; Python would try the flush again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1 if result.fell_short else 0


def _keep_compiled_programs() -> None:
    """Only the command line does this: a library should leave JAX's settings to its caller."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / "coarm" / "jax"
        os.environ.update(JAX_COMPILATION_CACHE_DIR=str(cache), JAX_COMPILATION_CACHE_MAX_SIZE="500000000")
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.2")


def _fail(message: str, exit_code: int, as_json: bool) -> int:
    print(f"error: {message}", file=sys.stderr)
    if as_json:
        from coarm.workflows.result import to_json

        print(to_json({"error": message}))
    return exit_code


def _overview() -> str:
    rows = "\n".join(f"  {name:<20}{command.summary}" for name, command in commands.COMMANDS.items())
    return (
        "usage: coarm COMMAND [options]\n\nTeach a Universal Robots arm to reach and to pick.\n\n"
        f"commands:\n{rows}\n\n"
        "`coarm COMMAND --help` lists a command's options. With --json it prints one JSON object."
    )
