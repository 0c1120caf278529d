"""The problem over the whole matrix."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import expit
from variational.oracle import matrix_value

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.variational.full_matrix import iterate_at, nearest_clique_hub
from ergmsym.variational.gain import h_gain

TAMED = es.Model("K3", "beta*pos(x-1)^(1/3)")


@pytest.mark.parametrize(
    ("model", "p"),
    [
        (es.Model(["K4", "K1,3"], "x1^0.2*log(1+x2)"), 0.3),
        (es.Model("K3+P3", "-sqrt(x)"), 0.9),
        (es.DenseModel(["K2", "C4"], "x2 - x1").at(alpha=1), None),
    ],
)
def test_the_error_is_that_of_the_eldan_gross_equation(model, p):
    measure, noise = Measure.of(model, n=7, p=p), np.random.default_rng(0).normal(size=(7, 7))
    tilts = (noise + noise.T) * (1 - np.eye(7))
    state, matrix = iterate_at(measure, h_gain(measure), tilts), expit(measure.logit + tilts)
    assert state.value + measure.offset == pytest.approx(matrix_value(measure, matrix))
    move = np.zeros((7, 7))
    move[2, 5] = move[5, 2] = 1e-6
    rise = matrix_value(measure, matrix + move) - matrix_value(measure, matrix - move)
    assert state.error[2, 5] == pytest.approx(measure.speed * rise / 2e-6, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "n", "p"),
    [
        (TAMED.at(beta=1), 60, 0.05),
        (TAMED.at(beta=3.5), 100, 0.05),
        (es.Model("K3", "3*min(x, 8)"), 40, 0.1),
        (es.Model("P4", "4.11*min(x^0.39, 1.59)"), 17, 0.017),
        (es.Model(["P3", "K3"], "-4.3*x1^0.344 - 0.615*x2"), 15, 0.11),
        (es.Model("K3", "-30*x^0.27"), 22, 0.24),
        (es.DenseModel("K3", "-20*x").at(alpha=0), 20, None),
    ],
)
def test_the_reduction_to_blocks_loses_nothing(model, n, p):
    result = es.meanfield(model, n=n, p=p, full=True)
    full = result.full
    assert full.converged
    assert full.residual <= 1e-7
    assert full.gain == pytest.approx(0, abs=1e-8)
    assert full.value == pytest.approx(matrix_value(result.measure, full.matrix))
    assert (full.matrix == full.matrix.T).all()
    assert not full.matrix.diagonal().any()
    assert "random" in [run.start for run in full.runs]


def test_too_few_blocks_are_exposed():
    one, two = (
        es.meanfield(TAMED.at(beta=3.5), n=100, p=0.05, blocks=k, full=k == 1) for k in (1, 2)
    )
    assert one.full.gain > 0.1
    assert one.value == one.full.value <= two.value + 1e-9


def test_the_optimum_nears_a_clique_as_p_falls():
    ends = [es.meanfield(TAMED.at(beta=3.5), n=200, p=p, full=True) for p in (0.05, 0.025, 0.01)]
    distances = [result.full.distance for result in ends]
    assert distances == sorted(distances, reverse=True)
    assert [(r.full.clique, r.full.hub) for r in ends] == [(r.sizes[0], 0) for r in ends]


def test_the_nearest_clique_hub_of_a_shuffled_one():
    rng, p = np.random.default_rng(0), 0.1
    planted = np.full((40, 40), p)
    planted[:9, :9] = planted[-3:, :-3] = planted[:-3, -3:] = 1
    noise = np.triu(rng.uniform(-0.05, 0.05, size=(40, 40)), 1)
    order = rng.permutation(40)
    found = nearest_clique_hub((planted + noise + noise.T)[np.ix_(order, order)], p)
    assert found == pytest.approx((np.linalg.norm(noise + noise.T), 9, 3))


def test_memory_stays_within_what_the_limit_assumes():
    n, model = 250, es.Model(["P3", "K3"], "sqrt(x1) + 3*x2^0.3")
    es.meanfield(model, n=10, p=0.05, full=True)
    tracemalloc.start()
    es.meanfield(model, n=n, p=0.05, full=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 14 * 8 * n**2
