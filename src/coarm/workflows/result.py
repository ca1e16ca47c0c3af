"""What every workflow returns."""

from abc import ABC, abstractmethod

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
