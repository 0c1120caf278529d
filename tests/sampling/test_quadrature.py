"""Thermodynamic integration: its controls, its rule, and its test for a jump."""

import numpy as np
import pytest
from sampling.laws import Enumeration
from scipy.special import softmax

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.controls import controls
from ergmsym.sampling.chains.diagnostics import mean_error
from ergmsym.sampling.chains.law import Term, state
from ergmsym.sampling.windows import paths
from ergmsym.sampling.windows.ladder import Record
from ergmsym.sampling.windows.quadrature import Integral, Quadrature, lobatto
from ergmsym.sampling.windows.weighing import weigh


@pytest.mark.parametrize(("power", "window"), [(0.6, None), (0.95, 2.0)])
def test_controls_have_mean_zero_over_all_graphs(power, window):
    model = Enumeration("K3", "pos(x-1)^(1/3)", 4, blocks=2, power=power, window=window)
    fit = np.flatnonzero(model.states.labels.sum(axis=1) == 2)
    chains, law = model.states[fit], model.law
    weights = np.tile(model.weights, (len(fit), 1))
    found = controls(law, weights, np.array([0.1, 0.3]), chains, 100, np.random.default_rng(0))
    edges = chains.block_edges(2) * law.fields(weights)
    chances = softmax(law.energy(weights)(chains) + edges.sum(axis=(1, 2)) / 2)
    assert chances @ found == pytest.approx([0, 0, 0], abs=1e-9)
    assert (found.std(axis=0) > 0.1).all()


def integral(mean, random, nodes=5):
    """The rule on independent draws of U, which has this mean and a spread of 3."""
    t = lobatto(nodes)[:, None]
    terms = np.zeros((2, 40, nodes, len(Term)))
    terms[..., Term.EXPONENT] = mean(t[:, 0]) + 3 * random.normal(size=terms.shape[:3])
    weights = (1 - t) * state(Term.REFERENCE) + t * state(Term.EXPONENT)
    return Integral(Record(terms, terms, terms[..., :0]), weights, nodes)


def test_a_smooth_path_has_an_honest_error():
    random, scores = np.random.default_rng(0), []
    summands = np.tile([-1, 0, 0, 0, 1], 80) / 80
    for _ in range(60):
        found = integral(lambda t: 900 * (t - 0.5) + 60 * t**2, random)
        scores.append((found.log_normalisers[-1] - 20) / mean_error(found.influence(summands)))
    assert 0.75 < np.sqrt(np.mean(np.square(scores))) < 1.25


@pytest.mark.parametrize("at", [0.01, 0.16, 0.2, 0.49, 0.7, 0.99])
@pytest.mark.parametrize("nodes", [5, 9])
def test_a_jump_between_nodes_is_noticed(at, nodes):
    found = integral(lambda t: 900 * (t - 0.5) + 50 * (t > at), np.random.default_rng(1), nodes)
    assert not found.smooth
    assert abs(found.log_normalisers[-1] - 50 * (1 - at)) < 3.5 * found.gap_error


def test_the_integral_agrees_with_overlapping_states(monkeypatch):
    measure = Measure.of(es.Model("K3", "pos(x-1)^(1/3)"), n=120, p=0.15)
    integrated = weigh(measure, effort=1000)
    monkeypatch.setattr(paths, "_LONG", np.inf)
    overlapping = weigh(measure, effort=1000)
    assert isinstance(integrated.surveys[0].ladder, Quadrature)
    assert integrated.converged
    one, other = (each.sampled.log_partition for each in (integrated, overlapping))
    assert abs(one.mean - other.mean) < 4 * np.hypot(one.stderr, other.stderr) < 2
