"""The rules by which a check passes."""

import math

import mpmath
import pytest

from ergmsym.claims.checks import (
    Allowance,
    approaches,
    check,
    estimated,
    extrapolates,
    proved,
    range_caveat,
    theorem,
)
from ergmsym.claims.evidence import Basis, Reading, Series, Statement, judge

TENTH = Allowance(0.1, "a tenth")


def series(values, limit):
    return Series("y", tuple(map(estimated, values)), theorem(limit))


@pytest.mark.parametrize(
    ("relation", "verdicts"),
    [("=", [False, True, True, False]), ("≤", [True] * 3 + [False]), ("≥", [False] + [True] * 3)],
)
def test_relations(relation, verdicts):
    measured = map(estimated, (0.8, 0.95, 1.05, 1.2))
    assert [
        check("y", theorem(1), m, TENTH, relation=relation).passed for m in measured
    ] == verdicts


@pytest.mark.parametrize("relation", ["=", "≤", "≥"])
def test_what_is_not_a_number_never_passes(relation):
    assert not check("y", theorem(1), estimated(math.nan), TENTH, relation=relation).passed
    for stderr in (math.nan, math.inf):
        assert not check(
            "y", theorem(1), Reading(1, Basis.SAMPLED, stderr), relation=relation
        ).passed


def test_a_word_does_not_pass_for_a_number():
    assert not check("y", proved("no piece holds"), proved(100), Allowance(5, "five")).passed


def test_standard_errors_add_in_quadrature_and_are_named():
    found = check("y", Reading(0, Basis.SAMPLED, 3), Reading(1, Basis.SAMPLED, 4), TENTH)
    assert (found.tolerance, found.reason) == (25.1, "a tenth; plus 5 standard errors")


def test_numbers_past_floats_are_compared():
    huge = mpmath.mpf("1e600")
    slack = Allowance(huge / 100, "a hundredth")
    assert check("y", proved(huge), proved(huge * 1.001), slack).passed
    assert not check("y", proved(huge), proved(huge * 2), slack).passed


def test_a_sequence_approaches_only_its_limit():
    values = [2 + 10.0**-k for k in (1, 2, 3)]
    assert approaches(series(values, 2)).passed
    assert not approaches(series(values, 1.99)).passed


@pytest.mark.parametrize("values", [(8, 90, 34), (1, 10, 100), (3, 2.5, 2.2), (5, 5, 5)])
def test_readings_that_do_not_converge_earn_no_tolerance(values):
    assert not approaches(series(values, 0)).passed
    assert not extrapolates(series(values, 0), [1 / 6, 1 / 10, 1 / 16], "1/n").passed


def test_extrapolation_removes_the_first_order():
    small = [0.1, 0.05, 0.025]
    values = [3 + 2 * t + t**2 for t in small]
    found = extrapolates(series(values, 3), small, "t")
    assert found.passed
    assert (found.measured, found.tolerance) == pytest.approx((3 - 0.00125, 0.0025))
    assert not extrapolates(series(values, values[-1]), small, "t").passed


def test_the_range_of_the_theorem():
    assert "n·p^3 is at most 0.25" in range_caveat([(100, 0.1), (2000, 0.05)], 2)
    assert range_caveat([(2000, 0.3)], 2) == ""


def test_a_claim_reports_its_first_failure_and_needs_a_check():
    stated = Statement("name", "statement", "route", "source")
    checks = [check("y", theorem(k), estimated(1), TENTH) for k in (1, 2, 3)]
    outcome = judge(stated, checks)
    assert (outcome.passed, outcome.predicted, outcome.measured) == (False, 2, 1)
    assert not judge(stated, ["only a note"]).passed
