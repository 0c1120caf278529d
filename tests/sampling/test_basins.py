"""Graphs too large for a census, where plain chains stay in the basin that they start in."""

import math
from dataclasses import replace
from itertools import permutations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.special import comb, logit, logsumexp

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.kernels import force_vertex
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import Law
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel, Chains
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.summaries import phase_seen
from ergmsym.sampling.windows.reweighting import Reweighting
from ergmsym.sampling.windows.scouts import Scout
from ergmsym.sampling.windows.weighing import weigh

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


def test_sides_that_have_melted_do_not_count_a_graph_once_for_each_split():
    """The slope of log P − C(n,2)·log(1 − p) in logit p is the mean of the edges.

    At p = 0.2, single flips give log P = −116 and 214 edges. Each split would add log 2 a vertex.
    """
    weighed = weigh(Measure.read("K3", n=64, p=0.3, given="x <= 0"))
    edges = (214 + weighed.sampled.mean(weighed.edges).mean) / 2
    expected = -116 + math.comb(64, 2) * math.log(0.7 / 0.8) + edges * (logit(0.3) - logit(0.2))
    assert weighed.converged
    assert weighed.sampled.log_partition.mean == pytest.approx(expected, abs=3)


@pytest.mark.parametrize(
    ("sizes", "by_degree", "beside"),
    [
        ((15, 15, 16), None, {(14, 16, 16), (14, 15, 17)}),
        ((44, 1, 1), np.zeros((3, 46)), {(45, 0, 1), (45, 1, 0), (44, 2, 0), (43, 1, 2)}),
    ],
    ids=["three like sides", "a hub and half a hub"],
)
def test_each_size_beside_a_held_one_is_reached_by_a_move_of_its_own(sizes, by_degree, beside):
    target, random = Target.of(Measure.read("K3", n=46, p=0.5, excess=1)), np.random.default_rng(0)
    chains = BlockModel(np.array(sizes), np.full((3, 3), 0.5)).chains(target, 2, random)
    labelling = Labelling(by_degree, np.array(list(permutations(range(3)))))
    law = replace(Law.around(target, chains, labelling), held=(0, 1, 2))
    reached = set()
    for key, move in dict(Scout(Run.of(law, chains, random), np.zeros(0)).transfers()).items():
        moved = chains.cycled(2)
        force_vertex(law, np.full((3, 3), 0.5), moved, move, random)
        assert np.isfinite(labelling.log_chance(moved)).all()
        assert key[1:] == tuple(moved.sizes(3)[0])
        reached.add(key[1:])
    assert beside <= reached


def survey(sizes, chance, density):
    """A ladder whose one draw is a graph that all such ladders reach."""
    one = np.ones(1)
    return SimpleNamespace(
        sizes=sizes,
        counts=one[None],
        shapes=one[None],
        weights=one,
        passed=True,
        error=0.1,
        log_total=math.log(chance),
        log_base=np.log(chance * one),
        log_density=lambda *_: np.log(density * one),
    )


def test_a_light_ladder_takes_nothing_from_a_heavy_one_that_it_strayed_into():
    both = Reweighting(None, [survey(None, 1, 1), survey(None, 0.003, 300)])
    assert logsumexp(both.log_base) == pytest.approx(0, abs=0.01)


def test_held_sizes_and_a_free_ladder_count_a_graph_that_they_all_reach_once():
    held = [survey((2, 9), 0.3, 1), survey((2, 10), 0.7, 5), survey((2, 10), 0.7, 2)]
    assert logsumexp(Reweighting(None, [survey(None, 1, 3), *held]).log_base) == pytest.approx(0)


