"""Graphs too large for a census, where plain chains stay in the basin that they start in."""

import math
from dataclasses import replace
from unittest.mock import Mock, patch

import networkx as nx
import numpy as np
import pytest
from scipy.special import comb, logsumexp

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling import sampler
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.adaptation import fit_law
from ergmsym.sampling.chains.state import BlockStart
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.weights import weighing
from ergmsym.sampling.weights.modes import hidden_phase

TAMED = es.Model("K3", "beta*pos(x-1)^(1/3)")


def close(first, second):
    return abs(first.mean - second.mean) < 4.5 * math.hypot(first.stderr, second.stderr)


def planted(n, p, *, clique=0, hub=0):
    joined = np.random.default_rng(0).random((n, n)) < p
    joined[:clique, :clique] = joined[:hub] = True
    joined = np.triu(joined, 1)
    return nx.from_numpy_array(joined | joined.T)


def test_two_basins_of_a_model_of_the_edge_count_alone():
    n, alpha, beta = 30, 3, 1.56
    result = es.sample(es.DenseModel("K2", "beta*x^2").at(alpha=alpha, beta=beta), n=n)
    edges = np.arange(math.comb(n, 2) + 1)
    logs = np.log(comb(edges[-1], edges)) - alpha * edges + beta * (2 * edges / n) ** 2
    law = np.exp(logs - logsumexp(logs))
    assert len(result.basins) == 2
    assert abs(result.log_partition.mean - logsumexp(logs)) < 4.5 * result.log_partition.stderr
    assert abs(result.edges.mean - law @ edges) < 4.5 * result.edges.stderr


def test_bipartite_graphs_are_counted_once_each():
    n, alpha = 40, -2
    result = es.sample(es.DenseModel("K3", "-20*x").at(alpha=alpha), n=n)
    sides = np.arange(1, n)
    bipartite = logsumexp(
        np.log(comb(n, sides) / 2) + sides * (n - sides) * np.logaddexp(0, -alpha)
    )
    assert result.phase == "blocks"
    assert abs(result.log_partition.mean - bipartite) < 4.5 * result.log_partition.stderr < 0.5


def test_a_cutoff_with_no_weight_behind_it_cuts_off_no_tail(monkeypatch):
    monkeypatch.setattr(sampler, "fill_plans", Mock(wraps=sampler.fill_plans))
    result = es.sample(es.DenseModel("K3", "0.95*x").at(alpha=2), n=40, chains=8)
    (plan,), _ = sampler.fill_plans.call_args.args
    assert result.basins[1].metastable
    assert plan.batches[0].run.law.target.edge_range == (-math.inf, math.inf)


def test_a_hub_that_decays_into_the_clique_is_no_basin_of_its_own():
    result = es.sample(TAMED.at(beta=3), n=225, p=2 / 75, draws=12, chains=4, seed=2)
    assert result.phase == "clique" and result.converged
    assert result.basins[0].weight_stderr < 0.05 and result.log_partition.stderr < 2


def test_the_few_vertices_of_a_hub_stay_one_block():
    target = Target.of(Measure.of(TAMED.at(beta=2), n=200, p=0.05))
    start = BlockStart(np.array([197, 3]), np.array([[0.09, 0.87], [0.87, 0.99]]))
    random = np.random.default_rng(0)
    assert {fit_law(target, start.chains(target, 2, random)).blocks for _ in range(200)} == {2}


@pytest.fixture(scope="module")
def with_hub():
    """The rough estimate of the uniform basin is far too high, as a stuck chain can make it."""
    rough = weighing.rough_log_partition

    def misled(task):
        estimate = rough(task)
        return replace(estimate, mean=estimate.mean + 1000 * (not task[0].held))

    with patch.object(weighing, "rough_log_partition", misled):
        return es.sample(TAMED.at(beta=2.25), n=500, p=0.05, draws=20)


def test_other_sizes_are_tried_once_a_false_leader_has_fallen(with_hub):
    assert (498, 2) in [part.sizes for part in with_hub.basins[0].by_size]


def test_a_start_stays_in_its_own_basin():
    model = es.DenseModel("K3", "1.1*x").at(alpha=2)
    empty, full = (es.sample(model, n=40, start=start, chains=8) for start in ("empty", "full"))
    assert empty.edges.mean < 150 and full.edges.mean > 700
    assert empty.log_partition is None and "Only the basin of this start" in str(full)


def test_a_hub_wins_and_the_uniform_basin_is_metastable(with_hub):
    assert with_hub.phase == "hub"
    assert any(basin.phase == "uniform" and basin.metastable for basin in with_hub.basins)
    assert with_hub.graphs[0].degrees.max() > 300


def test_a_hub_of_the_wrong_size_is_corrected(with_hub):
    start = planted(500, 0.09, hub=3)
    result = es.sample(TAMED.at(beta=2.25), n=500, p=0.05, draws=20, start=start)
    assert result.basins[0].sizes == with_hub.basins[0].sizes == (499, 1)
    assert close(result.x[0], with_hub.x[0])


def test_cliques_of_the_wrong_sizes_are_corrected():
    small, large = (
        es.sample(TAMED.at(beta=4), n=200, p=0.05, draws=30, chains=8, start=start)
        for start in (planted(200, 0.07, clique=size) for size in (32, 60))
    )
    assert small.phase == large.phase == "clique"
    assert close(small.x[0], large.x[0])
    assert small.basins[0].sizes == pytest.approx(large.basins[0].sizes, abs=3)


@pytest.mark.parametrize(("a", "phase"), [(0, "uniform"), (1.5, "clique")])
def test_graphs_in_one_block_are_named_by_what_they_hold(a, phase):
    graphs = [es.planted_graph(150, 0.2, a=a, density=0.8, seed=seed) for seed in range(3)]
    rows = np.concatenate([bits.from_edges(150, graph.pairs) for graph in graphs])
    assert hidden_phase(rows) == phase


def test_a_clique_that_degrees_barely_show():
    """The means are those of 2·10^8 steps of single-edge dynamics, which mixes here."""
    result = es.sample(es.Model(["P3", "K3"], "0.7*log(x1) + 3*log(x2)"), n=100, p=0.05, chains=16)
    for own, (mean, error) in zip(result.x, [(7.006, 0.004), (31.95, 0.02)], strict=True):
        assert abs(own.mean - mean) < 4.5 * math.hypot(own.stderr, error)
