"""Each rewriting keeps the value of an expression, and gives the form that it promises."""

import pytest

import ergmsym as es
from ergmsym.engine.expressions.algebra import Symbol
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.rewriting import (
    cancelled_in_kinks,
    expanded,
    simplified,
    with_plain_ratios,
)
from ergmsym.engine.formulas.reading import parse_formula

VARIABLES = [Symbol("x1", True), Symbol("x2", True)]


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    [
        (with_plain_ratios, "x1/(x1 + 5)", "1 - 5/(x1 + 5)"),
        (with_plain_ratios, "(2*x1 + 1)/(x1 + 5)", "2 - 9/(x1 + 5)"),
        (with_plain_ratios, "x1^2*x2/(2*x1^2*x2 + 6)", "1/2 - 3/(2*x1^2*x2 + 6)"),
        (with_plain_ratios, "x1/(x1 + x2)", "x1/(x1 + x2)"),
        (with_plain_ratios, "x1/(x1*x2 + 1)", "x1/(x1*x2 + 1)"),
        (expanded, "(x1 + 1)*(x1 - 1)", "x1^2 - 1"),
        (simplified, "sqrt(x1^2 + 2*x1 + 1)", "x1 + 1"),
        (simplified, "sqrt(4*x1 + 8*sqrt(x1) + 4)", "2*sqrt(x1) + 2"),
        (simplified, "max((x1 + 1)^2, 2*x1 + 1)", "(x1 + 1)^2"),
        (cancelled_in_kinks, "x1 - max(x1 - 3, 3 - x1)", "min(3, 2*x1 - 3)"),
    ],
)
def test_a_rewriting_keeps_the_value(rewrite, before, after):
    before, after = (parse_formula(text).expression for text in (before, after))
    assert rewrite(before) is after
    old, new = float_function([before, after], VARIABLES)([[0.1, 2, 30], [7, 0.5, 1]])
    assert new == pytest.approx(old)


@pytest.mark.parametrize(
    ("motif", "h"), [("K3+P3", "300*x/(x+3)/(1+exp(300-x))"), ("K3", "1e200*x/(x+1e200)")]
)
def test_a_ratio_that_levels_off_does_not_exhaust_the_search(motif, h):
    assert es.solve(es.Model(motif, h), outside_theorem=True).status == "certified"
