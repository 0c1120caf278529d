"""The operator norm: estimated by Lanczos's method, and bounded by Cholesky's."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack
from scipy.sparse.linalg import LinearOperator, eigsh

Floats = NDArray[np.float64]
# A real matrix, or anything with its `shape`, `.T` and `@`.
Operator = Any

_SMALL = 100
# ARPACK stops at a product that is exactly zero.
_SHIFT = 1e-30
_ROUNDOFF = 2.0**-53


def top_singular(matrix: Operator, tolerance: float = 1e-3) -> tuple[float, Floats]:
    """The largest singular value, from below, and its right vector.

    The value's relative error is about `tolerance` squared, unless others crowd that close.
    """
    n = matrix.shape[1]
    if n <= _SMALL:
        _, values, vectors = np.linalg.svd(matrix @ np.eye(n))
        return float(values[0]), vectors[0]
    start = np.random.default_rng(0).standard_normal(n)
    gram = LinearOperator((n, n), lambda x: matrix.T @ (matrix @ x) + _SHIFT * x, dtype=np.float64)
    squares, vectors = eigsh(gram, k=1, which="LA", v0=start, tol=tolerance)
    return math.sqrt(max(squares[0] - _SHIFT, 0)), vectors[:, 0]


def operator_norm_bound(matrix: Floats, estimate: float) -> float:
    """A proved upper bound on the operator norm, just above a good `estimate` of it.

    The norm is below t if t²I − MᵀM is positive definite. A Cholesky factorisation that succeeds
    in floating point shows that, up to rounding errors of at most about n·u·trace, and the
    product MᵀM has errors of the same form.
    """
    n, frobenius = len(matrix), float(np.linalg.norm(matrix))
    if not frobenius:
        return 0.0
    for slack in (1e-4, 1e-2, 0.1, 1):
        square = (estimate * (1 + slack)) ** 2
        shifted = blas.dsyrk(-1.0, matrix.T)
        shifted[np.diag_indices(n)] += square
        if not lapack.dpotrf(shifted, overwrite_a=True, clean=False)[1]:
            return math.sqrt(square + 4 * (n + 2) * _ROUNDOFF * (n * square + frobenius**2))
    return frobenius * (1 + n * n * _ROUNDOFF)
