"""3-graphs: the counters, the sweep, the census and the sampler, against sums over all of them."""

import math
from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats import chi2

import ergmsym as es
from ergmsym.cli.commands import sample as sample_command
from ergmsym.graphs.motifs.family import as_motif
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import triples
from ergmsym.sampling.chains.kernels import move_clique, sweep_edges
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import EXACT, Law, Term, state
from ergmsym.sampling.chains.selection import Selection
from ergmsym.sampling.chains.state import BlockModel, Chains
from ergmsym.sampling.chains.target import Target, counter_for

TRIPLES = list(combinations(range(5), 3))
PRESENT = np.array(list(product([0, 1], repeat=len(TRIPLES))))


def tensors_of(present, n=5):
    tensors = np.zeros((len(present), n, n, n))
    for edge, column in zip(combinations(range(n), 3), present.T, strict=True):
        for order in permutations(edge):
            tensors[:, *order] = column
    return tensors


def maps(motif, tensors):
    factors = (part for edge in motif.edges for part in (tensors, [50, *edge]))
    return np.einsum(*factors, [50], optimize=("greedy", 2**24))


def all_x(name, p):
    motif = as_motif(name)
    return maps(motif, tensors_of(PRESENT)) / 5**motif.vertices / p ** len(motif.edges)


@pytest.mark.parametrize(
    ("name", "n"),
    [("K4^3", 7), ("K4^3", 66), ("K5^3", 7), ("fano", 7), ("loose-C3^3", 9), ("tight-P3^3", 8)],
)
def test_counts_and_the_gain_of_one_triple(name, n):
    motif, rng = as_motif(name), np.random.default_rng(0)
    present = np.tile(rng.random(math.comb(n, 3)) < 0.7, (3, 1)).astype(float)
    present[:, -1] = 0, 1, 0.5
    tensors, counter = tensors_of(present, n), counter_for(motif)
    rows = bits.pack(tensors[:2] > 0)
    assert counter.count(rows).tolist() == maps(motif, tensors[:2]).tolist()
    ends = np.arange(n - 3, n)[:, None] + [0, n]
    step = 1e-4 * (tensors[1] - tensors[0])
    slope = np.diff(maps(motif, tensors[2] + [-step, step])) / 2e-4
    assert counter.gains(rows, ends, np.array([False, True])) == pytest.approx(slope[0], rel=1e-5)
    words, masks = triples.locate(rows, ends[:, :1], ends[:, :1])
    rows.reshape(-1)[words] ^= masks
    assert (rows[0] == rows[1]).all()


