"""A global search on a half-line, for many functions at once.

A function takes an array of sizes whose last axis runs along the half-line. Its other axes tell
the functions apart. Whatever is returned is attained, so it bounds the maximum from below.
"""

from dataclasses import dataclass

import numpy as np

LARGEST = 1e30


@dataclass(frozen=True)
class Effort:
    nodes: np.ndarray
    beside_kinks: np.ndarray
    peaks: int
    points: int
    rounds: int


def _effort(per_decade, kink_steps, peaks, points, rounds):
    decades = [
        np.linspace(-14, -3, 2 * per_decade, endpoint=False),
        np.linspace(-3, 5, 8 * per_decade, endpoint=False),
        np.geomspace(5, np.log10(LARGEST), 4 * per_decade),
    ]
    steps = np.geomspace(1e-9, 0.3, kink_steps)
    beside = 1 + np.concatenate([-steps[::2], [0], steps])
    return Effort(10 ** np.concatenate(decades), beside, peaks, points, rounds)


FINE = _effort(per_decade=20, kink_steps=30, peaks=4, points=9, rounds=18)
COARSE = _effort(per_decade=3, kink_steps=6, peaks=2, points=7, rounds=11)


def _pick(array, index):
    return np.take_along_axis(array, index, axis=-1)


def first_zero(function, nodes, shape):
    """Where each function first changes sign. Any size will do for one that never does."""
    sizes = np.broadcast_to(nodes, (*shape, len(nodes)))
    for _ in range(9):
        signs = np.broadcast_to(function(sizes), sizes.shape) > 0
        changes = signs[..., 1:] != signs[..., :-1]
        if not changes.any():
            break
        cell = changes.argmax(axis=-1)[..., None]
        low, high = _pick(sizes, cell), _pick(sizes, cell + 1)
        sizes = low + (high - low) * np.linspace(0, 1, 12)
    return sizes[..., -1:]


def maximise(function, kinks, shape, effort):
    """The best size and value of each function, from a logarithmic grid that crowds at the kinks.

    The grid's highest peaks are each refined, by ever finer grids around the best point.
    """
    nodes = [np.broadcast_to(effort.nodes, (*shape, len(effort.nodes)))]
    zeros = [first_zero(kink, COARSE.nodes, shape) for kink in kinks]
    # The factors differ slightly, so that two kinks in one place give no node twice.
    nodes += [zero * effort.beside_kinks ** (1 + k / 16) for k, zero in enumerate(zeros)]
    sizes = np.sort(np.concatenate(nodes, axis=-1), axis=-1)
    values = function(sizes)
    padded = np.pad(values, [(0, 0)] * len(shape) + [(1, 1)], constant_values=-np.inf)
    heights = np.where((values > padded[..., :-2]) & (values >= padded[..., 2:]), values, -np.inf)
    peaks = np.argsort(-heights, axis=-1)[..., : effort.peaks]
    low = _pick(sizes, np.maximum(peaks - 1, 0))
    high = _pick(sizes, np.minimum(peaks + 1, sizes.shape[-1] - 1))
    best, value = _pick(sizes, peaks), _pick(values, peaks)

    side = effort.points // 2
    fractions = np.arange(1, side + 1) / (side + 1)
    for _ in range(effort.rounds):
        low, best, high, value = (array[..., None] for array in (low, best, high, value))
        left, right = low + (best - low) * fractions, best + (high - best) * fractions
        tried = np.concatenate([left, right], axis=-1)
        found = function(tried.reshape(*shape, -1)).reshape(tried.shape)
        sizes = np.concatenate([low, left, best, right, high], axis=-1)
        values = np.concatenate([found[..., :side], value, found[..., side:]], axis=-1)
        top = values.argmax(axis=-1)[..., None]
        low, best, high = (_pick(sizes, top + k)[..., 0] for k in range(3))
        value = values.max(axis=-1)
    top = value.argmax(axis=-1)[..., None]
    return _pick(best, top)[..., 0], _pick(value, top)[..., 0]
