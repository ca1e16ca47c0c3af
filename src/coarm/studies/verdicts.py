"""Whether a claim holds. The rule is the study file's; the doubt comes from the seeds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from coarm.studies.definition import Claim
from coarm.studies.outcome import Reading

Verdict = Literal["holds", "does not hold", "cannot be told", ""]

# Tikka picks the best of five. With fewer seeds, a best that is low says little.
SEEDS_FOR_BEST = 5


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float]  # 95%
    each: np.ndarray  # by seed


def estimate(claim: Claim, ours: Sequence[Reading], theirs: Sequence[Reading] = ()) -> Estimate:
    """Student's interval over the seeds, and never narrower than the trials and the checks allow."""
    each = np.array([reading.value for reading in ours])
    if claim.statistic == "best":
        best = ours[int(each.argmax())]
        down, up = _counting_doubt([best])
        return Estimate(best.value, (best.value - down, best.value + up), each)

    other = np.array([reading.value for reading in theirs])
    sooner, other_sooner = (np.array([reading.since for reading in side]) for side in (ours, theirs))
    if claim.over:
        with np.errstate(all="ignore"):
            down, up = -np.log1p(-sooner / each).mean(), -np.log1p(-other_sooner / other).mean()
            each = each / other
            middle, half = _student(np.log(each))
        value, low, high = np.exp([middle, middle - max(half, down), middle + max(half, up)])
    else:
        each = each - other if claim.minus else each
        value, half = _student(each)
        down, up = np.hypot(_counting_doubt(ours), _counting_doubt(theirs)[::-1])
        low = value - max(half, down, sooner.mean())
        high = value + max(half, up, other_sooner.sum() / len(each))
        if claim.metric.endswith("_rate"):
            low, high = max(low, -1.0 if claim.minus else 0.0), min(high, 1.0)
    if any(reading.at_least for reading in ours):
        high = np.inf
    if any(reading.at_least for reading in theirs):
        low = 0.0 if claim.over else -np.inf
    return Estimate(float(value), (float(low), float(high)), each)


def judge(claim: Claim, found: Estimate, cut: bool) -> tuple[Verdict, str]:
    """The verdict, and why if it cannot be told."""
    if claim.at_least is None and claim.at_most is None:
        return "", ""
    least = -np.inf if claim.at_least is None else claim.at_least
    most = np.inf if claim.at_most is None else claim.at_most
    low, high = found.interval
    inside, outside = least <= low and high <= most, high < least or low > most
    if not (inside or outside):
        return "cannot be told", "interval too wide"
    if cut and (outside or claim.needs_full_size):
        return "cannot be told", "a cut-down run missed" if outside else "needs the full size"
    more_could_change_it = high < least or (inside and claim.at_most is not None)
    if claim.statistic == "best" and more_could_change_it and len(found.each) < SEEDS_FOR_BEST:
        return "cannot be told", f"{'met' if inside else 'missed'}, but needs {SEEDS_FOR_BEST} seeds"
    return ("holds" if inside else "does not hold"), ""


def _student(values: np.ndarray) -> tuple[float, float]:
    """The mean, and half the width of its interval."""
    if len(values) < 2:
        return values.mean(), np.inf
    return values.mean(), stats.t.ppf(0.975, len(values) - 1) * values.std(ddof=1) / np.sqrt(len(values))


def _counting_doubt(readings: Sequence[Reading]) -> tuple[float, float]:
    """How far Wilson's interval for all their trials reaches down and up."""
    if not (trials := sum(reading.trials for reading in readings)):
        return 0.0, 0.0
    successes = round(sum(reading.value * reading.trials for reading in readings))
    low, high = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return successes / trials - low, high - successes / trials
