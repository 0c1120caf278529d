"""Control variates for thermodynamic integration, with triangles and 2-stars.

Let σ_ij be the chance of the edge ij given the rest of the graph A. For any f_ij that does not
depend on A_ij, Σ (σ_ij − A_ij) f_ij has mean zero. Take for f the gradient of the linearised
integrand U, averaged along the segment from the block model Q to A. Then Σ (A_ij − Q_ij) f_ij is
U(A) − U(Q), which carries nearly all the noise and is known from the counts. What is left,
Σ (σ_ij − Q_ij) f_ij, has small terms mostly of one sign, and a sample of the pairs estimates it.

The degrees relax more slowly than that choice of f assumes, so the part of f that is linear in
A − Q serves as a second control, with a coefficient that the caller fits.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy.special import expit

from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.counts import Triangle
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import logit, ordered_pairs
from ergmsym.sampling.exponent import Floats

_PAIRS_AT_ONCE = 2**13


def has_control(run: Run) -> bool:
    counters = run.law.target.counters[1:]
    return all(each.motif.vertices == 3 for each in counters)


def control(run: Run) -> Floats:
    """Both controls, a row each. All chains must have the same labels, in increasing order."""
    segment = _Segment(run)
    chains, sizes = run.chains, segment.sizes
    excess = chains.block_edges(len(sizes)) - segment.pairs * segment.q
    whole = np.vecdot(chains.counts - segment.expected_counts(), run.tuning.slopes)
    whole -= (excess * segment.tilt).sum(axis=(1, 2)) / 2
    total = -np.array([whole, segment.linear_sum(excess)])
    # About a third as many pairs as a sweep visits.
    budget = int(segment.pairs.ravel() @ np.minimum(segment.q, 1 - segment.q).ravel() / 3) + 8
    for a, b in combinations_with_replacement(range(len(sizes)), 2):
        if pairs := segment.pairs[a, b] / (2 if a == b else 1):
            wanted = int(min(pairs, budget * np.sqrt(2 * pairs) / sizes.sum() + 1))
            parts = -(-wanted * len(chains) // _PAIRS_AT_ONCE)
            terms = [segment.terms(a, b, -(-wanted // parts)).mean(axis=-1) for _ in range(parts)]
            total += pairs * np.mean(terms, axis=0)
    return total


class _Segment:
    """The segment from Q to each chain's graph."""

    def __init__(self, run: Run) -> None:
        assert run.law.reference is not None
        self.run, self.q = run, run.law.reference
        q, self.sizes = self.q, run.chains.sizes(run.law.blocks)[0]
        self.pairs = ordered_pairs(self.sizes)
        self.tilt = logit(q) - run.law.target.measure.logit
        self.q_degrees = q @ self.sizes - q.diagonal()
        self.q_paths = (q * self.sizes) @ q - q * (q.diagonal() + q.diagonal()[:, None])
        neighbours = run.chains.block_degrees(len(q)).reshape(-1, len(q))
        self.degrees = neighbours.sum(axis=1).astype(np.intp)
        self.mixed_paths = (neighbours @ q).T
        # The linear part of f_ij is Σ_k (A − Q)_ik · coupling[z_k, z_j], and the same for j.
        self.coupling = np.zeros_like(q)
        slopes = run.tuning.slopes.mean(axis=0)
        for counter, slope in zip(run.law.target.counters[1:], slopes[1:], strict=True):
            self.coupling += slope * (3 * q if isinstance(counter, Triangle) else 1)
        expected = q * (self.sizes - np.eye(len(q)))
        self.deviations = neighbours - expected[run.chains.labels.ravel()]
        self.pulls = (self.deviations @ self.coupling).T

    def linear_sum(self, excess: Floats) -> Floats:
        """Σ (A − Q) f for the linear part of f, given each chain's excess of edges over Q."""
        squares = self.pairs * self.q * (1 - self.q) + excess * (1 - 2 * self.q)
        quadratic = (self.deviations * self.pulls.T).reshape(len(excess), -1).sum(axis=1)
        return quadratic - (squares @ self.coupling.diagonal()).sum(axis=1)  # type: ignore[no-any-return]

    def expected_counts(self) -> Floats:
        q, pairs = self.q, self.pairs
        triangles = (pairs * q * self.q_paths).sum()
        stars = self.sizes @ self.q_degrees**2 + (pairs * q * (1 - q)).sum()
        counters = self.run.law.target.counters[1:]
        rest = [triangles if isinstance(each, Triangle) else stars for each in counters]
        return np.array([(pairs * q).sum(), *rest])

    def terms(self, a: int, b: int, number: int) -> Floats:
        """(σ − Q) f at that many random pairs between two blocks, for each f and each chain."""
        law, chains, q = self.run.law, self.run.chains, self.q
        chain = np.repeat(np.arange(len(chains)), number)
        vertices = self._random_pairs(a, b, len(chain))
        ends = vertices + chain * law.target.n
        words, masks = bits.locate(chains.rows, ends, vertices)
        present = chains.rows.take(words[0]) & masks[0] != 0

        gains, averages = [np.full(len(chain), 2.0)], [np.full(len(chain), 2.0)]
        for counter in law.target.counters[1:]:
            gains.append(gain := counter.gains(chains.rows, ends, present).astype(np.float64))
            if isinstance(counter, Triangle):
                mixed = self.mixed_paths[b].take(ends[0]) + self.mixed_paths[a].take(ends[1])
                mixed -= present * (q[a, a] + q[b, b])
                averages.append(2 * self.q_paths[a, b] + mixed + gain / 3)
            else:
                averages.append(gain / 2 + 1 + self.q_degrees[a] + self.q_degrees[b] - 2 * q[a, b])
        slopes = self.run.tuning.slopes.T.repeat(number, axis=1)
        gradient = (slopes * averages).sum(axis=0) - self.tilt[a, b]
        linear = self.pulls[b].take(ends[0]) + self.pulls[a].take(ends[1])
        linear -= (present - q[a, b]) * (self.coupling[a, a] + self.coupling[b, b])

        sign = 1 - 2 * present
        flipped = chains.counts.T.take(chain, axis=1) + sign * np.array(gains)
        change = law.target.exponent(flipped.T) - law.target.exponent(chains.counts).take(chain)
        for pins, degree in zip(law.pins[[a, b]], self.degrees.take(ends), strict=True):
            change += pins.take(degree + sign) - pins.take(degree)
        field = law.fields(chains.power)[:, a, b].take(chain)
        chance = expit(field + chains.power.take(chain) * sign * change)
        return ((chance - q[a, b]) * [gradient, linear]).reshape(2, len(chains), number)  # type: ignore[no-any-return]

    def _random_pairs(self, a: int, b: int, number: int) -> Indices:
        first = np.cumsum(self.sizes) - self.sizes
        u = self.run.random.integers(self.sizes[a], size=number)
        v = self.run.random.integers(self.sizes[b] - (a == b), size=number)
        if a == b:
            v += v >= u
        return np.stack([u + first[a], v + first[b]])
