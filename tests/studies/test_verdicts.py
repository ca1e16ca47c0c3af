import numpy as np
import pytest

from coarm.studies.definition import Claim, CurveMetric, Recipe, Study
from coarm.studies.outcome import Outcome, Reading, read
from coarm.studies.table import rows_of
from coarm.studies.verdicts import estimate, judge


def claim(**rule):
    return Claim(**{"claim": "", "of": "a", "metric": "m"} | rule)


def readings(*values, **same):
    return [Reading(value, **same) for value in values]


def test_the_interval_is_students():
    found = estimate(claim(), readings(1, 2, 3))
    assert found.interval == pytest.approx((2 - 4.3027 / 3**0.5, 2 + 4.3027 / 3**0.5), abs=1e-3)


def test_the_interval_of_a_ratio_covers_the_truth_19_times_in_20():
    random = np.random.default_rng(0)
    draws = np.exp(random.normal(0, 0.3, (600, 2, 3))) * [[2], [1]]
    intervals = [estimate(claim(over="b"), readings(*a), readings(*b)).interval for a, b in draws]
    assert np.mean([low <= 2 <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.025)


def test_seeds_that_agree_still_have_the_doubt_of_their_counts():
    found = estimate(claim(metric="success_rate"), readings(1, 1, 1, trials=10))
    assert found.interval == pytest.approx((30 / (30 + 1.96**2), 1), abs=1e-3)


def test_seeds_that_agree_still_have_the_doubt_between_two_checks():
    ours, theirs = readings(40, 40, 40, since=10), readings(30, 30, 30, since=15)
    assert estimate(claim(minus="b"), ours, theirs).interval == pytest.approx((30 - 30, 40 - 15))
    assert estimate(claim(over="b"), ours, theirs).interval == pytest.approx((30 / 30, 40 / 15))


@pytest.mark.parametrize(
    ("rule", "values", "cut", "verdict"),
    [
        ({"at_least": 5}, (9, 10, 11), False, "holds"),
        ({"at_least": 5}, (9, 10, 11), True, "holds"),
        ({"at_least": 9}, (9, 10, 11), False, "cannot be told"),
        ({"at_least": 15}, (9, 10, 11), False, "does not hold"),
        ({"at_least": 15}, (9, 10, 11), True, "cannot be told"),
        ({"at_most": 15, "needs_full_size": True}, (9, 10, 11), True, "cannot be told"),
        ({"at_least": 5}, (10,), False, "cannot be told"),
        ({"at_least": 5, "statistic": "best"}, (0, 0, 10), False, "holds"),
        ({"at_least": 5, "statistic": "best"}, (0, 0, 1), False, "cannot be told"),
        ({"at_least": 5, "statistic": "best"}, (0, 0, 1, 1, 1), False, "does not hold"),
        ({"at_most": 5, "statistic": "best"}, (0, 0, 1), False, "cannot be told"),
        ({"at_most": 5, "statistic": "best"}, (0, 0, 10), False, "does not hold"),
        ({}, (9, 10, 11), False, ""),
    ],
)
def test_verdicts(rule, values, cut, verdict):
    assert judge(claim(**rule), estimate(claim(**rule), readings(*values)), cut)[0] == verdict


def test_a_run_that_never_got_there_bounds_a_ratio_from_one_side():
    faster, short = claim(over="b", at_least=2), readings(100, 100, 100, at_least=True)
    assert judge(faster, estimate(faster, short, readings(10, 11, 12)), False)[0] == "holds"
    assert judge(faster, estimate(faster, short, readings(90, 91, 92)), False)[0] == "cannot be told"
    assert judge(faster, estimate(faster, readings(900, 901, 902), short), False)[0] == "cannot be told"


@pytest.mark.parametrize(
    ("way", "expected"),
    [
        ({"reaches": 0.5}, Reading(20, since=10)),
        ({"reaches": 0.9}, Reading(40, at_least=True)),
        ({"falls_to": 0.5}, Reading(40, since=20)),
        ({"at": 25}, Reading(0.8)),
        ({"mean_until": 40}, Reading(pytest.approx((4 + 8 + 2) / 40))),
        ({"at": 5}, None),
    ],
)
def test_numbers_from_a_curve(way, expected):
    rows = [{"steps": steps, "score": score} for steps, score in ((10, 0.4), (20, 0.8), (40, 0.1))]
    assert (
        read(Outcome(tables={"training": rows}), "m", {"m": CurveMetric(column="score", **way)}) == expected
    )


def test_seeds_that_survived_cannot_make_a_claim_hold():
    study = Study(title="", runs={"a": {}}, claims=[claim(at_least=1), claim(metric="mm")])
    good = Outcome(values={"m": 5.0})
    whole, typo = rows_of(study, {"a": Recipe()}, {"a": [good] * 3})
    assert whole.verdict == "holds" and "Did you mean m?" in typo.note
    assert rows_of(study, {"a": Recipe()}, {"a": [good] * 3 + [None]})[0].verdict == "cannot be told"


def test_the_end_of_runs_that_never_got_there_is_not_shown_as_a_figure():
    metrics = {"m": {"column": "score", "reaches": 1}}
    study = Study(title="", runs={"a": {}}, claims=[claim(at_most=50)], metrics=metrics)
    stuck = Outcome(tables={"training": [{"steps": 20, "score": 0}]})
    (row,) = rows_of(study, {"a": Recipe()}, {"a": [stuck] * 3})
    assert (row.measured, row.verdict, row.note) == (None, "cannot be told", "no run got there by 20")
