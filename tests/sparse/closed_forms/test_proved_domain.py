"""The domain of a closed form: every hypothesis is proved on all of it."""

import pytest
import sympy

import ergmsym as es
from ergmsym.sparse.closed_forms.proved_domain import proved_domain

beta, gamma = sympy.symbols("beta gamma")


def bounds(motifs, h, outside_theorem=False):
    return set(map(repr, proved_domain(es.Model(motifs.split(), h), outside_theorem)[1]))


@pytest.mark.parametrize(
    ("motifs", "h", "name"),
    [
        ("K4 K3", "x1^(1-gamma)+log(x2)", "same_degree"),
        ("K4", "x^(1-gamma)+log(x)^2", "continuous"),
        ("P3 K3", "beta*log(x1)*log(x2)", "continuous"),
    ],
)
def test_what_fails_for_all_parameters_is_refused(motifs, h, name):
    with pytest.raises(es.HypothesisError, match=f"{name} fails"):
        es.solve(es.Model(motifs.split(), h))


def test_the_domain_stops_short_of_an_even_power_of_the_logarithm():
    domain = es.solve(es.Model("K3", "beta*log(x)^gamma")).domain
    assert domain == (beta > 0) & (gamma > 0) & (gamma < 2)


@pytest.mark.parametrize(
    ("motifs", "h", "positive"),
    [
        ("K3", "beta/(1+exp(3-x))", []),
        ("K3", "beta*(1-2^(-x))", []),
        ("K3", "beta*exp(-1/x)", []),
        ("K3", "beta*log(1+b2*(x-1)^gamma)", []),
        ("K3", "beta*x^gamma/(c+x^gamma)", []),
        ("K3", "beta*min(pos(x-c), kappa)", []),
        ("K3", "(x+beta)/(x+c)", ["c - beta"]),
        ("K3", "(beta-1)*log(x) - (1-beta)*sqrt(x)", ["beta - 1"]),
        ("K3", "(1/(2-beta) - 1)*log(x)", ["1/(2 - beta) - 1", "2 - beta"]),
        (
            "K3",
            "sqrt(beta-1e9)*log(x) + sqrt(1e9+1-beta)",
            ["beta - 1000000000", "1000000001 - beta"],
        ),
        ("K3", "1-beta^(-x)", ["beta - 1"]),
        ("K3", "-x^(gamma-1)", ["1 - gamma"]),
        ("K3", "beta*sqrt(x-c)", ["1 - c"]),
        ("K3", "min(x, c-1)^(1/3)", ["c - 1"]),
        ("K3", "pos(x-1)^(1/gamma)", ["gamma - 3/2"]),
        ("P3 K3", "x1^g1*x2^g2", ["1 - g1 - 3*g2/2"]),
    ],
)
def test_the_domain_is_narrowed_only_as_far_as_it_must_be(motifs, h, positive):
    assert bounds(motifs, h) == set(positive)


@pytest.mark.parametrize(
    ("h", "outside_theorem", "doubt"),
    [
        ("beta*log(x)/(1+log(x))", False, "bounded above"),
        ("beta*sqrt(x) - c*log(1+x)", False, "not decided, and at beta = 2, c = 50, h decreases"),
        ("beta*x^gamma*x^(2/3)", True, "fall behind the cost"),
        ("tanh(beta/(x^2-3*x+gamma))", True, "defined"),
    ],
)
def test_what_is_not_proved_is_not_claimed(h, outside_theorem, doubt):
    with pytest.raises(es.UnresolvedError, match=doubt):
        bounds("K3", h, outside_theorem)


def test_conditions_that_contradict_each_other_are_no_domain():
    with pytest.raises(es.UnresolvedError):
        bounds("K3", "sqrt(log(beta))*log(x) + sqrt(1-2*beta)")
