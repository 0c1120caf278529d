"""Each move, applied to draws from the exact law on every labelled state, leaves that law alone."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from sampling.laws import MODELS, Enumeration
from scipy.stats import chi2

import ergmsym as es
from ergmsym.graphs.motifs.family import as_motif
from ergmsym.graphs.motifs.homomorphisms import density
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import kernels, schedule
from ergmsym.sampling.chains.counters import counter
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import Law, Term
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.selection import Selection
from ergmsym.sampling.chains.state import BlockModel, Chains
from ergmsym.sampling.chains.target import Target

CHAINS = 20_000
LEVEL = 1e-6


class Experiment(Enumeration):
    def __init__(self, *model, pace=4, **options):
        super().__init__(*model, **options)
        self.random = np.random.default_rng(0)
        self.before = self.random.choice(len(self.exact), CHAINS, p=self.exact)
        self.chains = self.states[self.before]
        self.pace = pace

    def sweep_edges(self):
        settings = self.sweep_settings(self.chains, self.densities, self.pace)
        kernels.sweep_edges(self.law, *settings, self.chains, self.random)

    def move_vertex(self):
        weights, *_ = self.sweep_settings(self.chains, self.densities)
        kernels.move_vertex(self.law, weights, self.densities, self.chains, self.random)

    def move_clique(self, size=3):
        weights, *_ = self.sweep_settings(self.chains, self.densities)
        clique = counter(as_motif(f"K{size}"))
        for _ in range(3):
            kernels.move_clique(self.law, weights, clique, self.chains, self.random)

    def relabel(self):
        self.law.labelling.redraw(self.chains, [0, 1], self.random)

    def p_value(self, move):
        for _ in range(3):
            move(self)
        after = self.numbers(self.chains)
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


@pytest.mark.parametrize(("motifs", "h"), MODELS)
@pytest.mark.parametrize("pace", [-1, 0, 3])
def test_edge_sweep(motifs, h, pace):
    assert Experiment(motifs, h, 5, pace=pace).p_value(Experiment.sweep_edges) > LEVEL


@pytest.mark.parametrize("pace", [0, 2])
def test_edge_sweep_of_a_clique(pace):
    assert Experiment("K4", "x^(1/4)/2", 5, pace=pace).p_value(Experiment.sweep_edges) > LEVEL


def test_edge_sweep_with_colours_merged():
    experiment = Experiment("K3", "sqrt(x)", 5)
    experiment.densities = np.array([[0.05]])
    assert experiment.p_value(Experiment.sweep_edges) > LEVEL


@pytest.mark.parametrize(("n", "number"), [(70, 40), (1100, 2)], ids=["short keys", "long keys"])
def test_each_pair_is_selected_at_most_once_and_at_its_rate(n, number):
    random, densities = np.random.default_rng(3), np.array([[0.1, 0.5], [0.5, 0.9]])
    labels = (random.random((number, n)) < 0.3).astype(int)
    chains = Chains(bits.block_graphs(labels, densities, random), None, labels)
    graphs, seen = bits.unpack(chains.rows, n), np.zeros((number, n, n), int)
    selection = Selection(densities, np.array([0.7, 0.3]) * n, 0)
    for pairs in schedule.visits(chains, selection, schedule.Schedule((), 1, n, 9), random):
        np.add.at(seen, (pairs.chain, *pairs.vertices), 1)
        assert (pairs.present == graphs[pairs.chain, *pairs.vertices]).all()
        for cuts in pairs.rounds:
            assert all(np.bincount(e.ravel(), minlength=1).max() < 2 for e in steps(pairs, cuts))
    u, v = np.triu_indices(n, 1)
    assert seen.max() == 1
    assert seen.sum() == seen[:, u, v].sum()
    rates = np.array(selection.rates())[1 * graphs[:, u, v], labels[:, u], labels[:, v]]
    for rate in np.unique(rates):
        own = seen[:, u, v][rates == rate]
        assert abs(own.mean() - rate) <= 4.5 * np.sqrt(rate * (1 - rate) / len(own))


@pytest.mark.parametrize("pace", [1.3, 2.3, 9])
def test_a_chain_that_goes_backwards_has_the_same_thinned_steps_in_each_round(pace):
    """The last step is short here, and the rounds differ in length."""
    n, target = 37, Target.of(Measure.of(es.Model("K3", "x"), n=37, p=0.04))
    model = BlockModel.constant(n, 0.04, 2)
    chains = model.chains(target, 1, np.random.default_rng(4))
    selection = Selection(model.densities, model.sizes, pace)
    plan = schedule.Schedule.of(target, selection)
    assert plan.thinned and n % plan.merged

    def rounds(coin):
        random = np.random.default_rng(5)
        own = SimpleNamespace(
            permutation=random.permutation, random=partial(np.full, fill_value=coin)
        )
        groups = schedule._pair_visits(chains, selection, plan, plan.turns(n, 1, own), random)
        return [[e.tolist() for e in steps(each, cuts)] for each in groups for cuts in each.rounds]

    assert rounds(0) == [each[::-1] for each in rounds(1)] != rounds(1)


@pytest.mark.parametrize("n", [63, 64, 65, 130])
def test_kept_counts_are_the_true_ones(n):
    target = Target.of(Measure.of(es.Model(["K3", "K4"], "sqrt(x1) - x2"), n=n, p=0.1))
    random = np.random.default_rng(6)
    chains = BlockModel.planted(n, 0.1, 8, 2).chains(target, 4, random)
    run = Run.of(Law.around(target, chains, Labelling.fit(chains)), chains, random)
    before = chains.counts.copy()
    run.tune(4)
    for _ in range(8):
        kernels.move_clique(run.law, np.zeros((4, len(Term))), target.counters[1], chains, random)
    assert (chains.counts == target.count(chains.rows)).all()
    assert (chains.counts != before).any(axis=0).all()


def steps(pairs, cuts):
    return np.split(pairs.ends, cuts, axis=1)[1:-1]


@pytest.mark.parametrize("power", [1, 0.4])
def test_edge_sweep_with_blocks_and_on_the_path_to_a_block_model(power):
    experiment = Experiment("K3", "sqrt(x)", 4, blocks=2, power=power)
    assert experiment.p_value(Experiment.sweep_edges) > LEVEL


@pytest.mark.parametrize(("motifs", "h"), MODELS)
def test_vertex_move(motifs, h):
    assert Experiment(motifs, h, 4, blocks=2).p_value(Experiment.move_vertex) > LEVEL


@pytest.mark.parametrize(
    ("motifs", "h", "size"), [(*MODELS[0], 3), (*MODELS[2], 3), ("K4", "5*min(x, 1)", 4)]
)
def test_clique_move(motifs, h, size):
    assert Experiment(motifs, h, 5).p_value(lambda own: own.move_clique(size)) > LEVEL


def test_relabelling():
    assert Experiment("K3", "sqrt(x)", 4, blocks=2).p_value(Experiment.relabel) > LEVEL


@pytest.mark.parametrize(
    "move", [Experiment.sweep_edges, Experiment.move_clique, Experiment.move_vertex]
)
def test_a_move_without_its_metropolis_test_is_caught(move, monkeypatch):
    monkeypatch.setattr(kernels, "metropolis", lambda before, *_: np.ones(len(before), bool))
    assert Experiment("K3", "sqrt(x)", 4, blocks=2).p_value(move) < LEVEL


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
