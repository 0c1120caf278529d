"""Finner's bound and the convex–concave ascent."""

import dataclasses
import math

import numpy as np
import pytest
from scipy.special import expit, rel_entr

import ergmsym as es
from ergmsym.dense.lubetzky_zhao import finner
from ergmsym.dense.lubetzky_zhao.finner import finner_bound
from ergmsym.dense.lubetzky_zhao.minorant import contact_logits, critical_logit
from ergmsym.graphs.motifs.homomorphisms import density
from ergmsym.model.measure import Measure
from ergmsym.variational.convex_ascent import convex_ascent

TAMED = es.Model("K3", "beta*pos(x-1)^(1/3)")


def entropy(q, p):
    return rel_entr(q, p) + rel_entr(1 - q, 1 - p)


def lower_hull(x, y):
    hull = []
    for k in range(len(x)):
        while len(hull) > 1:
            i, j = hull[-2:]
            if (y[j] - y[i]) * (x[k] - x[i]) < (y[k] - y[i]) * (x[j] - x[i]):
                break
            hull.pop()
        hull.append(k)
    return np.array(hull)


@pytest.mark.parametrize(("degree", "p"), [(2, 0.05), (3, 0.2), (5, 0.3)])
def test_contact_points_are_those_of_a_convex_hull(degree, p):
    q = np.linspace(p, 1, 20_001)
    hull = lower_hull(q**degree, entropy(q, p))
    gap = np.diff(hull).argmax()
    contacts = expit(contact_logits(math.log(p / (1 - p)), degree))
    assert contacts == pytest.approx(q[hull[gap : gap + 2]], abs=1e-4)


def test_symmetry_breaks_where_the_closed_form_for_degree_two_says():
    u, p = np.meshgrid(np.linspace(0.011, 0.989, 200), np.linspace(0.001, 0.2, 200))
    expected = p < 1 / (1 + (1 / u - 1) ** (1 / (1 - 2 * u)))
    low, high = expit(contact_logits(np.log(p / (1 - p)), 2))
    assert (((low < u) & (u < high)) == expected).all()


@pytest.mark.parametrize("degree", [2, 3, 10, 500])
def test_contact_points_open_steadily_from_the_critical_p(degree):
    low, high = contact_logits(critical_logit(degree) - np.geomspace(1e-9, 1e3, 300), degree)
    assert (np.diff(low) < 0).all()
    assert (np.diff(high) > 0).all()


@pytest.mark.parametrize(
    ("model", "p"),
    [
        (TAMED.at(beta=1), 0.05),
        (TAMED.at(beta=3.5), 0.3),
        (es.Model("K3", "log(x)/10"), 1e-12),
        (es.Model("K4", "x/(1+x)"), 0.9),
        (es.DenseModel("K3", "x/5").at(alpha=0.9), None),
        (es.DenseModel("K3", "2*x^0.7").at(alpha=3), None),
        (es.DenseModel(["K2", "K3"], "x2-x1").at(alpha=0), None),
    ],
)
def test_the_gap_closes_where_symmetry_holds(model, p):
    result = es.meanfield(model, p=p, blocks=1)
    assert result.value <= result.upper_bound <= result.value * (1 + 1e-9)


@pytest.mark.parametrize("n", [None, 2000])
def test_the_bound_is_the_relaxed_maximum_on_a_fine_grid(n):
    p, filled = 0.05, 1 - 1 / n if n else 1
    q = np.linspace(p, 1, 50_001)
    hull = lower_hull(q**2, entropy(q, p))
    minorant = np.interp(q**2, q[hull] ** 2, entropy(q[hull], p))
    gain = 3.5 * np.cbrt(np.maximum((filled * q**2) ** 1.5 / p**3 - 1, 0))
    expected = (gain - filled * minorant / (2 * p**2 * math.log(1 / p))).max()
    assert finner_bound(Measure.of(TAMED.at(beta=3.5), n=n, p=p)) == pytest.approx(expected, 1e-7)


def test_a_coarse_grid_loosens_the_bound_without_breaking_it(monkeypatch):
    measure = Measure.of(TAMED.at(beta=2.25), p=0.01)
    bounds = []
    for cuts in (0, 2, 5, 600):
        monkeypatch.setattr(finner, "_MOST_CUTS", cuts)
        bounds.append(finner_bound(measure))
    assert bounds == sorted(bounds, reverse=True)
    assert bounds[0] > bounds[-1] > 2.57341


@pytest.mark.parametrize(
    ("model", "p"),
    [
        (es.Model(["P3", "C4"], "sqrt(x1) + x2^2/50"), 0.3),
        (es.Model("K3+P3", "min(x, 9)"), 0.1),
        (es.DenseModel(["K2", "K4"], "x2 - x1/2").at(alpha=-1), None),
    ],
)
def test_no_small_matrix_beats_the_bound(model, p):
    n, generator = 7, np.random.default_rng(1)
    measure = Measure.of(model, n=n, p=p)
    upper = np.triu(generator.random((4000, n, n)) ** generator.exponential(2, (4000, 1, 1)), 1)
    x = np.stack([density(motif, upper + upper.mT) for motif in model.motifs], axis=-1)
    cost = np.triu(entropy(upper, measure.p), 1).sum(axis=(1, 2))
    values = measure.h(x / measure.normalisers) - cost / measure.speed + measure.offset
    assert values.max() <= finner_bound(measure)


def test_a_value_above_the_bound_fails_the_result():
    result = es.meanfield(TAMED.at(beta=1), p=0.05, blocks=1)
    wrong = dataclasses.replace(result, value=result.value + 1e-6)
    assert result.succeeded
    assert not wrong.succeeded
    assert "wrong" in str(wrong)


def test_checks_that_do_not_apply_say_why():
    result = es.meanfield(es.Model("K3", "-x"), p=0.1, blocks=1, convex=True)
    assert (result.upper_bound, result.convex) == (None, None)
    assert "non-decreasing" in result.notes[0]
    assert "cvxpy's rules" in str(result)


@pytest.mark.parametrize(("beta", "n", "p"), [(3.5, 2000, 0.05), (1, None, 1e-12)])
def test_the_convex_ascent_agrees_with_the_block_optimiser(beta, n, p):
    result = es.meanfield(TAMED.at(beta=beta), n=n, p=p, blocks=2, convex=True)
    assert result.convex.phase == result.phase
    assert result.convex.value == pytest.approx(result.value, rel=1e-6)


def test_the_convex_ascent_exposes_a_false_optimum():
    result = es.meanfield(TAMED.at(beta=2.25), p=1e-4, blocks=2)
    best = result.candidates[0]
    false = dataclasses.replace(best, sizes=(best.sizes[0] / 3, 1 - best.sizes[0] / 3))
    assert convex_ascent(result.measure, [false]).value == pytest.approx(2.53169, abs=5e-6)
