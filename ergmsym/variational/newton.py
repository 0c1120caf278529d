"""The one block optimiser: damped Newton ascents, all rows of a batch at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.model.measure import Ensemble
from ergmsym.variational.blocks import Array, AscentEnd, BlockModels, Edges, block_pairs, tilted
from ergmsym.variational.gain import Gain, Jet
from ergmsym.variational.monomials import Monomials, in_counts, in_fractions

# Nearer than this to 0, a log density is summed again in a form without cancellation.
_NEAR_ONE = 0.01


class Expansion(NamedTuple):
    """The objective around each row. `metric` is the natural scale of each coordinate."""

    value: Array
    cost: Array
    log_x: Array
    magnitude: Array
    gradient: Array
    hessian: Array
    metric: Array


class _Factor(NamedTuple):
    """A connected part of the motif `owner`; the logs of its weights sum to `log_total`."""

    owner: int
    monomials: Monomials
    log_weights: Array
    log_total: float


class BlockCoordinates:
    """The objective around a batch. Fractional sizes below `held` do not move."""

    def __init__(self, ensemble: Ensemble, blocks: BlockModels, held: float = 0.0) -> None:
        self.ensemble, self._blocks, self._movable = ensemble, blocks, blocks.sizes >= held
        self.free_sizes = 0 if blocks.whole else blocks.order
        self._floor = 1 / ensemble.n if ensemble.n else 0.0
        self._log_unit = ensemble.log_p - ensemble.log_unit
        # Where h is flat every term tends to 0, and this ends the chase.
        self._least = 1e-20 * min(ensemble.rate, ensemble.p) + ensemble.offset
        first, second = block_pairs(blocks.order)
        self._ends = np.eye(blocks.order)[first] + np.eye(blocks.order)[second]
        self._pair_weights = np.where(first == second, 0.5, 1) / ensemble.rate
        self._factors = [
            self._factor(owner, part)
            for owner, motif in enumerate(ensemble.motifs)
            for part in motif.components()
        ]
        if blocks.whole:
            counts = blocks.sizes.astype(np.float64)
            pairs = counts[:, first] * (counts[:, second] - (first == second))
            self._masses = pairs * self._floor**2 * self._pair_weights

    def start(self) -> Array:
        sizes, tilts = self._blocks
        if not self.free_sizes:
            return tilts.copy()
        return np.hstack([np.log(np.maximum(sizes - self._floor, self._floor / 50)), tilts])

    def blocks(self, points: Array) -> BlockModels:
        sizes = self._sizes(points)[0] if self.free_sizes else self._blocks.sizes
        return BlockModels(sizes, points[:, self.free_sizes :]).tidied()

    def terms(self) -> tuple[Array, Array]:
        """The cost and log x of the batch as it was given."""
        rows, sizes = slice(None), self._blocks.sizes
        edges = tilted(self.ensemble.logit, self._blocks.tilts)
        cost = (self._masses_at(rows, sizes) * edges.entropy).sum(axis=1)
        return cost, self._log_x(rows, sizes, edges, derivatives=False).value

    def slopes(self) -> tuple[Array, Array, Array]:
        """For one model: each density's pairs over r, log x, and its slopes as in `_log_x`."""
        rows, (sizes, tilts) = slice(None), self._blocks
        jet = self._log_x(rows, sizes, tilted(self.ensemble.logit, tilts), derivatives=True)
        return self._masses_at(rows, sizes)[0], jet.value[0], jet.slope[0]

    def survey(self, gain: Gain, rows: Any, points: Array) -> Expansion:
        """At `points`, which stand for the given `rows` of the batch.

        The Hessian leaves out terms that vanish at an optimum, so that it is the derivative of
        the Eldan–Gross equation. Newton's step is then not slowed as a density nears 0 or 1, or
        as a block shrinks.
        """
        k, tilts = self.free_sizes, points[:, self.free_sizes :]
        sizes, shares = self._sizes(points) if k else (points[:, :0], points[:, :0])
        edges, masses = tilted(self.ensemble.logit, tilts), self._masses_at(rows, sizes)
        motifs = self._log_x(rows, sizes, edges, derivatives=True)
        h = gain(rows, motifs.value)
        pull = (h.slope[:, None, :] @ motifs.slope)[:, 0]
        hessian = motifs.slope.mT @ h.curvature @ motifs.slope
        hessian += (h.slope[:, :, None, None] * motifs.curvature).sum(axis=1)

        # From the logs of the densities to their tilts; then the entropy.
        spent, stiffness = masses * edges.entropy, masses * edges.density * edges.complement
        chain = np.hstack([np.ones_like(sizes), edges.complement])
        hessian *= chain[:, :, None] * chain[:, None, :]
        gradient, own = pull * chain, pull[:, k:] * edges.complement**2
        metric = abs(gradient)
        metric[:, k:] = stiffness + abs(own)
        gradient[:, k:] -= stiffness * tilts
        np.einsum("rii->ri", hessian)[:, k:] -= stiffness + own
        cost = spent.sum(axis=1)
        magnitude = abs(h.value) + cost + abs(h.slope * motifs.value).sum(axis=1) + self._least
        survey = Expansion(h.value - cost, cost, motifs.value, magnitude, gradient, hessian, metric)
        if k:
            self._charge_sizes(survey, spent, pull[:, k:] * edges.complement)
            self._to_logits(survey, sizes, shares, self._movable[rows])
        return survey

    def _charge_sizes(self, survey: Expansion, spent: Array, force: Array) -> None:
        """Add the entropy's derivatives in the logs of the sizes."""
        k, ends = self.free_sizes, self._ends
        charge, mixed = spent @ ends, ends.T * force[:, None, :]
        survey.gradient[:, :k] -= charge
        survey.metric[:, :k] += charge
        survey.hessian[:, :k, :k] -= (ends.T * spent[:, None, :]) @ ends
        survey.hessian[:, :k, k:] -= mixed
        survey.hessian[:, k:, :k] -= mixed.mT

    def _to_logits(self, survey: Expansion, sizes: Array, shares: Array, movable: Any) -> None:
        """From the logs of the sizes to their logits, of which the largest block's is held."""
        k, (*_, gradient, hessian, metric) = self.free_sizes, survey
        eye = np.eye(k)
        free = (1 - eye[shares.argmax(axis=1)]) * movable
        moving = shares * free
        slack = shares * (1 - k * self._floor) / sizes
        turn = eye * free[:, None, :] - moving[:, None, :]
        jacobian, force = slack[:, :, None] * turn, gradient[:, :k] * slack
        hessian[:, :k] = jacobian.mT @ hessian[:, :k]
        hessian[:, :, :k] = hessian[:, :, :k] @ jacobian
        hessian[:, :k, :k] += turn.mT @ ((force * (1 - slack))[:, :, None] * turn)
        hessian[:, :k, :k] -= (force.sum(axis=1, keepdims=True) * moving)[:, :, None] * turn
        gradient[:, :k] = (force[:, None, :] @ turn)[:, 0]
        metric[:, :k] = (metric[:, None, :k] @ abs(jacobian))[:, 0]

    def _sizes(self, points: Array) -> tuple[Array, Array]:
        logits = points[:, : self.free_sizes]
        shares = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -650))
        shares /= shares.sum(axis=1, keepdims=True)
        return self._floor + (1 - self.free_sizes * self._floor) * shares, shares

    def _masses_at(self, rows: Any, sizes: Array) -> Array:
        """The number of pairs of vertices that have each density, over r."""
        if not self.free_sizes:
            return np.asarray(self._masses[rows])
        first, second = block_pairs(self.free_sizes)
        return sizes[:, first] * self._pair_weights * sizes[:, second]

    def _factor(self, owner: int, part: Any) -> _Factor:
        n, (sizes, _) = self.ensemble.n, self._blocks
        if self.free_sizes:
            free = in_fractions(part, self.free_sizes)
            return _Factor(owner, free, free.log_counts, 0.0)
        assert n is not None
        fixed = in_counts(part, self._blocks.order)
        return _Factor(owner, fixed, fixed.log_coefficients(sizes, n), fixed.log_share(n))

    def _log_x(self, rows: Any, sizes: Array, edges: Edges, *, derivatives: bool) -> Jet:
        """log x_k, and its derivatives in the logs of the sizes and densities."""
        k, log_ratios = self.free_sizes, edges.log_ratio + self._log_unit
        shape = (len(log_ratios), len(self.ensemble.motifs))
        width = (k + log_ratios.shape[1]) * derivatives
        jet = Jet(np.zeros(shape), np.zeros((*shape, width)), np.zeros((*shape, width, width)))
        for owner, monomials, log_weights, log_total in self._factors:
            powers = monomials.powers.T
            weights = log_weights + np.log(sizes) @ powers[:k] if k else log_weights[rows]
            log_density, shares = _log_sum(weights, log_ratios @ powers[k:], log_total)
            jet.value[:, owner] += log_density
            if derivatives:
                moments = shares @ monomials.moments
                mean = moments[:, :width]
                jet.slope[:, owner] += mean
                jet.curvature[:, owner] += moments[:, width:].reshape(-1, width, width)
                jet.curvature[:, owner] -= mean[:, :, None] * mean[:, None, :]
        return jet


