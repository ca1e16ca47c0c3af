"""A result as one JSON object."""

from typing import Any

import pydantic_core


def to_json(result: Any) -> str:
    """Arrays become lists, and numbers that are not finite become null."""
    return pydantic_core.to_json(result, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()
