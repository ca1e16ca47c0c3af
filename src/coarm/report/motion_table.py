"""The figures of several methods side by side, for the terminal and for the report."""

from collections.abc import Callable, Mapping
from typing import Any

from coarm.report.rates import percent

Row = tuple[str, Callable[[Any], Any], str]

_FIXED: tuple[Row, ...] = (
    ("Seconds to the goal", lambda it: it.seconds_to_goal, ".2f"),
    ("Goals in 100 s", lambda it: it.goals_in_100_s, ".1f"),
    ("To the first motion, mean ms", lambda it: it.first_motion_ms.get("mean"), ".2f"),
    ("The same, on detours", lambda it: it.detours["first_motion_ms"], ".2f"),
    ("Path against the line, median", lambda it: it.path_ratio.get("median"), ".2f"),
)
_MOVING: tuple[Row, ...] = (("RMS error, mm", lambda it: it.rms_error_mm, ".2f"),)
_SHAKE: tuple[Row, ...] = (("Shake at rest, worst mm", lambda it: it.shake_mm["max"], ".3f"),)
_ALWAYS: tuple[Row, ...] = (
    ("A decision, mean ms", lambda it: it.decision_ms, ".2f"),
    ("Peak jerk, rad/s^3", lambda it: it.peak_jerk["max"], ".0f"),
    ("RMS jerk, rad/s^3", lambda it: it.rms_jerk, ".1f"),
    ("Free of severe jerk", lambda it: percent(it.smooth_rate), ""),
    ("Decisions the guard refused", lambda it: it.guard_rate, ".2%"),
    ("Least clearance, mm", lambda it: it.clearance_mm["min"], ".1f"),
    ("Episodes with contact", lambda it: it.collisions, ""),
)


def motion_rows(summaries: Mapping[str, Any]) -> list[list[str]]:
    """A column for each method."""
    speed = next(iter(summaries.values())).goal_speed
    rows: tuple[Row, ...] = (("Success", lambda it: percent(it.success_rate), ""),)
    rows += (_FIXED if speed is None else _MOVING) + _ALWAYS + (() if speed else _SHAKE)
    return [["", *summaries]] + [
        [
            label,
            *("-" if (value := read(each)) is None else format(value, form) for each in summaries.values()),
        ]
        for label, read, form in rows
    ]
