"""Measured rates and errors, and how sure they are."""

import math

import numpy as np

_Z = 1.959964  # for 95%


def confidence_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest at rates of 0 and 1."""
    middle = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def percent(rate: float) -> str:
    """Rounded down, so that a miss never shows as 100%."""
    return f"{math.floor(rate * 1000 + 1e-9) / 10:.1f}%"


def spread(values: np.ndarray) -> dict[str, float]:
    return dict(zip(("median", "p99", "max"), np.percentile(values, [50, 99, 100]).tolist(), strict=True))
