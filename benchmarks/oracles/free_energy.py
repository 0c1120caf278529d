"""The oracle for ψ = sup h(T(a,b)) − a/2 − b."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from mpmath import mp

from .arithmetic import DOUBLES, PRECISE, evaluate, kinks, parse
from .motifs import density_names, is_connected, max_degree, planted_terms
from .search import COARSE, FINE, LARGEST, maximise

PHASES = np.array(["uniform", "hub", "clique", "mixed"])
ROUNDING = 1e-13


def phase_of(a, b):
    return PHASES[2 * (np.asarray(a) > 0) + (np.asarray(b) > 0)]


def columns(points):
    """A list of points {parameter: value}, as {parameter: array of doubles}."""
    return {name: np.array([float(point[name]) for point in points]) for name in points[0]}


def tail_penalty(count):
    """An h whose ψ is −φ(s1, s2, …), with the same optimisers.

    Raising b raises each T_k at least as fast as the cost, so no shortfall is worth twice its size.
    """
    return "".join(f"-2*pos(1+s{k + 1}-{x})" for k, x in enumerate(density_names(count)))


@dataclass(frozen=True)
class Optima:
    """The best point found at each setting of the parameters.

    It is `at_limit` if it lies at the edge of the search, or of the range of doubles.
    """

    a: np.ndarray
    b: np.ndarray
    at_limit: np.ndarray


class Objective:
    """h(T(a,b)) − a/2 − b, for motifs given by name and h as text."""

    def __init__(self, motifs, h):
        self.motifs, self.h = motifs, parse(h)
        self.degree = max(map(max_degree, motifs))
        self.terms = [planted_terms(motif, self.degree) for motif in motifs]
        self.names = density_names(len(motifs))
        self.kinks = list(kinks(self.h))

    def densities(self, a, b):
        root = a**0.5
        return {
            name: sum(count * b**j * root**i for (i, j), count in terms.items())
            for name, terms in zip(self.names, self.terms, strict=True)
        }

    def precise(self, point, a, b):
        """The objective at one point, with enough extra bits for a tiny size to show in T − 1."""
        a, b = PRECISE.number(a), PRECISE.number(b)
        lost = [-power * mp.mag(size) for size, power in ((a, 4), (b, 1)) if 0 < size < 1e-9]
        with mp.extraprec(min(max(lost, default=0), 5000)):
            values = {name: PRECISE.number(value) for name, value in point.items()}
            return evaluate(self.h, values | self.densities(a, b), PRECISE) - a / 2 - b

    def attains(self, point, a, b, value, slack, blur=0):
        """Whether the objective takes this value, at sizes within a relative `blur` of (a, b)."""
        if abs(self.precise(point, a, b) - value) <= slack:
            return True
        factors = [1 - mp.mpf(blur), 1 + mp.mpf(blur)]
        near = [self.precise(point, a * u, b * v) for u, v in product(factors, factors)]
        return min(near) - slack <= value <= max(near) + slack

    def __call__(self, parameters, a, b):
        """The objective in doubles, or −∞ where they fail. Axis 0 runs over the parameters."""
        value = evaluate(self.h, self._values(parameters, a, b), DOUBLES) - (a / 2 + b)
        return np.where(np.isfinite(value), value, -np.inf)

    def past_kink(self, kink, parameters, a, b):
        """The relative difference of the two formulas that meet at a kink."""
        values = self._values(parameters, a, b)
        u, v = (evaluate(side, values, DOUBLES) for side in kink)
        return (u - v) / (abs(u) + abs(v) + 1e-300)

    def _values(self, parameters, a, b):
        shape = (-1,) + (1,) * (max(np.ndim(a), np.ndim(b)) - 1)
        return {name: row.reshape(shape) for name, row in parameters.items()} | self.densities(a, b)

    def maximise(self, parameters):
        """Search the origin, both axes and the interior, at every setting of the parameters."""
        zero = np.zeros(max(map(len, parameters.values()), default=1))
        found = {"uniform": (zero, zero, self(parameters, zero, zero))}
        b, value = maximise(
            partial(self, parameters, 0.0), self._hub_kinks(parameters), zero.shape, FINE
        )
        found["hub"] = (zero, b, value)
        if any(clique for terms in self.terms for clique, _ in terms):
            a, value = self._best_clique(parameters, zero, FINE)
            found["clique"] = (a, zero, value)
            # One connected motif has a convex T, so each of its levels is cheapest on an axis.
            if len(self.motifs) > 1 or not is_connected(self.motifs[0]):
                found["mixed"] = self._best_mixed(parameters, zero.shape)
        a, b, values = np.array(list(found.values())).transpose(1, 0, 2)
        # Of the phases that tie up to rounding, the simplest is taken.
        best = values.max(axis=0)
        winner = (
            (values >= best - ROUNDING * (abs(best) + 0.01)).argmax(axis=0),
            np.arange(len(zero)),
        )
        a, b = a[winner], b[winner]
        extreme = [(size > 0) & ((size < 1e-12) | (size > LARGEST / 1e6)) for size in (a, b)]
        return Optima(a, b, np.any([*extreme, np.isinf(self(parameters, 2 * a, 2 * b))], axis=0))

    def _hub_kinks(self, parameters):
        return [partial(self.past_kink, kink, parameters, 0.0) for kink in self.kinks]

    def _best_clique(self, parameters, b, effort):
        hub = b[..., None]
        crossings = [partial(self.past_kink, kink, parameters, b=hub) for kink in self.kinks]
        return maximise(partial(self, parameters, b=hub), crossings, b.shape, effort)

    def _best_mixed(self, parameters, shape):
        """Maximise over b the best value over a. Unlike a climb, this follows crests."""
        b, _ = maximise(
            lambda b: self._best_clique(parameters, b, COARSE)[1],
            self._hub_kinks(parameters),
            shape,
            COARSE,
        )
        a, value = self._best_clique(parameters, b, FINE)
        return a, b, value
