"""MBAR against pymbar, and ladders on normal laws, whose normalisers are known."""

import math
from copy import copy
from dataclasses import dataclass, replace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import logsumexp, softmax

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.diagnostics import mean_error
from ergmsym.sampling.windows.basins import find_parts
from ergmsym.sampling.windows.ladder import Ladder, Record, advance, exchange
from ergmsym.sampling.windows.mbar import Mbar
from ergmsym.sampling.windows.reweighting import Reweighting
from ergmsym.sampling.windows.weighing import _first_to_converge, weigh

CENTRES, WIDTHS = np.array([0, 1.5, 2.5, 4.5, 6]), np.array([1, 0.8, 0.6, 1.2, 0.9])


def normal_draws(random, sweeps, memory=0.0):
    """Draws (replicas, sweeps, states) from the normal laws, and their log weights under each."""
    noise = random.normal(size=(4, sweeps, len(CENTRES)))
    for sweep in range(1, sweeps):
        noise[:, sweep] = memory * noise[:, sweep - 1] + math.sqrt(1 - memory**2) * noise[:, sweep]
    draws = CENTRES + WIDTHS * noise
    return draws, -(((draws[..., None] - CENTRES) / WIDTHS) ** 2) / 2


def ratio_of_ends(mbar, logs):
    """log Z_last/Z_first, and its standard error."""
    first, last = (softmax(logs[..., k].ravel() - mbar.log_mixture) for k in (0, -1))
    return mbar.log_normalisers[-1], mean_error(mbar.influence(last - first))


@pytest.mark.filterwarnings("ignore")
def test_mbar_agrees_with_pymbar():
    pymbar = pytest.importorskip("pymbar")
    draws, logs = normal_draws(np.random.default_rng(0), 1000)
    own = Mbar(logs)
    other = pymbar.MBAR(-logs.transpose(3, 2, 0, 1).reshape(5, -1), [own.draws] * 5)
    differences = other.compute_free_energy_differences()
    assert own.log_normalisers == pytest.approx(-differences["Delta_f"][0], abs=1e-5)
    assert ratio_of_ends(own, logs)[1] == pytest.approx(differences["dDelta_f"][0, -1], rel=0.1)

    expectation = other.compute_expectations(draws.transpose(2, 0, 1).ravel())
    weights = softmax(logs[..., 2].ravel() - own.log_mixture)
    mean = weights @ draws.ravel()
    assert mean == pytest.approx(expectation["mu"][2], abs=1e-5)
    error = mean_error(own.influence(weights * (draws.ravel() - mean)))
    assert error == pytest.approx(expectation["sigma"][2], rel=0.1)


def test_errors_allow_for_autocorrelation():
    random, scores = np.random.default_rng(1), []
    for _ in range(100):
        _, logs = normal_draws(random, 300, memory=0.8)
        value, error = ratio_of_ends(Mbar(logs), logs)
        scores.append((value - math.log(WIDTHS[-1] / WIDTHS[0])) / error)
    assert 0.75 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_a_gap_shows():
    draws = np.random.default_rng(2).normal([0, 12], size=(2, 50, 2))
    mbar = Mbar(-((draws[..., None] - [0, 12]) ** 2) / 2)
    assert mbar.crossings[0] < 1e-6 and abs(mbar.log_normalisers[1]) < 4 * mbar.gap_error


@dataclass
class Normals:
    """A team of numbers under the weights exp(a·y − b·y²/2), which are not graphs at all."""

    weights: np.ndarray
    values: np.ndarray
    holders: np.ndarray
    random: np.random.Generator

    @classmethod
    def of(cls, weights, replicas):
        holders = np.arange(replicas * len(weights)).reshape(replicas, -1)
        team = cls(
            np.array(weights, float), np.zeros(holders.size), holders, np.random.default_rng(3)
        )
        team.sweep()
        return team

    def sweep(self, tuning=0):
        a, b = self.weights.T
        self.values[self.holders] = self.random.normal(a / b, b**-0.5, self.holders.shape)

    def observe(self):
        return np.column_stack([self.values, -(self.values**2) / 2]), self.values[:, None]

    def remember(self):
        pass

    def regridded(self, blend):
        return replace(Normals.of(blend @ self.weights, len(self.holders)), random=self.random)


@pytest.mark.parametrize("shuffles", [0, 8])
def test_exchange_keeps_each_state(shuffles):
    team = Normals.of([[0, 1], [1, 1], [4, 2], [3, 1]], 40_000)
    before = team.holders.copy()
    exchange(team, team.observe()[0], shuffles)
    assert ((team.holders != before).mean(axis=0) > 0.2).all()
    assert team.values[team.holders].mean(axis=0) == pytest.approx([0, 1, 2, 3], abs=0.02)
    assert team.values[team.holders].var(axis=0) == pytest.approx([1, 1, 0.5, 1], abs=0.03)


def test_a_ladder_finds_its_states_and_the_normaliser():
    ladder = Ladder([Normals.of([[0, 1], [2000, 100]], 4)])
    for _ in range(8):
        ladder.absorb(list(map(advance, ladder.stages(100, tune=False))))
        if ladder.spaced:
            break
        ladder.regrid()
    value, error = ratio_of_ends(ladder.solve(), ladder.record.terms @ ladder.weights.T)
    assert ladder.spaced and abs(value - (20_000 - math.log(10))) < 4.5 * error < 4.5