def _log_sum(log_weights: Array, log_ratios: Array, log_total: float) -> tuple[Array, Array]:
    """log Σ weight·ratio, and each term's share of the sum."""
    shares = log_weights + log_ratios
    top = shares.max(axis=1, keepdims=True)
    shares -= top
    # Terms this small count for nothing, and subnormal numbers are slow.
    np.exp(np.maximum(shares, -600, out=shares), out=shares)
    total = shares.sum(axis=1, keepdims=True)
    shares /= total
    log_sum = (top + np.log(total))[:, 0]
    near = abs(log_sum - log_total) < _NEAR_ONE
    if near.any():
        ratios = log_ratios[near]
        rises = np.exp(log_weights[near] + np.maximum(ratios, 0) - log_total)
        excess = (rises * np.copysign(np.expm1(-abs(ratios)), ratios)).sum(axis=1)
        log_sum[near] = log_total + np.log1p(excess)
    return log_sum, shares


# Changes of the value below this fraction of its magnitude are rounding.
_NOISE = 2e-13

_ITERATIONS = 200
_LONGEST_STEP = 4.0
_STALLED = 1e5
_PATIENCE = 6
# Densities within this many logits of p or of 1/2 matter; the rest are as good as 0 or 1.
_ACTIVE, _SATURATED = 6.0, 500.0
_SHOWN = 100.0


