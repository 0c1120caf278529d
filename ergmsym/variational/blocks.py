"""Batches of block models, and the points at which ascents from them end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ergmsym.variational.entropy import Array, tilted
from ergmsym.variational.monomials import block_pairs, pair_index


class Blocks(NamedTuple):
    """Block models with the same number of blocks, one a row.

    `sizes` are integers, which count vertices and stay fixed in an ascent, or else fractions,
    which move. `tilts` holds the tilt of each density, in the order of `block_pairs`.
    """

    sizes: NDArray[Any]
    tilts: Array

    @classmethod
    def of(cls, sizes: NDArray[Any], matrices: Array) -> Blocks:
        """From a square matrix of tilts for each row."""
        rows, columns = block_pairs(sizes.shape[1])
        return cls(sizes, matrices[:, rows, columns])

    @classmethod
    def join(cls, batches: Iterable[Blocks]) -> Blocks:
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    @property
    def order(self) -> int:
        """The number of blocks."""
        return int(self.sizes.shape[1])

    @property
    def whole(self) -> bool:
        return self.sizes.dtype.kind == "i"

    @property
    def matrices(self) -> Array:
        return self.tilts[:, pair_index(self.order)]

    def evenness(self, logit: float) -> Array:
        """How much of Q − p shows in the degrees: 1 if uniform, 1/2 for a hub, 0 for a clique."""
        weights = self.sizes / self.sizes.sum(axis=1, keepdims=True)
        rise = np.expm1(tilted(logit, self.matrices).log_ratio)
        rise /= abs(rise).max(axis=(1, 2), keepdims=True) + 1e-300
        degrees, squares = (np.einsum("rij,rj->ri", part, weights) for part in (rise, rise**2))
        return np.asarray(np.vecdot(weights, degrees**2) / (np.vecdot(weights, squares) + 1e-300))

    def take(self, rows: Any) -> Blocks:
        return Blocks(self.sizes[rows], self.tilts[rows])

    def rounded(self, n: int) -> Blocks:
        """The nearest whole sizes of at least 1; the largest block takes up the difference."""
        counts = np.maximum(np.rint(self.sizes / self.sizes.sum(1, keepdims=True) * n), 1)
        counts = counts.astype(np.int64)
        counts[np.arange(len(counts)), self.sizes.argmax(axis=1)] += n - counts.sum(axis=1)
        return Blocks(counts, self.tilts).take(counts.min(axis=1) > 0)

    def tidied(self) -> Blocks:
        """One vertex has no inner density; give it the one that it has to the largest block."""
        if not self.whole:
            return self
        matrices, (rows, single) = self.matrices, np.nonzero(self.sizes == 1)
        largest = (self.sizes[rows] - np.eye(self.order)[single]).argmax(axis=1)
        matrices[rows, single, single] = matrices[rows, single, largest]
        return Blocks.of(self.sizes, matrices)

    def absorbed(self) -> Blocks:
        """For one model, every way to let a block join one that is no smaller."""
        (sizes,), (matrix,) = self.sizes, self.matrices
        ranked = np.argsort(sizes)
        merged = []
        for place, small in enumerate(ranked):
            kept = np.arange(self.order) != small
            for large in ranked[place + 1 :]:
                grown = sizes.copy()
                grown[large] += sizes[small]
                merged.append(Blocks.of(grown[None, kept], matrix[kept][None, :, kept]))
        return Blocks.join(merged)


class Point(NamedTuple):
    """Where an ascent ended: one block model, its `value`, and its entropy `cost` over r.

    `magnitude` is the size of the terms in the value, against which its error is judged.
    """

    blocks: Blocks
    value: float
    cost: float
    log_x: Array
    magnitude: float
    converged: bool
    evenness: float = 1.0


def stacked(points: Sequence[Point]) -> Blocks:
    return Blocks.join(point.blocks for point in points)
