"""Long paths, which are crossed by thermodynamic integration in place of overlapping states.

On the path (block model)^(1 − t)·ν^t, the derivative of log Z in t is the mean of U, the log of the
ratio of the two ends. The states that overlap would grow in number as n^(3/2), while that mean is
nearly a straight line. So the first few states are the nodes of a Gauss–Lobatto rule.

The rule has its own test. A jump between two nodes, as at a phase transition, would show in the
last Legendre coefficient of the means. The most that such a jump could do enters the error. If it
is not small the nodes are doubled, and in the end they give way to states that overlap.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.polynomial import legendre
from scipy.special import logsumexp, roots_jacobi

from ergmsym.sampling.chains.controls import controls, has_controls
from ergmsym.sampling.chains.diagnostics import mean_error
from ergmsym.sampling.chains.law import Term
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.windows.ladder import SPACING, Ladder, Record
from ergmsym.sampling.windows.mbar import Mbar
from ergmsym.support.arrays import Floats, allowed

FIRST_NODES = 5
# A record that is shorter than this can neither fit a coefficient nor show a misfit.
_FEWEST_RECORDS = 6
# The rule passes if the error of a hidden jump is below this many of the integral's standard
# errors, or that share of the spread of U. A jump that is lost in the spread is no transition.
_NOISE, _SPREAD = 1.5, 0.03
# The pairs that the control variates sample, for each edge.
_SAMPLED = 1.5


def lobatto(nodes: int) -> Floats:
    """The nodes of the rule, from 0 to 1."""
    return np.array([0, *(roots_jacobi(nodes - 2, 1, 1)[0] + 1) / 2, 1])


@dataclass(eq=False)
class Quadrature(Ladder[Run]):
    """A ladder whose first states are the `nodes`. With none, it is like any other."""

    nodes: int = FIRST_NODES

    def probe(self) -> Callable[[Run], Floats] | None:
        controlled = self.nodes and has_controls(self.teams[0].law.target)
        return partial(_probe, self.nodes) if controlled else None

    def solve(self) -> Mbar:
        assert self.record is not None
        return Integral(self.record, self.weights, self.nodes) if self.nodes else super().solve()

    def distances(self) -> Floats:
        """The gaps between nodes need no overlap, and count as 0."""
        distances = super().distances()
        distances[: max(self.nodes - 1, 0)] = 0
        return distances

    @property
    def spaced(self) -> bool:
        return super().spaced and self._fits

    @property
    def _fits(self) -> bool:
        if not self.nodes or self.records < _FEWEST_RECORDS:
            return True
        assert self.record is not None
        return Integral(self.record, self.weights, self.nodes).smooth

    def places(self, first: int = 0) -> Floats:
        old, later = self.nodes, np.arange(self.nodes, len(self.weights), dtype=np.float64)
        if old and not self._fits:
            length = super().distances()[: old - 1].sum()
            self.nodes = 2 * old - 1 if 2 * old < length / SPACING else 0
        if not self.nodes:
            return super().places()
        if not super().spaced:
            later = super().places(old - 1)[1:]
        return np.append(np.interp(lobatto(self.nodes), lobatto(old), np.arange(old)), later)


def _probe(nodes: int, run: Run) -> Floats:
    """The control variates, with the axes (replica, node, control)."""
    t, found = lobatto(nodes), []
    # Each node samples pairs in proportion to the noise that it would add to the integral.
    noise = t * _rules(t)[-1]
    budgets = _SAMPLED * run.selection.ordered_edges / 2 * noise / noise.mean()
    for k, holders in enumerate(run.holders.T[:nodes]):
        weights, slopes = run.weights[[k] * len(holders)], run.slopes[k or 1] / t[k or 1]
        chains = run.chains[holders]
        found.append(controls(run.law, weights, slopes, chains, budgets[k], run.random))
    return np.stack(found, axis=1)


def _to_coefficients(t: Floats) -> Floats:
    """The matrix that takes values at these nodes to the Legendre series through them."""
    return np.asarray(np.linalg.inv(legendre.legvander(2 * t - 1, len(t) - 1)))


def _rules(t: Floats) -> Floats:
    """Row k has the weights of the values in the integral up to node k."""
    integrals = legendre.legint(_to_coefficients(t), lbnd=-1)
    return np.asarray(legendre.legval(2 * t - 1, integrals).T / 2)


class Integral(Mbar):
    """As `Mbar`, with the normalisers of the nodes from the rule. MBAR joins the later states."""

    def __init__(self, record: Record, weights: Floats, nodes: int) -> None:
        log_weights, last = record.terms @ weights.T, nodes - 1
        self._shape = log_weights.shape[:3]
        self.draws = self._shape[0] * self._shape[1]
        self._later = Mbar(log_weights[:, :, last:, last:])
        t = 1 - weights[:nodes, Term.REFERENCE]
        values = log_weights[:, :, :nodes, last] - log_weights[:, :, :nodes, 0]
        self._finite = bool(allowed(values).all())
        self._raw = values = np.where(allowed(values), values, values.max(axis=(0, 1)).clip(-1e50))
        self._values = _controlled(values, record.probes, t) if record.probes.size else values

        self._rules, highest = _rules(t), _to_coefficients(t)[-1]
        means = self._values.mean(axis=(0, 1))
        # For a jump in each gap: the most that the rule could miss, over what it would show.
        passed = np.cumsum(self._rules[-1])[:-1]
        missed = np.maximum(abs(passed - t[:-1]), abs(passed - t[1:]))
        worst = (missed / abs(np.cumsum(highest)[:-1])).max()
        # Three errors reach that bound.
        self._misfit = float(worst * abs(highest @ means) / 3)

        logs = self._rules @ means
        self.log_normalisers = np.append(logs[:-1], logs[-1] + self._later.log_normalisers)
        densities = log_weights.reshape(-1, len(weights)) - self.log_normalisers
        totals = logsumexp(densities, axis=1)
        self._shares = np.exp(densities - totals[:, None])
        self.log_mixture = totals + math.log(self.draws)

    @property
    def smooth(self) -> bool:
        noise, spread = mean_error(self._values @ self._rules[-1]), self._raw.std(axis=1).mean()
        return self._finite and self._misfit <= max(_NOISE * noise, _SPREAD * spread)

    @cached_property
    def crossings(self) -> Floats:
        return np.append(math.inf if self.smooth else 0, self._later.crossings)

    @cached_property
    def gap_error(self) -> float:
        # A short record shows little of its noise, and has not yet settled.
        spread = np.linalg.norm(self._rules[-1] * self._values.std(axis=(0, 1)))
        unsettled = spread * (self._shape[1] < _FEWEST_RECORDS)
        return math.hypot(self._misfit, unsettled, self._later.gap_error) if self._finite else 1e6

    def influence(self, summands: Floats) -> Floats:
        loads, last = summands @ self._shares, len(self._rules) - 1
        rule = np.append(loads[:last], loads[last:].sum()) @ self._rules
        own = self.draws * summands.reshape(self._shape).sum(axis=2)
        integral = (self._values - self._values.mean(axis=(0, 1))) @ rule
        return np.asarray(own + integral + self._later.influence_on(loads[last:]))


def _controlled(values: Floats, probes: Floats, t: Floats) -> Floats:
    """Take away the first control, and as much of the others as lowers the noise.

    Only the noise within replicas is fitted, lest the fit hide their disagreement.
    """
    first = values - probes[..., 0]
    values = min(values, first, key=lambda each: each.var(axis=1).sum())
    if values.shape[1] < _FEWEST_RECORDS:
        return values
    others = np.concatenate([probes[..., 1:], probes[..., 1:] * t[:, None]], axis=-1)
    centred = (others - others.mean(axis=1, keepdims=True)).reshape(values.size, -1)
    noise = (values - values.mean(axis=1, keepdims=True)).ravel()
    return np.asarray(values - others @ np.linalg.lstsq(centred, noise)[0])