def newton_ascent(
    landscape: BlockCoordinates,
    gain: Gain,
    iterations: int = _ITERATIONS,
    setbacks: int = _ITERATIONS,
) -> list[AscentEnd]:
    """Ascend gain − entropy/r from each row. A row where that is undefined ends at −∞.

    A row stops unconverged after that many `iterations`, or that many failed steps (`setbacks`).
    """
    points = landscape.start()
    count = len(points)
    damping, reach = np.full(count, 0.01), np.full(count, _LONGEST_STEP)
    quiet, converged = np.zeros(count), np.zeros(count, dtype=bool)
    failed = np.zeros(count)
    with np.errstate(all="ignore"):
        here = _checked(landscape.survey(gain, np.arange(count), points))
        rows = np.flatnonzero(here.value > -np.inf)
        for _ in range(iterations):
            if not len(rows):
                break
            old, noise, slowed = points[rows], _NOISE * here.magnitude[rows], damping[rows]
            step = _newton_step(landscape, old, here, rows, slowed)
            promise = (here.gradient[rows] * step).sum(axis=1) * (1 + slowed)
            new, drift = _moved(landscape, old, step, reach[rows, None])
            there = _checked(landscape.survey(gain, rows, new))
            better = there.value >= here.value[rows] - noise
            taken = rows[better]
            points[taken] = new[better]
            for field, update in zip(here, there, strict=True):
                field[taken] = update[better]
            damping[rows] = np.where(better, slowed / 6, np.maximum(6 * slowed, 0.05))
            reach[rows] = np.clip(reach[rows] * np.where(better, 2, 0.5), 1, _LONGEST_STEP)
            # A density between tiny blocks may still be moving when the value no longer is.
            quiet[rows] = (quiet[rows] + np.where(drift < 1e-4, _PATIENCE, 1)) * (promise <= noise)
            converged[rows] = quiet[rows] >= _PATIENCE
            failed[rows] += ~better
            rows = rows[~converged[rows] & (damping[rows] < _STALLED) & (failed[rows] < setbacks)]
    ends = landscape.blocks(points)
    evenness = ends.evenness(landscape.ensemble.logit)
    figures = zip(*here[:4], converged, evenness, strict=True)
    return [AscentEnd(ends.take(slice(row, row + 1)), *rest) for row, rest in enumerate(figures)]