@pytest.mark.parametrize(
    ("name", "blocks", "pace"),
    [
        ("K4^3", 1, 3),
        ("K4^3", 2, 3),
        ("K4^3", 1, -1),
        ("tight-P2^3", 2, 3),
        ("loose-P2^3", 1, 1),
        ("K4^3", 1, None),
    ],
)
def test_a_sweep_is_in_detailed_balance(name, blocks, pace):
    """Chains start in the exact law, so each flow between classes of states equals its reverse.

    With two blocks the law is half way from a block model to ν, and weighs the labels. With no
    pace, cliques are added and removed in place of the sweep.
    """
    rng, number, p = np.random.default_rng(1), 30_000, 0.4
    measure = Measure.read(es.Model(name, "sqrt(x)/3"), n=5, p=p)
    labels, tensors = np.array([0, 0, 1, 1, 1]) * (blocks - 1), tensors_of(PRESENT)
    densities = (0.3 + 0.15 * np.indices((blocks,) * 3).sum(axis=0)).astype(float)
    by_degree = log_softmax([np.linspace(1, -1, 7), np.zeros(7)][:blocks], axis=0)
    logs = measure.speed * np.sqrt(all_x(name, p)) / 3 + measure.logit * PRESENT.sum(axis=1)
    logs += by_degree[labels, tensors.sum(axis=(2, 3)).astype(int) // 2].sum(axis=1)
    chances, power = np.array([densities[*labels[list(edge)]] for edge in TRIPLES]), 1 / blocks
    logs = power * logs + (1 - power) * np.log(np.where(PRESENT, chances, 1 - chances)).sum(axis=1)

    target, before = Target.of(measure), rng.choice(len(logs), number, p=softmax(logs))
    chains = Chains.of(target, bits.pack(tensors > 0), np.tile(labels, (len(logs), 1)))[before]
    law = Law.around(target, chains, Labelling(by_degree, np.arange(blocks)[None]))
    law = replace(law, reference=BlockModel(np.bincount(labels), densities))
    weights = np.tile(power * EXACT + (1 - power) * state(Term.REFERENCE), (number, 1))
    if pace is None:
        for _ in range(16):
            move_clique(law, weights, target.counters[1], chains, rng)
    else:
        selection = Selection(densities, np.bincount(labels), pace)
        sweep_edges(law, weights, np.tile([0.05, 0.01], (number, 1)), selection, chains, rng)

    assert (chains.counts == target.count(chains.rows)).all()
    after = bits.unpack(chains.rows)[:, *np.transpose(TRIPLES)] @ 2 ** np.arange(10)[::-1]
    assert (after != before).mean() > 0.2
    classes = np.unique(logs.round(6), return_inverse=True)[1]
    flows = np.zeros((classes.max() + 1,) * 2)
    np.add.at(flows, (classes[before], classes[after]), 1)
    counted = np.triu(flows + flows.T >= 10, 1)
    statistic = ((flows - flows.T)[counted] ** 2 / (flows + flows.T)[counted]).sum()
    assert chi2.sf(statistic, counted.sum()) > 1e-4


def test_a_block_model_on_shuffled_vertices_has_mass_one():
    """Every path's weight rests on this."""
    target, sizes = Target.of(Measure.read(es.Model("K4^3", "0"), n=5, p=0.3)), np.array([2, 3])
    model = BlockModel(sizes, 0.2 + 0.2 * np.indices((2, 2, 2)).sum(axis=0))
    rows, edges, logs = bits.pack(tensors_of(PRESENT) > 0), PRESENT.sum(axis=1), []
    for labels in set(permutations([0, 0, 1, 1, 1])):
        chains = Chains.of(target, rows, np.tile(labels, (len(rows), 1)))
        law = Law.around(target, chains, Labelling(None, np.arange(2)[None]))
        tilts = replace(law, reference=model).terms(chains)[:, Term.REFERENCE]
        logs.append(tilts + edges * math.log(0.3) + (10 - edges) * math.log(0.7))
    assert logsumexp(logs) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("name", ["K4^3", "loose-P2^3", "012 013 023"])
def test_the_census_sums_over_every_labelled_hypergraph(name):
    p, motif, edges = 0.3, as_motif(name), PRESENT.sum(axis=1)
    x = all_x(name, p)
    logs = 125 * p**motif.max_degree * math.log(1 / p) * np.log1p(x)
    logs += edges * math.log(p) + (10 - edges) * math.log(1 - p)
    result, inside = es.census(es.Model(name, "log(1+x)"), n=5, p=p, given="x >= 2"), x >= 2
    assert result.log_probability == pytest.approx(logsumexp(logs[inside]) - logsumexp(logs))
    images = {
        frozenset(TRIPLES.index(tuple(sorted(to[v] for v in edge))) for edge in motif.edges)
        for to in permutations(range(5))
    }
    copies = sum(PRESENT[:, list(image)].all(axis=1) for image in images)
    means = np.array([x, edges, copies])[:, inside] @ softmax(logs[inside])
    assert [*result.x, result.edges, *result.subgraph_counts] == pytest.approx(means)
    assert result.transitivity is None


@pytest.mark.parametrize(
    ("name", "h", "given"), [("K4^3", "pos(x-1)^(1/3)", None), ("loose-P2^3", "0", "x >= 2")]
)
def test_a_sample_agrees_with_the_census(name, h, given):
    asked = {"model": es.Model(name, h), "n": 6, "p": 0.3, "given": given}
    exact, result = es.census(**asked), es.sample(**asked)
    assert result.converged
    found = result.log_partition, *result.x, result.edges, *result.subgraph_counts
    known = exact.log_partition, *exact.x, exact.edges, *exact.subgraph_counts
    for estimate, value in zip(found, known, strict=True):
        assert abs(estimate.mean - value) < 4.5 * estimate.stderr
    assert len(result.graphs[0].edges) == result.trace.edges[0, 0]
    assert "transitivity" not in str(result)
    assert [ax.get_title() for ax in result.plot().axes if ax.images] == ["One draw: uniform"]


def test_a_draw_is_saved_as_hif(tmp_path):
    xgi = pytest.importorskip("xgi")
    file, options = tmp_path / "draw.hif", "K4^3 -H 0 --n 9 --p 0.04 --start uniform --save"
    assert CliRunner().invoke(sample_command, [*options.split(), str(file)]).exit_code == 0
    drawn = es.sample(es.Model("K4^3", "0"), n=9, p=0.04, start="uniform").graphs[-1]
    read = xgi.read_hif(file)
    assert read.num_nodes == 9
    assert sorted(tuple(sorted(edge)) for edge in read.edges.members()) == list(drawn.edges) != []
    with pytest.raises(es.InputError, match=r"\.hif or \.json"):
        es.write_graph(drawn, tmp_path / "draw.csv")


@pytest.mark.parametrize(
    ("verb", "motif", "n"),
    [(es.census, "K4^3", 7), (es.sample, "K4^3", 300), (es.sample, "K5^4", 6)],
)
def test_limits(verb, motif, n):
    with pytest.raises(es.LimitError):
        verb(motif, excess=1, n=n, p=0.3)
