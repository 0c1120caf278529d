"""The harness must be able to fail: each check is shown an answer that is wrong in its way."""

from dataclasses import replace
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import sympy

import ergmsym as es
from benchmarks.oracles.cases import Case
from benchmarks.oracles.routes import ROUTES, verdict_on
from benchmarks.oracles.scans import _inside

LINE = {"beta": ("0", "3")}
PLANE = {"ranges": {"b1": ("0", "3"), "b2": ("0", "3")}, "options": {"grid": 10}}
JUMP_INSIDE_HUB = "(2+b2)*min(x,2)+b1*min(pos(x-3),1)"


def verdict(route, case, answer):
    return verdict_on(replace(ROUTES[route], ask=lambda _: answer), case, Random(0))


def altered(result, **changes):
    return SimpleNamespace(
        **{name: getattr(result, name) for name in dir(result) if name[0] != "_"} | changes
    )


@pytest.mark.parametrize("factor", ["0.999", "1.001"])
@pytest.mark.parametrize(
    ("route", "case"),
    [
        ("closed-form", Case(["C4"], "beta*pos(x-1)^(1/4)")),
        ("scan", Case(["K3"], "beta*log(x)", ranges=LINE)),
        ("diagram", Case(["P3"], "b1*log(x)+b2*x^0.5", **PLANE)),
        ("solve", Case(["K3"], "2*log(x)")),
        ("bounds", Case(["K3"], "2*log(x)")),
        ("dense", Case(["K3"], "0.2*x", {"alpha": "0.9"})),
        ("meanfield", Case(["K3"], "x^0.3", options={"p": "0.1"})),
        ("census", Case(["K3"], "x^0.3", options={"n": 4, "p": "0.3"})),
    ],
)
def test_the_answer_for_a_nearby_h_is_wrong(route, case, factor):
    answer = ROUTES[route].ask(replace(case, h=f"{factor}*({case.h})"))
    assert verdict(route, case, answer)[0] == "wrong"


@pytest.mark.parametrize("excess", ["23.99", "24.01"])
@pytest.mark.parametrize("route", ["tail", "tail-bounds"])
def test_the_tail_for_a_nearby_excess_is_wrong(route, excess):
    case, nearby = (Case(["P3", "K3"], values={"s1": "2", "s2": s}) for s in ("24", excess))
    assert verdict(route, case, ROUTES[route].ask(nearby))[0] == "wrong"


def test_the_tail_of_another_motif_is_wrong():
    assert verdict("tail-form", Case(["C5"]), es.tail("C6"))[0] == "wrong"


def test_a_misplaced_boundary_between_pieces():
    case = Case(["K3"], "beta*pos(x-1)^(1/3)")
    form = ROUTES["closed-form"].ask(case)
    moved = {sympy.Rational(16, 9): sympy.Rational(3, 2)}
    pieces = [altered(piece, when=piece.when.xreplace(moved)) for piece in form.pieces]
    assert verdict("closed-form", case, form)[0] == "right"
    assert verdict("closed-form", case, altered(form, pieces=pieces))[0] == "wrong"
    assert "no piece" in verdict("closed-form", case, altered(form, pieces=form.pieces[:1]))[1]


def test_a_domain_that_is_too_large():
    case = Case(["K3"], "pos(x-1)^gamma")
    form = altered(ROUTES["closed-form"].ask(case), domain=sympy.true)
    assert "growth fails" in verdict("closed-form", case, form)[1]


@pytest.mark.parametrize(
    ("motif", "h", "reason"),
    [("K3", "beta*log(x)", "the phase is"), ("P3", "2*min(x,2)+beta*min(pos(x-3),1)", "jumps")],
)
def test_a_missed_transition(motif, h, reason):
    case = Case([motif], h, ranges=LINE)
    scan = ROUTES["scan"].ask(case)
    assert verdict("scan", case, scan)[0] == "right"
    assert reason in verdict("scan", case, altered(scan, transitions=scan.transitions[:-1]))[1]


def test_a_stretch_of_many_scales_is_tried_only_inside():
    points = _inside(-1e21, 8, Random(0))
    assert all(-1e21 < t < 8 for t in points)
    assert any(0 < t < 1 for t in points)


def test_two_jumps_shown_as_one():
    case = Case(["P3"], "beta*min(x,2)+(beta-1e-25)*min(pos(x-2),1)", ranges={"beta": ("0.5", "2")})
    scan = ROUTES["scan"].ask(replace(case, h="beta*min(x,3)"))
    sides = {"before": {"a": 0.0, "b": 0.0}, "after": {"a": 0.0, "b": 2.0}}
    jump = altered(scan.transitions[0], **sides)
    merged = altered(scan, transitions=[jump], complete=True, unproved=[])
    assert "between two jumps" in verdict("scan", case, merged)[1]


@pytest.mark.parametrize(
    ("h", "reason"), [("b1*log(x)+b2*x^0.5", "no boundary"), (JUMP_INSIDE_HUB, "jumps")]
)
def test_missed_and_invented_boundaries(h, reason):
    case = Case(["P3"], h, **PLANE)
    diagram = ROUTES["diagram"].ask(case)
    invented = [*diagram.boundaries, SimpleNamespace(points=np.array([[2.5, 2.5]]))]
    assert verdict("diagram", case, diagram)[0] == "right"
    assert reason in verdict("diagram", case, altered(diagram, boundaries=[]))[1]
    assert "nothing changes" in verdict("diagram", case, altered(diagram, boundaries=invented))[1]


def test_crashes_delays_and_refusals_are_told_apart():
    def forever(case):
        while True:
            pass

    def refuse(case):
        raise es.InputError("no")

    def outcome(ask, h="log(x)"):
        return verdict_on(replace(ROUTES["solve"], ask=ask), Case(["K3"], h), Random(0), 0.05)[0]

    assert outcome(lambda case: 1 / 0) == "crashed"
    assert outcome(forever) == "slow"
    assert outcome(refuse) == "gave up"
    assert outcome(refuse, h="x") == "refused"