def _checked(survey: Expansion) -> Expansion:
    broken = ~np.isfinite(survey.value + survey.magnitude + survey.hessian.sum(axis=(1, 2)))
    survey.value[broken] = -np.inf
    return survey


def _newton_step(
    landscape: BlockCoordinates,
    points: Array,
    survey: Expansion,
    rows: NDArray[np.intp],
    damping: Array,
) -> Array:
    """Solved in the natural scale of each coordinate, and shifted to be a step uphill.

    A density cannot pass 0 or 1, and the other coordinates must not count on it doing so. It is
    braked for the solve, as in Coleman and Li's method, and its own tilt is then let go.
    """
    k, gradient = landscape.free_sizes, survey.gradient[rows]
    scale = 1 / np.sqrt(survey.metric[rows] + 1e-300)
    matrix = np.clip(-survey.hessian[rows] * scale[:, :, None] * scale[:, None, :], -1e100, 1e100)
    way = np.sign(gradient[:, k:])
    closeness = way / (1 + np.exp(-way * (points[:, k:] + landscape.ensemble.logit)))
    brake = np.minimum(closeness * gradient[:, k:] * scale[:, k:] ** 2, 1e3)
    diagonal = np.einsum("rii->ri", matrix)
    diagonal[:, k:] += brake
    spectrum = np.linalg.eigvalsh(matrix)
    shift = damping - 1.3 * np.minimum(spectrum[:, 0], 0) + 1e-15 * (1e3 + abs(spectrum[:, -1]))
    diagonal += shift[:, None]
    # Elimination, unlike eigenvectors, keeps the error of large components out of tiny ones.
    step = scale * np.linalg.solve(matrix, (gradient * scale)[:, :, None])[:, :, 0]
    step[:, k:] /= np.clip(1 - closeness * step[:, k:], 1 / (1 + brake), 1)
    return np.asarray(step)


def _moved(
    landscape: BlockCoordinates, points: Array, step: Array, reach: NDArray[np.float64]
) -> tuple[Array, Array]:
    """The points after a step cut to `reach`, and how far it meant to move a density.

    Travel among saturated densities changes nothing, and is free.
    """
    k, even = landscape.free_sizes, -landscape.ensemble.logit
    low, high = min(even, 0) - _ACTIVE, max(even, 0) + _ACTIVE
    tilts = points[:, k:]
    wanted = tilts + step[:, k:]
    least = np.where(tilts < low, low - _SATURATED, np.minimum(tilts, high) - reach)
    most = np.where(tilts > high, high + _SATURATED, np.maximum(tilts, low) + reach)
    moved = points + np.minimum(np.maximum(step, -reach), reach)
    moved[:, k:] = np.minimum(np.maximum(wanted, least), most)
    # A density near 1 prints as 1, but one near 0 shows its digits.
    shown = low - _SHOWN, high
    drift = abs(wanted.clip(*shown) - tilts.clip(*shown)).max(axis=1)
    return moved, drift
