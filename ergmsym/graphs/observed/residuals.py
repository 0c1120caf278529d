"""A − p less some cut matrices, kept as a sparse matrix and a few vectors."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ergmsym.graphs.observed.hubs import Mask
from ergmsym.graphs.observed.spectra import Floats

Rectangle = tuple[Mask, Mask]


@dataclass(frozen=True)
class Residual:
    """A − p − Σ w·1_S 1_Tᵀ, over `cuts` (S, T) that hold the mirror image of each one."""

    adjacency: csr_array[np.float64]
    p: float
    cuts: tuple[Rectangle, ...] = ()
    weights: tuple[float, ...] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return self.adjacency.shape[0], self.adjacency.shape[0]

    @property
    def T(self) -> Residual:
        return self

    def __matmul__(self, other: Floats) -> Floats:
        left, right = self._factors
        return np.asarray(self.adjacency @ other - left @ (right.T @ other))

    def dense(self) -> Floats:
        left, right = self._factors
        matrix = -left @ right.T
        matrix[self.adjacency.nonzero()] += 1
        return matrix

    def noise(self) -> float:
        """The operator norm that independent entries of this size would have."""
        left, right = self._factors
        crossed = (left * (self.adjacency @ right)).sum()
        squares = self.adjacency.nnz - 2 * crossed + ((left.T @ left) * (right.T @ right)).sum()
        return 2 * math.sqrt(max(squares, 0) / self.shape[0])

    def subtracting(self, rows: Mask, columns: Mask, weight: float) -> Residual:
        cuts = [(rows, columns), (columns, rows)][: 1 if np.array_equal(rows, columns) else 2]
        return replace(self, cuts=(*self.cuts, *cuts), weights=self.weights + (weight,) * len(cuts))

    def refitted(self) -> Residual:
        """The same cuts, with the weights that leave the least sum of squares."""
        rows, columns = (np.array(side, dtype=float).T for side in zip(*self.cuts, strict=True))
        overlaps = (rows.T @ rows) * (columns.T @ columns)
        sums = (rows * (Residual(self.adjacency, self.p) @ columns)).sum(axis=0)
        weights = np.linalg.lstsq(overlaps, sums, rcond=1e-10)[0]
        position = {(s.tobytes(), t.tobytes()): k for k, (s, t) in enumerate(self.cuts)}
        mirrors = [position[t.tobytes(), s.tobytes()] for s, t in self.cuts]
        return replace(self, weights=tuple(((weights + weights[mirrors]) / 2).tolist()))

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        everyone = np.ones(self.shape[0])
        rows, columns = (
            np.column_stack([everyone, *(cut[k] for cut in self.cuts)]) for k in (0, 1)
        )
        return rows * [self.p, *self.weights], columns