def test_states_that_branch_are_joined_through_their_parents():
    """Two arms leave the first state, so the second and the fourth state are no neighbours."""
    centres, heights = np.array([0, -1.5, -3, 1.5, 3]), np.array([0, 200, -300, 50, 900])
    y = np.random.default_rng(4).normal(centres, size=(4, 500, len(centres)))
    mbar = Mbar(heights - (y[..., None] - centres) ** 2 / 2, np.array([0, 1, 0, 3]))
    assert mbar.log_normalisers == pytest.approx(heights, abs=0.2)
    assert mbar.crossings.min() > 0.1 * mbar.draws


def test_the_lowest_window_has_no_second_well_at_the_complete_graph():
    """The bull's count grows faster than the square of its place, so a tilt could dig one."""
    model = es.Model("bull", "-0.85411*max(x-107.71,107.71-x)")
    result = weigh(Measure.of(model, n=6, p=0.279), seed=1)
    (survey,), own = result.surveys, result.sampled.log_partition
    lowest = result.at(survey.law.count_terms(result.counts) @ survey.ladder.weights[1])
    assert lowest.weights @ (result.edges > 12) < 1e-4
    assert abs(own.mean - es.census(model, n=6, p=0.279).log_partition) < 4.5 * own.stderr < 0.5


@pytest.mark.parametrize(("name", "size", "n", "p"), [("K4", 4, 30, 0.03), ("K4^3", 4, 15, 0.01)])
def test_windows_weigh_a_clique_that_single_flips_cannot_form(name, size, n, p):
    """So slight an h leaves the mean of x as it is in G(n,p)."""
    result = weigh(Measure.of(es.Model(name, "log(1+x)/1000"), n=n, p=p))
    x = result.sampled.mean(result.x[:, 0])
    assert result.converged and abs(x.mean - math.perm(n, size) / n**size) < 4.5 * x.stderr < 0.7


@pytest.fixture(scope="module")
def weighed():
    return weigh(Measure.of(es.Model("K3", "pos(x-1)^(1/3)"), n=7, p=0.3))


def test_draws_are_reweighted_to_another_h_and_p(weighed):
    model = es.Model("K3", "1.2*log(1+x)")
    exact, other = es.census(model, n=7, p=0.33), weighed.under(Measure.of(model, n=7, p=0.33))
    for own, truth in [
        (other.log_partition, exact.log_partition),
        (other.mean(weighed.edges), exact.edges),
    ]:
        assert abs(own.mean - truth) < 4.5 * own.stderr < 0.5
    assert other.covariance(weighed.edges[:, None]) == pytest.approx(exact.edges_variance, rel=0.15)


def test_the_draws_start_in_proportion_to_their_weights(weighed):
    (part,), exact = find_parts(weighed), es.census(weighed.target.measure.model, n=7, p=0.3)
    edges = weighed.target.edges(part.run(4000, np.random.default_rng(0)).chains.counts)
    seen = np.bincount(edges.astype(int), minlength=22) / len(edges)
    assert abs(seen - exact.edges_distribution).sum() / 2 < 0.1


def test_windows_between_which_no_chain_moves_have_not_passed(weighed):
    (survey,) = weighed.surveys
    still = Record(*(each[:, :1].repeat(40, axis=1) for each in survey.ladder.record))
    assert not survey.ladder.cut_off().any()
    assert replace(survey.ladder, record=still).cut_off().mean() > 0.9


def test_a_steep_h_does_not_draw_the_chains_out_of_an_event():
    model, question = es.Model("K3", "-300*x"), {"n": 7, "p": 0.3, "given": "x >= 9"}
    own, exact = es.sample(model, chains=16, **question), es.census(model, **question)
    assert own.converged and own.trace.x.min() >= 9
    assert abs(own.log_partition.mean - exact.log_partition) < 4.5 * own.log_partition.stderr < 1


def test_a_plan_that_finds_less_weight_than_a_failed_one_has_not_converged(weighed):
    def ending(rise, converged):
        result = Reweighting(weighed.target, weighed.surveys)
        result.log_base, result.converged = result.log_base + rise, converged
        return Mock(**{"run.return_value": result})

    def outcome(rise):
        begin = iter([ending(rise, False), ending(0, True)]).__next__
        return _first_to_converge(begin, [None, None], None).converged

    assert outcome(-2) and not outcome(2)


def test_graphs_that_two_ladders_reach_are_counted_once(weighed):
    twice = Reweighting(weighed.target, [*weighed.surveys, *map(copy, weighed.surveys)])
    assert logsumexp(twice.sampled.logs) == pytest.approx(weighed.sampled.log_partition.mean)


def test_states_that_hold_each_others_draws_are_not_trusted_to_lie_between_their_estimates():
    def error(rise):
        return Mbar(np.tile([[0.0, rise], [0.0, -rise]], (2, 4, 1, 1))).gap_error

    assert 3 * error(-30) == pytest.approx(30)
    assert 3 * error(30) > 60
