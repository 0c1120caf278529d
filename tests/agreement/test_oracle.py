"""The oracle against answers that are known without ergmsym."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest

from benchmarks.oracles import graphs
from benchmarks.oracles.cases import Case
from benchmarks.oracles.free_energy import Objective
from benchmarks.oracles.hypotheses import failed_hypothesis
from benchmarks.oracles.routes import oracle_arithmetic
from benchmarks.oracles.values import rival


@pytest.fixture(autouse=True)
def arithmetic():
    with oracle_arithmetic():
        yield


@pytest.mark.parametrize(
    ("motif", "formula"),
    [
        ("K3", lambda a, b: 1 + 3 * b + a**1.5),
        ("P3", lambda a, b: 1 + b),
        ("P5", lambda a, b: 1 + 3 * b + b**2),
        ("C4", lambda a, b: 1 + 4 * b + 2 * b**2 + a**2),
        ("K2,3", lambda a, b: (1 + b) ** 2),
        ("K3,3", lambda a, b: 2 * (1 + b) ** 3 - 1 + a**3),
        ("K3+P3", lambda a, b: (1 + 3 * b + a**1.5) * (1 + b)),
        ("K4+K3", lambda a, b: 1 + 4 * b + a**2),
    ],
)
def test_planted_densities(motif, formula):
    assert Objective([motif], "x").densities(4, 101) == {"x": formula(4, 101)}


@pytest.mark.parametrize(
    ("motifs", "h", "psi"),
    [
        ("K3", "16/9*pos(x-1)^(1/3)", 128 / 81),
        ("K3", "2*pos(x-1)^0.65", 5.62975737310355962699e21),
        ("C4", "pos(x-1)^(1/4)", 0.78395877358427981871),
        ("P3 K3", "pos(x1-1)^(1/2)+6*pos(x2-1)^(1/3)", 18.3001007527770576817),
        ("P3", "min(x-1,5)", 0),
        ("P3", "min(10*log(x),11)", 12 - np.exp(1.1)),
        ("P3", "-10*sqrt((log(x)-1)^2)", 1 - np.e),
        # The peak is just past the kink, and beside a lower one.
        ("P3", "pos(x-10)^(1/2)/39+380/39*log(x)", 13.440553977),
        # The optimiser is where two crests cross, at a = 2√21 and b = 2.
        ("P3 K3 C4", "9*min(x1,3)+9*min(x2,25)+9*min(x3,101)", 9 * 129 - 2 - 21**0.5),
    ],
)
def test_free_energies(motifs, h, psi):
    case = Case(motifs.split(), h)
    assert float(case.objective.precise({}, *rival(case))) == pytest.approx(psi, rel=1e-9)


@pytest.mark.parametrize(
    ("excesses", "sizes"),
    [
        ("2 15 100", (0, 51**0.5 - 1)),
        ("2 24 100", (84**0.5, 2)),
        ("4 25 100", (4.156578512981758842, 5.5085657047239812912)),
    ],
)
def test_joint_tails(excesses, sizes):
    values = dict(zip(["s1", "s2", "s3"], excesses.split(), strict=True))
    assert rival(Case(["P3", "K3", "C4"], values=values)) == pytest.approx(sizes, rel=1e-5)


@pytest.mark.parametrize(
    ("motifs", "h", "failed"),
    [
        ("K3", "log(x)", None),
        ("K3", "pos(log(x)-3e7)", None),
        ("P4", "x^0.66", None),
        ("P4", "x^(2/3)", "growth"),
        ("P3 K3", "x1^0.5*x2^0.33", None),
        ("P3 K3", "x1^0.5*x2^0.34", "growth"),
        ("K3", "log(x)^2", "continuous"),
        ("K3", "log(x)-pos(x-50)", "monotone"),
        ("K4 K3", "log(x1)+log(x2)", "same_degree"),
    ],
)
def test_hypotheses(motifs, h, failed):
    assert failed_hypothesis(Objective(motifs.split(), h), {}) == failed


def test_a_small_power_of_rounding_error_is_zero():
    assert Objective(["K3"], "pos(x-2)^0.01").precise({}, 0, Fraction(1, 3)) < 0


def test_dense_models():
    symmetric = Case(["K3"], "0.2*x", {"alpha": "0.9"})
    broken = Case(["K3"], "1.5*x^0.6", {"alpha": "3"})
    assert graphs.best_constant(symmetric) == pytest.approx(0.17602374577, rel=1e-10)
    assert graphs.best_constant(broken) == pytest.approx(0.0559129, rel=1e-6)
    assert graphs.best_two_blocks(broken, Random(0)) == pytest.approx(0.0867469, rel=1e-3)


def test_mean_field():
    case = Case(["K3"], "3.5*pos(x-1)^(1/3)", options={"p": "0.05"})
    assert graphs.best_two_blocks(case, Random(0)) == pytest.approx(6.53636, rel=1e-3)
