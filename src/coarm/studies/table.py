"""A study's table: one row for each claim."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coarm.studies.definition import Claim, CurveMetric, Recipe, Study
from coarm.studies.grid import cut_of
from coarm.studies.outcome import Outcome, read
from coarm.studies.verdicts import Verdict, estimate, judge

Outcomes = Mapping[str, Sequence[Outcome | None]]  # by point, then by seed; None where a run failed

HEADINGS = ("Claim", "Published", "Ours (95% interval)", "Median", "Rule", "Verdict")


@dataclass(frozen=True)
class Row:
    claim: str
    published: str
    rule: str
    unit: str  # "%", "points", "x" or none
    statistic: str
    verdict: Verdict = ""
    note: str = ""
    measured: float | None = None
    interval: tuple[float, float] | None = None
    median: float | None = None
    by_seed: tuple[float, ...] = ()

    def cells(self) -> tuple[str, ...]:
        ours = median = ""
        if self.measured is not None and self.interval and self.median is not None:
            low, high = (_number(end, self.unit) for end in self.interval)
            best = "best " * (self.statistic == "best")
            ours, median = (
                f"{best}{_shown(self.measured, self.unit)} ({low} to {high})",
                _shown(self.median, self.unit),
            )
        verdict = ": ".join(filter(None, (self.verdict, self.note)))
        return self.claim, self.published, ours, median, self.rule, verdict


def rows_of(study: Study, points: dict[str, Recipe], outcomes: Outcomes) -> list[Row]:
    """A study with no claims gets each point's score."""
    claims = study.claims or [
        Claim(claim=name, of=name, metric=_SCORES.get(recipe.train, "success_rate"))
        for name, recipe in points.items()
    ]
    return [_row(claim, study, points, outcomes) for claim in claims]


_SCORES = {"gym": "mean_return", "task": "model_success_rate"}


def _row(claim: Claim, study: Study, points: dict[str, Recipe], outcomes: Outcomes) -> Row:
    rate = claim.metric.endswith("_rate")
    unit = "x" if claim.over else "" if not rate else " points" if claim.minus else "%"
    bounds = (("≥", claim.at_least), ("≤", claim.at_most))
    rule = ", ".join(f"{sign} {_shown(bound, unit)}" for sign, bound in bounds if bound is not None)
    row = Row(claim.claim, claim.published, rule, unit, claim.statistic, "cannot be told" if rule else "")

    sides = [(claim.of, claim.metric)]
    if claim.against:
        sides.append((claim.against, claim.their_metric or claim.metric))
    if any(name not in points for name, _ in sides):
        return replace(row, note="not run in this form")
    readings = [
        [each and read(each, metric, study.metrics) for each in outcomes[name]] for name, metric in sides
    ]
    whole = [seed for seed in zip(*readings, strict=True) if None not in seed]
    if not whole:
        name, metric = next(
            (side for side, own in zip(sides, readings, strict=True) if not any(own)), sides[0]
        )
        return replace(row, note=_why_none(metric, outcomes[name]))

    found = estimate(claim, *zip(*whole, strict=True))
    if not np.isfinite(found.value):
        return replace(row, note="a ratio needs values above 0")
    verdict, note = judge(claim, found, bool(claim.cut) or any(cut_of(name, points) for name, _ in sides))
    if all(reading and reading.at_least for seed in readings for reading in seed):
        ended = min(reading.value for reading in readings[0] if reading)
        return replace(row, verdict=verdict, note=f"no run got there by {ended:,.0f}")
    if short := sum(any(reading and reading.at_least for reading in seed) for seed in whole):
        note = ", ".join(filter(None, (note, f"{short} of {len(whole)} seeds ended too soon")))
    if lacking := len(readings[0]) - len(whole):  # those that are left would flatter the claim
        verdict, note = row.verdict, f"{lacking} of {len(readings[0])} seeds gave no value"
    if not claim.against and ("_mm" in claim.metric or _is_a_count(study.metrics.get(claim.metric))):
        found = found._replace(interval=(max(found.interval[0], 0.0), found.interval[1]))
    figures: dict[str, Any] = {
        "measured": found.value,
        "interval": found.interval,
        "median": float(np.median(found.each)),
    }
    return replace(row, verdict=verdict, note=note, by_seed=tuple(found.each.tolist()), **figures)


def _is_a_count(metric: CurveMetric | None) -> bool:
    return metric is not None and metric.at is None and metric.mean_until is None


def _why_none(metric: str, outcomes: Sequence[Outcome | None]) -> str:
    if not (first := next(filter(None, outcomes), None)):
        return "its runs failed"
    nearest = [] if metric in first.values else difflib.get_close_matches(metric, first.values, n=1)
    return f"no run gave {metric}" + "".join(f". Did you mean {name}?" for name in nearest)


def _number(value: float, unit: str) -> str:
    if not np.isfinite(value):
        return "?"
    if unit in ("%", " points"):
        # A miss never shows as 100.
        return f"{min(100 * value, 100 if value >= 1 - 1e-12 else 99.9):.1f}".removesuffix(".0").replace(
            "-0.0", "0"
        )
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _shown(value: float, unit: str) -> str:
    return _number(value, unit) + unit
