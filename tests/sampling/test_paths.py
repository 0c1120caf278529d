"""Paths to a wall or a cusp, from 100 vertices on."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.law import Term
from ergmsym.sampling.chains.state import BlockModel, Chains
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.summaries import phase_seen
from ergmsym.sampling.windows import paths, plans, weighing
from ergmsym.sampling.windows.basins import Mixture
from ergmsym.sampling.windows.ladder import Ladder, Record
from ergmsym.sampling.windows.leads import mean_field_optima
from ergmsym.sampling.windows.scouts import explore


def scout_at(measure, start=None):
    start = start or BlockModel.at(mean_field_optima(measure)[0])
    return explore((Target.of(measure), start, 1, np.random.default_rng(0)))


@pytest.fixture
def paths_alone(monkeypatch):
    def first(*arguments, **options):
        return [plan for plan in plans.plans(*arguments, **options) if not plan.stretches]

    monkeypatch.setattr(weighing, "plans", first)


@pytest.mark.parametrize("density", [None, 0.1])
def test_a_scout_keeps_moving_and_ends_at_the_wall(density):
    measure = Measure.read("K3", n=300, p=0.1, excess=4)
    scout = scout_at(measure, density and BlockModel.constant(300, density, 2))
    x = scout.run.law.target.x(scout.shapes[..., :2])
    assert abs(x.mean() - 5) < 1.5 * x.std() and 0.03 < x.std() < 0.2


def test_two_full_hubs_against_plain_draws_of_the_rest():
    """A hub that lacks an edge has to be made up for by five standard deviations of the rest."""
    n, p, random = 125, 0.05, np.random.default_rng(0)
    upper = np.triu(random.random((1000, n - 2, n - 2), np.float32) < p, 1)
    counts = ((upper.sum(axis=1) + upper.sum(axis=2) + 2.0) ** 3).sum(axis=1) + 2 * (n - 1) ** 3
    bound = np.median(counts) + 0.5
    truth = math.log(math.comb(n, 2) / 2) + (2 * n - 3) * math.log(p)
    measure = Measure.read("K1,3", n=n, p=p, given=f"x >= {bound / (n**4 * p**3)}")
    weighed = weighing.weigh(measure, effort=1000)
    own = weighed.sampled.log_partition
    assert weighed.converged and abs(own.mean - truth) < 4.5 * math.hypot(own.stderr, 0.05) < 2


def test_a_path_to_a_cusp_at_zero(paths_alone):
    """Only graphs with no triangle count. The value is from single flips, to 0.06."""
    weighed = weighing.weigh(Measure.read(es.Model("K3", "-2.2*x^(2/9)"), n=100, p=0.1))
    own = weighed.sampled.log_partition
    assert weighed.converged and abs(own.mean + 82.97) < 4.5 * math.hypot(own.stderr, 0.06) < 2


@pytest.mark.parametrize(("jump", "split"), [(0, False), (30, True)])
def test_chains_that_keep_to_two_phases_are_noticed(jump, split):
    weights = np.array([[0], [0.1], [0.2], [0.3]])
    terms = np.random.default_rng(0).normal(size=(2, 40, 4, 1)) + jump * (weights > 0.15)
    ladder = Ladder([SimpleNamespace(weights=weights)], record=Record(terms, terms))
    assert ladder.split == split


def test_new_states_of_a_path_get_chains_whose_blocks_fit():
    scout = scout_at(Measure.read(es.Model("K3", "4*pos(x-1)^(1/3)"), n=100, p=0.05))
    scout.run.law = replace(scout.run.law, held=())
    team = paths.path(scout).teams[0]
    last = np.flatnonzero(team.weights[:, Term.REFERENCE])[-1]
    team.chains.labels[team.holders[:, last + 1]] = 0
    blend = np.zeros((1, len(team.weights)))
    blend[0, last : last + 2] = 0.1, 0.9
    assert (team.regridded(blend).chains.sizes(2) == team.law.reference.sizes).all()


def test_draws_start_in_every_size_that_a_part_holds():
    measure = Measure.read(es.Model("K3", "x"), n=100, p=0.1)
    target, run = Target.of(measure), scout_at(Measure.read(es.Model("K3", "0"), n=100, p=0.1)).run

    def part(hubs):
        model = BlockModel.planted(100, 0.1, hubs, 2, hub=True)
        return SimpleNamespace(run=lambda k, random: run.branch(model.chains(target, k, random)))

    mixed = Mixture([part(1), part(2)], np.array([0.75, 0.25])).run(8, np.random.default_rng(0))
    assert mixed.chains.sizes(2)[:, 1].tolist() == [1] * 6 + [2] * 2 and not mixed.law.held


def test_a_half_formed_hub_is_no_clique():
    target = Target.of(Measure.read("K3", n=300, p=0.05, excess=1))
    model = BlockModel(np.array([299, 1]), np.array([[0.09, 0.45], [0.45, 0.45]]))
    chains = model.chains(target, 3, np.random.default_rng(0))
    assert phase_seen(Chains(chains.rows, chains.counts, 0 * chains.labels)) == "hub"


def test_a_step_in_h_that_mean_field_cannot_see():
    """h is flat on both sides of the step. The value is from single flips, to 0.04."""
    model = es.Model("C4", "0.56309*tanh((x-34.057)/0.753)")
    weighed = weighing.weigh(Measure.read(model, n=100, p=0.06), effort=1000)
    own = weighed.sampled.log_partition
    assert abs(own.mean + 54.42) < 4.5 * math.hypot(own.stderr, 0.04) < 2.5


def test_a_scout_keeps_the_empty_graph_at_a_cusp(paths_alone):
    """One edge costs 41 in h, so the empty graph has all the weight, beside a lesser mode."""
    weighed = weighing.weigh(Measure.read(es.Model("P3", "-5.9128*x^(1/3)"), n=100, p=0.05))
    own = weighed.sampled.log_partition
    assert abs(own.mean - math.comb(100, 2) * math.log(0.95)) < 4.5 * own.stderr < 2
