"""The one block optimiser: damped Newton ascents, all rows of a batch at once."""

import numpy as np
from numpy.typing import NDArray

from ergmsym.variational.blocks import Point
from ergmsym.variational.entropy import Array
from ergmsym.variational.gain import Gain
from ergmsym.variational.landscape import Landscape, Survey

# Changes of the value below this fraction of its magnitude are rounding.
_NOISE = 2e-13

_ITERATIONS = 200
_LONGEST_STEP = 4.0
_STALLED = 1e5
_PATIENCE = 6
# Densities within this many logits of p or of 1/2 matter; the rest are as good as 0 or 1.
_ACTIVE, _SATURATED = 6.0, 500.0
_SHOWN = 100.0


def climb(
    landscape: Landscape, gain: Gain, iterations: int = _ITERATIONS, setbacks: int = _ITERATIONS
) -> list[Point]:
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
    return [Point(ends.take(slice(row, row + 1)), *rest) for row, rest in enumerate(figures)]


def _checked(survey: Survey) -> Survey:
    broken = ~np.isfinite(survey.value + survey.magnitude + survey.hessian.sum(axis=(1, 2)))
    survey.value[broken] = -np.inf
    return survey


def _newton_step(
    landscape: Landscape, points: Array, survey: Survey, rows: NDArray[np.intp], damping: Array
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
    landscape: Landscape, points: Array, step: Array, reach: NDArray[np.float64]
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
