"""The multistate Bennett acceptance ratio (Shirts and Chodera, arXiv:0801.1426).

State k has the density exp(u_k)/Z_k, and gives N draws. Pooled, the draws come from the mixture
D = N·Σ_k exp(u_k)/Z_k, so Σ_n g(n)/D(n) estimates the integral of any g. MBAR takes the Z_k for
which this gives each state its own Z_k back. They are fixed up to a common factor.

To first order, the error of any such sum is a mean over the sweeps of each replica. Its standard
error is then found as for any Markov chain, which allows for autocorrelation and for exchange.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from ergmsym.sampling.chains.bit_rows import Integers
from ergmsym.support.arrays import Floats, allowed

_STEPS, _TOLERANCE, _LONGEST_STEP = 60, 1e-9, 4.0
# A trace of overlap is added between neighbours, so that the equations are never singular.
_TRACE = 0.02
# A bracket whose ends are reversed by this much shows chains that are far from their laws.
_REVERSED = 10


class Mbar:
    """The solution for `log_weights[replica, sweep, state that drew it, state that weighs it]`.

    Each state but the first should overlap with its entry in `parents`, by default the state before
    it. `log_normalisers` are the log Z_k, and `log_mixture` is log D at each draw, in a flat array.
    """

    def __init__(self, log_weights: Floats, parents: Integers | None = None) -> None:
        replicas, sweeps, states, _ = log_weights.shape
        self._shape, self.draws = (replicas, sweeps, states), replicas * sweeps
        parents = np.arange(states - 1) if parents is None else parents
        self._differences = np.eye(states)[1:] - np.eye(states)[parents]
        # Whether each state lies beyond each gap, as seen from the first state.
        self._beyond = np.pad(np.linalg.inv(self._differences[:, 1:]), ((1, 0), (0, 0)))
        self._brackets = _brackets(log_weights.reshape(-1, states, states), parents)
        guess = self._beyond @ self._brackets.mean(axis=0)
        densities = log_weights.reshape(-1, states) - guess
        peaks = densities.max(axis=1)
        densities -= peaks[:, None]
        np.exp(np.maximum(densities, -300, out=densities), out=densities)
        self._ridge = _TRACE * self._differences.T @ self._differences
        correction = self._solve(densities)
        self.log_normalisers: Floats = guess + correction
        self.log_mixture: Floats = peaks + np.log(self.draws * densities @ np.exp(-correction))

    def _solve(self, densities: Floats) -> Floats:
        """Newton's method on the convex function whose gradient the equations are."""

        def objective(logs: Floats) -> float:
            return float(np.log(densities @ np.exp(-logs)).sum() + self.draws * logs.sum())

        logs = np.zeros(densities.shape[1])
        for _ in range(_STEPS):
            self._shares = densities * np.exp(-logs)
            self._shares /= self._shares.sum(axis=1, keepdims=True)
            self._overlap = self._shares.T @ self._shares
            excess = self._overlap.sum(axis=1) - self.draws
            step = self._response(excess)
            if step @ excess < _TOLERANCE:
                break
            step /= max(
                abs(self._differences @ step).max() / _LONGEST_STEP, abs(step).max() / 10, 1
            )
            while step @ excess > 1e-3 and objective(logs + step) > objective(logs):
                step /= 2
            logs += step
        return logs

    def _response(self, excess: Floats) -> Floats:
        """The change in the log Z_k that takes up an excess in their equations."""
        hessian = np.diag(self._overlap.sum(axis=1)) - self._overlap + self._ridge
        return np.append(0, np.linalg.solve(hessian[1:, 1:], excess[1:]))

    @cached_property
    def crossings(self) -> Floats:
        """For each gap between neighbours, about how many draws could come from either side."""
        return np.asarray((self._overlap @ self._beyond * (1 - self._beyond)).sum(axis=0))

    @cached_property
    def gap_error(self) -> float:
        """What uncrossed or unsettled gaps may add to the error of a ratio of the Z_k."""
        low, high = self._brackets
        widths, unsettled = abs(high - low), low > high + _REVERSED
        # Three errors reach the ends of the brackets. Where several are alike, the states differ
        # smoothly, and the truth is much nearer their middles.
        smooth = len(widths) > 2 and widths.max() < 2.5 * widths.min()
        uncrossed = widths[(self.crossings < 1) & ~unsettled].sum() / (18 if smooth else 6)
        return float(uncrossed + widths[unsettled].sum() / 2)

    def influence(self, summands: Floats) -> Floats:
        """A series (replicas, sweeps), whose mean has the error of Σ g/D, given each g/D.

        The `summands` must add up to 0, as they do for the change in a ratio of two such sums.
        """
        own = self.draws * summands.reshape(self._shape).sum(axis=2)
        return np.asarray(own + self.influence_on(summands @ self._shares))

    def influence_on(self, loads: Floats) -> Floats:
        """Such a series for Σ_k loads_k·log Z_k/Z_0."""
        total = self._shares @ self._response(loads)
        return np.asarray(self.draws * total.reshape(self._shape).sum(axis=2))


def _brackets(log_weights: Floats, parents: Integers) -> Floats:
    """For each gap, log Z_child/Z_parent from the draws of each of the two, which err low and high.

    Where one state forbids all the draws of the other, there is only one estimate.
    """
    own, children = np.diagonal(log_weights, 0, 1, 2), np.arange(1, len(parents) + 1)
    up = log_weights[:, parents, children] - own[:, parents]
    down = log_weights[:, children, parents] - own[:, children]
    both = logsumexp([np.where(allowed(each), each, -1e160) for each in (up, down)], axis=1)
    both = (both - np.log(len(own))) * [[1], [-1]]
    return np.where(allowed(both), both, np.where(allowed(both[::-1]), both[::-1], 0))
