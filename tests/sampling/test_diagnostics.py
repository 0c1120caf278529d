import math

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from ergmsym.sampling.chains.diagnostics import summarise


def autoregression(correlation, chains, draws, seed):
    noise = np.random.default_rng(seed).standard_normal((chains, draws))
    return lfilter([1], [1, -correlation], noise)


@pytest.mark.parametrize("correlation", [-0.5, 0, 0.6, 0.98])
@pytest.mark.parametrize("shape", [(4, 8), (2, 51), (4, 500), (64, 50)])
@pytest.mark.parametrize(
    "distort", [np.asarray, np.rint, np.exp, lambda draws: draws + np.arange(len(draws))[:, None]]
)
def test_against_arviz(correlation, shape, distort):
    draws = distort(autoregression(correlation, *shape, seed=1))
    summary = summarise(draws)
    assert summary.ess == pytest.approx(array_stats.ess(draws, method="mean"))
    assert summary.rhat == pytest.approx(array_stats.rhat(draws, method="rank"))
    assert summary.stderr == pytest.approx(array_stats.mcse(draws, method="mean"))


def test_values_too_large_to_square():
    draws = autoregression(0.5, 4, 100, seed=2)
    assert summarise(1e250 * draws).stderr == pytest.approx(1e250 * summarise(draws).stderr)


def test_constant_draws_have_no_diagnostics():
    summary = summarise(np.full((4, 50), 3.0))
    assert (summary.mean, summary.stderr) == (3, 0)
    assert math.isnan(summary.ess) and math.isnan(summary.rhat)


def test_chains_stuck_apart_fail():
    assert summarise(np.repeat([[1.0], [2.0]], 50, axis=1)).rhat == math.inf
