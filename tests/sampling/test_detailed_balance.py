"""Exact transition matrices on four vertices, from the moves themselves with scripted randomness.

One chain is led down each branch that a move can take. A move adds a log ratio to an exponential
variable, in place, and goes ahead if the sum is positive. So a huge variable of either sign
forces the branch, and what was added to it gives the branch's probability.
"""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from sampling.laws import MODELS, Enumeration

from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains import counters, kernels, schedule
from ergmsym.sampling.chains.selection import Pairs

N, PAIRS = 4, 6
HUGE = 512.0
ROUNDING = 1e-11


class Coins:
    """Stands in for `standard_exponential`; `script` gives the outcomes of each call in turn."""

    def __init__(self, script):
        self.script, self.tossed = script, []

    def __call__(self, size):
        outcomes = np.broadcast_to(next(self.script), size)
        self.tossed.append((outcomes, np.where(outcomes, HUGE, -HUGE)))
        return self.tossed[-1][1]

    def chances(self, call):
        outcomes, margins = self.tossed[call]
        heads = np.exp(np.minimum(margins - np.where(outcomes, HUGE, -HUGE), 0))
        return np.where(outcomes, heads, 1 - heads)


def grid(*sizes):
    return np.array(list(itertools.product(*map(range, sizes))))


def imbalance(space, before, after, chances):
    """The largest relative difference between the flows each way, given the accepted branches."""
    matrix = np.zeros((len(space.exact),) * 2)
    np.add.at(matrix, (before, after), chances)
    assert matrix.sum(axis=1).max() < 1 + ROUNDING
    flows = space.exact[:, None] * matrix
    np.fill_diagonal(flows, 0)
    assert flows.sum() > 1e-3
    return (abs(flows - flows.T) / np.maximum(flows + flows.T, 1e-300)).max()


def sweep_imbalance(space, densities, monkeypatch, directions=(0, 1), pace=4):
    """Each pair is an edge or not; and unselected, selected and kept, or selected and flipped."""
    (u, v), (*_, tuning) = space.pairs, space.sweep_settings([], densities, pace)
    labels = np.arange(N) * space.law.blocks // N
    present, fate = np.divmod(grid(*[6] * PAIRS), 3)
    selected, flipped = fate > 0, fate == 2
    before = np.ravel_multi_index([*present.T, *labels], space.radices)
    rates = np.array(tuning.rates())[present, labels[u], labels[v]]
    selection = np.where(selected, rates, 1 - rates).prod(axis=1)
    before, present, selected, flipped, selection = (
        a[selection > 0] for a in (before, present, selected, flipped, selection)
    )
    number = np.zeros((N, N), int)
    number[u, v] = number[v, u] = range(PAIRS)

    def named(ends):
        return ends[0] // N, number[*ends % N]

    def listed(among):
        chain, pair = np.nonzero(among)
        ends = (each.astype(np.uint32) for each in (chain, u[pair], v[pair]))
        return Pairs(*ends, selected[chain, pair])

    # A hit on an edge must count for nothing, and so must a second hit on a pair.
    hits = listed(selected | (present == 1))
    hits = hits._replace(wanted=np.ones_like(hits.wanted))
    monkeypatch.setattr(schedule, "hits", lambda *_: [hits, hits])
    monkeypatch.setattr(schedule, "edges", lambda *_: listed(present))
    plan, branches = schedule.Schedule.of(space.law.target, tuning), []
    assert plan.rounds == 1
    for direction in directions:
        chains = space.states[before]
        random = SimpleNamespace(
            permutation=lambda _: np.array([2, 0, 3, 1]),
            random=lambda shape, direction=direction: np.full(shape, direction),
        )
        (pairs,) = schedule.visits(chains, tuning, plan, random)
        random.standard_exponential = coins = Coins(iter([flipped[named(pairs.ends)], True]))
        settings = space.sweep_settings(chains, densities, pace)
        kernels.sweep_edges(space.law, *settings, chains, random)
        # A pair that is not visited is sure to be kept.
        each_pair = 1.0 - flipped
        each_pair[named(pairs.ends)] = coins.chances(0)
        chances = selection * each_pair.prod(axis=1) * coins.chances(1) / len(directions)
        branches.append((before, space.numbers(chains), chances))
    return imbalance(space, *map(np.concatenate, zip(*branches, strict=True)))


