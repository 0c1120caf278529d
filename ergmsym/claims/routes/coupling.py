"""Glauber dynamics for the dense triangle model, from the empty and the complete graph at once.

Both chains use the same random numbers. With β ≥ 0 every other start stays between them, so
once they meet, the dynamics has forgotten where it began.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit


class Coupling(NamedTuple):
    """The `steps` until the chains met, or None; and their two densities after each sweep."""

    steps: int | None
    densities: list[tuple[float, float]]


def couple(n: int, alpha: float, beta: float, sweeps: int, rng: np.random.Generator) -> Coupling:
    """A sweep is as many steps as there are pairs."""
    firsts, seconds = np.triu_indices(n, 1)
    pairs = math.comb(n, 2)
    # An edge closes one triangle for each common neighbour, and each adds 6/n³ to x.
    chance = expit(6 * beta * np.arange(n) / n - alpha).tolist()
    empty, full = [0] * n, [(1 << n) - 1 - (1 << v) for v in range(n)]
    apart = pairs
    densities: list[tuple[float, float]] = []
    for sweep in range(sweeps):
        chosen = rng.integers(pairs, size=pairs)
        draws = firsts[chosen].tolist(), seconds[chosen].tolist(), rng.random(pairs).tolist()
        for step, (u, v, coin) in enumerate(zip(*draws, strict=True), 1):
            apart += _update(full, u, v, coin, chance) - _update(empty, u, v, coin, chance)
            if not apart:
                return Coupling(sweep * pairs + step, densities)
        low, high = (sum(map(int.bit_count, rows)) / (2 * pairs) for rows in (empty, full))
        densities.append((low, high))
    return Coupling(None, densities)


def _update(rows: list[int], u: int, v: int, coin: float, chance: list[float]) -> int:
    """Redraw one pair, and return the change in the number of edges."""
    change = (coin < chance[(rows[u] & rows[v]).bit_count()]) - (rows[u] >> v & 1)
    if change:
        rows[u] ^= 1 << v
        rows[v] ^= 1 << u
    return change