@pytest.mark.parametrize(
    ("h", "given", "n", "p", "truths"),
    [
        ("0.8*pos(x-6)^(1/3)", None, 60, 0.05, (5.42, 9.03, 136.7)),
        ("1.6*pos(x-20)^(1/3)", None, 30, 0.1, (6.14, 33.92, 117.8)),
        ("0", "x = 0", 64, 0.2, (-116.0, 0, 214)),
    ],
)
def test_thresholds_and_tails(h, given, n, p, truths):
    """The values, with the errors below, are those of long runs of single flips."""
    result = es.sample(es.Model("K3", h), n=n, p=p, given=given, chains=16)
    assert result.converged
    estimates = (result.log_partition, result.x[0], result.edges)
    for own, truth, error in zip(estimates, truths, (0.05, 0.02, 0.2), strict=True):
        assert abs(own.mean - truth) < 4.5 * math.hypot(own.stderr, error) < 20 * error


def test_a_count_that_rises_from_zero_in_long_steps():
    """One triangle is the image of many diamonds. The value is from single flips, to 0.02."""
    model = es.DenseModel("diamond", "-0.31713*x^(1/5)").at(alpha="0.619")
    own = es.sample(model, n=12, seed=103685).log_partition
    assert abs(own.mean - 23.2) < 4.5 * math.hypot(own.stderr, 0.02) < 1


def test_an_unsettled_path_takes_no_weight_from_sound_windows():
    """One path's log weight is far too low. The values are from single flips, to 0.025."""
    model = es.DenseModel("P4", "-6430*(x-0.059311)^2").at(alpha="1.386")
    result = es.sample(model, n=12, seed=917627)
    for own, truth in [(result.log_partition, 4.766), (result.edges, 25.573)]:
        assert abs(own.mean - truth) < 4.5 * math.hypot(own.stderr, 0.025) < 0.6


def test_a_stiff_model_does_not_freeze():
    model = es.DenseModel(["K2", "K3"], "-1000*(x1-0.5)^2-1000*(x2-0.1)^2").at(alpha=0)
    result = es.sample(model, n=40, chains=16)
    assert result.converged and result.edges.mean == pytest.approx(399.05, abs=0.15)
    assert result.x[1].mean == pytest.approx(0.1016, abs=2e-4)


def test_a_hub_that_decays_into_the_clique_is_no_basin_of_its_own():
    result = es.sample(TAMED.at(beta=3), n=225, p=2 / 75, draws=12, chains=4, seed=2)
    assert result.phase == "clique" and result.converged
    assert result.basins[0].weight_stderr < 0.05 and result.log_partition.stderr < 2


def test_the_few_vertices_of_a_hub_stay_one_block():
    model = BlockModel(np.array([197, 3]), np.array([[0.09, 0.87], [0.87, 0.99]]))
    random = np.random.default_rng(0)
    for _ in range(100):
        labels = np.tile(np.repeat([0, 1], model.sizes), (2, 1))
        rows = bits.block_graphs(labels, model.densities, random)
        assert Labelling.fit(Chains(rows, np.zeros((2, 1)), labels)).blocks == 2


@pytest.fixture(scope="module")
def with_hub():
    return es.sample(TAMED.at(beta=2.25), n=500, p=0.05, draws=20)


def test_other_sizes_are_tried(with_hub):
    assert (498, 2) in [part.sizes for part in with_hub.basins[0].by_size]


def test_a_start_stays_in_its_own_basin():
    model = es.DenseModel("K3", "1.1*x").at(alpha=2)
    empty, full = (es.sample(model, n=40, start=start, chains=8) for start in ("empty", "full"))
    assert empty.edges.mean < 150 and full.edges.mean > 700
    assert empty.log_partition is None and "Only one basin" in str(full)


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
    assert phase_seen(Chains(rows, np.zeros((3, 1)), np.zeros((3, 150), int))) == phase


def test_a_clique_that_degrees_barely_show():
    """The means are those of 2·10^8 steps of single-edge dynamics, which mixes here."""
    result = es.sample(es.Model(["P3", "K3"], "0.7*log(x1) + 3*log(x2)"), n=100, p=0.05, chains=16)
    for own, (mean, error) in zip(result.x, [(7.006, 0.004), (31.95, 0.02)], strict=True):
        assert abs(own.mean - mean) < 4.5 * math.hypot(own.stderr, error)