def vertex_imbalance(space):
    """From each state, each vertex moves to the other block with each row."""
    before, vertex, *joined = grid(len(space.exact), N, *[2] * N).T
    joined = np.array(joined, bool).T
    simple = ~joined[np.arange(len(vertex)), vertex]
    before, vertex, joined = before[simple], vertex[simple], joined[simple]
    chains, chosen = space.states[before], vertex[:, None] == np.arange(N)
    source = chains.labels[chosen]
    rates = space.densities[1 - source[:, None], chains.labels]
    peers = (chains.labels == source[:, None]).sum(axis=1)
    proposal = np.where(joined, rates, 1 - rates).prod(axis=1, where=~chosen) / peers / 2
    # Uniform variables that are a hair from the rates show that the move uses those rates.
    uniforms = iter([chosen / 2, rates + np.where(joined, -ROUNDING, ROUNDING)])
    random = SimpleNamespace(
        permuted=lambda *_, axis: np.column_stack([source, 1 - source]),
        random=lambda _: next(uniforms),
        standard_exponential=(coins := Coins(iter([True]))),
    )
    weights, *_ = space.sweep_settings(chains, space.densities)
    kernels.move_vertex(space.law, weights, space.densities, chains, random)
    accepted = coins.chances(0)
    assert (bits.unpack(chains.rows[chosen], N) == joined)[accepted > 0].all()
    return imbalance(space, before, space.numbers(chains), proposal * accepted)


@pytest.mark.parametrize(("motifs", "h"), MODELS)
def test_edge_sweep(motifs, h, monkeypatch):
    space = Enumeration(motifs, h, N)
    assert sweep_imbalance(space, space.densities, monkeypatch) < ROUNDING


@pytest.mark.parametrize("density", [0.05, 0.6], ids=["colours merged", "edges skipped"])
def test_edge_sweep_at_other_rates(density, monkeypatch):
    space = Enumeration("K3", "sqrt(x)", N)
    assert sweep_imbalance(space, np.array([[density]]), monkeypatch) < ROUNDING


@pytest.mark.parametrize("motif", ["C4", "P4", "K4"])
def test_edge_sweep_by_lists_whose_steps_are_not_matchings(motif, monkeypatch):
    monkeypatch.setattr(schedule, "LISTED_STEPS", 2)
    monkeypatch.setattr(counters.MotifCounter, "suited", lambda self, *_: self)
    space = Enumeration(motif, "sqrt(x)/9", N)
    assert sweep_imbalance(space, space.densities, monkeypatch, pace=2) < ROUNDING


def test_rounds_that_always_run_forwards_are_caught(monkeypatch):
    space = Enumeration("K3", "sqrt(x)", N)
    assert sweep_imbalance(space, space.densities, monkeypatch, directions=[1]) > 0.01


@pytest.mark.parametrize(
    "state", [{"blocks": 2, "power": 0.4}, {"window": 2.5}, {"least": 1}], ids=str
)
def test_edge_sweep_on_a_path_in_a_window_and_in_an_event(state, monkeypatch):
    space = Enumeration("K3", "sqrt(x)", N, **state)
    assert sweep_imbalance(space, space.densities, monkeypatch) < ROUNDING


@pytest.mark.parametrize(("motifs", "h"), MODELS)
def test_vertex_move(motifs, h):
    assert vertex_imbalance(Enumeration(motifs, h, N, blocks=2)) < ROUNDING


def test_a_ratio_that_is_wrong_by_a_millionth_is_caught(monkeypatch):
    exact = kernels.log_ratio
    monkeypatch.setattr(kernels, "log_ratio", lambda *both: exact(*both[:2], both[2] * (1 + 1e-6)))
    space = Enumeration("K3", "sqrt(x)", N)
    assert sweep_imbalance(space, space.densities, monkeypatch) > 100 * ROUNDING
    assert vertex_imbalance(Enumeration("K3", "sqrt(x)", N, blocks=2)) > 100 * ROUNDING
