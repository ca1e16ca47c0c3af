"""What the learners' settings share."""

from typing import Annotated

from pydantic import Field

from coarm.cell.section import Section

Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=8)]


class LearnerSettings(Section):
    """A built-in learner is its own settings, which the `[learner]` table of a settings file can set."""

    hidden: Widths = (64, 64)
