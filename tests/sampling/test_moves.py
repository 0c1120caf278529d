"""Each move, applied to draws from the exact law on every labelled state, leaves that law alone."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from scipy.stats import chi2

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.motifs.densities import density
from ergmsym.motifs.family import as_motif
from ergmsym.sampling import edge_moves, vertex_moves
from ergmsym.sampling import rows as bits
from ergmsym.sampling.chains import Chains, Law, Tuning
from ergmsym.sampling.counts import counter
from ergmsym.sampling.target import Target

CHAINS = 20_000
LEVEL = 1e-6
PINS = log_softmax([[2.0, 1, 0, -1], [0, 0, 0, 0]], axis=0)
DENSITIES = np.array([[0.25, 0.6], [0.6, 0.8]])


class Experiment:
    """Every graph on n vertices with every labelling, weighed without the sampler's counters."""

    def __init__(self, motifs, h, n, *, blocks=1, power=1.0, pace=4):
        self.random = np.random.default_rng(0)
        measure = Measure.of(es.Model(motifs, h), n=n, p=0.3)
        self.pairs = u, v = np.triu_indices(n, 1)
        self.radices = [2] * len(u) + [blocks] * n
        states = np.array(list(itertools.product(*map(range, self.radices))))
        edges, labels = states[:, : len(u)], states[:, len(u) :]
        graphs = np.zeros((len(states), n, n))
        graphs[:, u, v] = graphs[:, v, u] = edges
        pins = PINS if blocks > 1 else np.zeros((1, n))
        densities = DENSITIES[:blocks, :blocks]

        x = [density(m, graphs) / 0.3 ** len(m.edges) for m in measure.model.motifs]
        own = measure.scale * measure.h(np.column_stack(x)) + measure.logit * edges.sum(axis=1)
        own += pins[labels, graphs.sum(axis=1).astype(int)].sum(axis=1)
        chances = densities[labels[:, u], labels[:, v]]
        reference = np.log(np.where(edges, chances, 1 - chances)).sum(axis=1)
        self.exact = softmax(power * own + (1 - power) * reference)

        target = Target.of(measure)
        self.law = Law(target, pins, np.zeros(blocks, bool), densities if power < 1 else None)
        self.before = self.random.choice(len(states), CHAINS, p=self.exact)
        chains = Chains.of(target, bits.pack(graphs > 0), labels)[self.before]
        self.chains = replace(chains, power=np.full(CHAINS, power))
        # Slopes must not depend on a chain's own state.
        tuning = Tuning.of(self.law, self.chains, pace)
        slopes = self.random.permutation(tuning.slopes)
        self.tuning = replace(tuning, slopes=slopes, densities=densities)

    def p_value(self, move):
        for _ in range(3):
            move(self.law, self.tuning, self.chains, self.random)
        assert (self.chains.counts == self.law.target.count(self.chains.rows)).all()
        edges = bits.unpack(self.chains.rows)[:, *self.pairs]
        after = np.ravel_multi_index([*edges.T, *self.chains.labels.T], self.radices)
        assert (after != self.before).mean() > 0.1
        assert self.exact[after].all()
        # States of like probability share a cell, so that none is nearly empty.
        order = np.argsort(self.exact)
        cells = np.empty(len(order), int)
        cells[order] = np.unique(np.ceil(self.exact[order].cumsum() * 60), return_inverse=True)[1]
        expected = CHAINS * np.bincount(cells, self.exact)
        seen = np.bincount(cells[after], minlength=len(expected))
        possible = expected > 0
        statistic = ((seen - expected)[possible] ** 2 / expected[possible]).sum()
        return chi2.sf(statistic, possible.sum() - 1)


def relabel(law, tuning, chains, random):
    vertex_moves.relabel(law, chains, random)


MODELS = [
    ("K3", "pos(x-1)^(1/3)"),
    ("K3", "-x"),
    ("K3", "log(x)"),
    ("K1,3", "sqrt(x)"),
    ("C4", "min(x, 8)/4"),
    ("P4", "sqrt(x)"),
    (["P3", "K3"], "x1^(1/4) * x2^(1/4)"),
]


@pytest.mark.parametrize(("motifs", "h"), MODELS)
@pytest.mark.parametrize("pace", [-1, 0, 3])
def test_edge_sweep(motifs, h, pace):
    assert Experiment(motifs, h, 5, pace=pace).p_value(edge_moves.sweep_edges) > LEVEL


def test_edge_sweep_with_colours_merged():
    experiment = Experiment("K3", "sqrt(x)", 5)
    experiment.tuning = replace(experiment.tuning, densities=np.array([[0.05]]))
    assert experiment.p_value(edge_moves.sweep_edges) > LEVEL


@pytest.mark.parametrize("power", [1, 0.4])
def test_edge_sweep_with_blocks_and_on_the_path_to_a_block_model(power):
    experiment = Experiment("K3", "sqrt(x)", 4, blocks=2, power=power)
    assert experiment.p_value(edge_moves.sweep_edges) > LEVEL


@pytest.mark.parametrize(("motifs", "h"), MODELS)
def test_vertex_move(motifs, h):
    assert Experiment(motifs, h, 4, blocks=2).p_value(vertex_moves.move_vertex) > LEVEL


def test_relabelling():
    assert Experiment("K3", "sqrt(x)", 4, blocks=2).p_value(relabel) > LEVEL


@pytest.mark.parametrize(
    ("module", "move"), [(edge_moves, "sweep_edges"), (vertex_moves, "move_vertex")]
)
def test_a_move_without_its_metropolis_test_is_caught(module, move, monkeypatch):
    monkeypatch.setattr(module, "metropolis", lambda before, *_: np.ones(len(before), bool))
    assert Experiment("K3", "sqrt(x)", 4, blocks=2).p_value(getattr(module, move)) < LEVEL


@pytest.mark.parametrize("name", ["K2", "P3", "K1,4", "K3", "C4", "K4", "P4", "C5"])
def test_counts_across_word_boundaries(name):
    motif, n, random = as_motif(name), 70, np.random.default_rng(1)
    rows = bits.block_graphs(np.zeros((2, n), int), np.array([[0.3]]), random)
    exact = density(motif, bits.unpack(rows, n)) * float(n) ** motif.vertices
    assert counter(motif).count(rows) == pytest.approx(exact, rel=1e-13)


@pytest.mark.parametrize("name", ["P3", "K1,4", "K3", "C4"])
def test_the_gain_of_one_pair_is_its_change_in_the_count(name):
    n, random = 70, np.random.default_rng(2)
    rows = bits.block_graphs(np.zeros((1, n), int), np.array([[0.5]]), random)
    own = counter(as_motif(name))
    for _ in range(20):
        ends = random.choice(n, (2, 1), replace=False)
        words, masks = bits.locate(rows, ends, ends)
        present = rows.take(words[0]) & masks[0] != 0
        before, gain = own.count(rows), own.gains(rows, ends, present)
        rows.reshape(-1)[words] ^= masks
        assert abs(own.count(rows) - before) == gain
