"""What every workflow returns."""

from abc import ABC, abstractmethod
from typing import Any

import pydantic_core

# Marks an option that takes code, as in `Annotated[Learner | None, PYTHON_ONLY]`. It gets no flag.
PYTHON_ONLY = "Python only"


class Result(ABC):
    """Subclasses are dataclasses, whose fields are the keys that `--json` prints."""

    @property
    def fell_short(self) -> bool:
        """Whether the work ran but missed its aim. The command line then exits 1."""
        return False

    @abstractmethod
    def __str__(self) -> str:
        """A few lines for a person."""


def to_json(result: Any) -> str:
    """One object. Arrays become lists, and numbers that are not finite become null."""
    return pydantic_core.to_json(result, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()
