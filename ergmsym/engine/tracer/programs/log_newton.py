"""Newton's method in floats, for many positive solutions of one system at once.

Each equation is taken as log(positive terms / negative terms) = 0, in the logarithms of the
unknowns. That is nearly linear at any scale.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.expressions.algebra import Call, Expr, Sum, Symbol, linear
from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.expressions.transform import derivative, factors_of, terms_of
from ergmsym.support.arrays import Floats

ITERATIONS = 40
# The iteration stops at a residual or a step this small.
RESIDUAL, STEP = 3e-14, 1e-12
# In log(1 + x) a small x loses digits. So a step that no longer shrinks may be this large, if it
# is within STEP absolutely.
STALLED = 1e-3
# The most that rounding may move a solution: absolutely if it is small, else relatively.
FORWARD_ERROR = 1e-6


class LogNewton:
    """Solves as many `equations` as `unknowns`; the `known` symbols have a value in each row."""

    def __init__(
        self,
        equations: Sequence[Expr],
        unknowns: Sequence[Symbol],
        known: Sequence[Symbol],
        dtype: type,
    ) -> None:
        terms = [_signed_terms(equation) for equation in equations]
        self._groups = [slice(*ends) for ends in pairwise(accumulate(map(len, terms), initial=0))]
        outputs = [
            output
            for term in chain.from_iterable(terms)
            for output in (term, *(x * derivative(term, x) for x in unknowns))
        ]
        self._terms = float_function(outputs, [*unknowns, *known], dtype)

    def solve(self, starts: Floats, known: Floats) -> Floats:
        """The solution reached from each row of `starts`; nan where none is."""
        solved = np.full_like(starts, np.nan)
        if not starts.size:
            return solved
        rows, x = np.arange(len(starts)), starts.T.copy()
        jacobians = np.zeros((len(x), *x.shape), x.dtype)
        previous = np.full(len(rows), np.inf)
        for _ in range(ITERATIONS):
            with np.errstate(all="ignore"):
                residuals, jacobian = self._linearised(x, known[rows].T)
                steps = -_solve_linear(jacobian, residuals[:, None])[:, 0]
                size = abs(steps).max(axis=0)
                done = (abs(residuals).max(axis=0) < RESIDUAL) | (size < STEP)
                stalled = (previous / 2 < size) & (size < STALLED)
                done |= stalled & (abs(steps * np.minimum(x, 1)).max(axis=0) < STEP)
                solved[rows[done]], jacobians[..., rows[done]] = x[:, done].T, jacobian[..., done]
                x *= _damped(steps, x)
            going = ~done & np.isfinite(x).all(axis=0)
            rows, x, previous = rows[going], x[:, going], size[going]
            if not len(rows):
                break
        with np.errstate(all="ignore"):
            solved[~_is_well_conditioned(solved.T, jacobians)] = np.nan
        return solved

    def _linearised(self, x: Floats, known: Floats) -> tuple[Floats, Floats]:
        """The residuals and the Jacobian, with the rows of `solve` along their last dimension."""
        outputs = self._terms([*x, *known])
        terms: Floats = np.empty((len(outputs), x.shape[1]), x.dtype)
        for k, output in enumerate(outputs):
            terms[k] = output
        terms = terms.reshape(-1, len(x) + 1, x.shape[1])
        rising = terms * (terms[:, :1] > 0)
        gains, losses = (
            np.array([part[group].sum(axis=0) for group in self._groups])
            for part in (rising, terms - rising)
        )
        jacobian = gains[:, 1:] / gains[:, :1] - losses[:, 1:] / losses[:, :1]
        return np.log(-gains[:, 0] / losses[:, 0]), jacobian


def _is_well_conditioned(x: Floats, jacobian: Floats) -> NDArray[np.bool_]:
    """Whether rounding leaves each solution in place.

    Where large terms cancel, the residual is small at any point. The forward error is not.
    """
    identity = np.broadcast_to(np.eye(len(x))[..., None], jacobian.shape)
    errors = abs(_solve_linear(jacobian, identity)).sum(axis=1) * np.finfo(x.dtype).eps
    return np.asarray((errors * np.minimum(x, 1) < FORWARD_ERROR).all(axis=0))


def _solve_linear(matrices: Floats, sides: Floats) -> Floats:
    """The solutions of small systems, stacked along the last dimension, by Givens rotations.

    LAPACK has no long doubles, and refuses a whole stack for one singular matrix.
    """
    size = len(matrices)
    rows = list(np.concatenate([matrices, sides], axis=1))
    for i, j in combinations(range(size), 2):
        length = np.maximum(abs(rows[i][i]), abs(rows[j][i]))
        # The rotations need not keep lengths, which saves a square root.
        cos = np.where(length == 0, 1, rows[i][i] / length)
        sin = np.where(length == 0, 0, rows[j][i] / length)
        rows[i], rows[j] = cos * rows[i] + sin * rows[j], cos * rows[j] - sin * rows[i]
    solution = np.empty(sides.shape, matrices.dtype)
    for i in reversed(range(size)):
        rest = sum(rows[i][j] * solution[j] for j in range(i + 1, size))
        solution[i] = (rows[i][size:] - rest) / rows[i][i]
    return solution


def _damped(steps: Floats, x: Floats) -> Floats:
    """exp(step), damped; but 1 + step near a solution, which is exact beside a smooth face."""
    reach = np.maximum(2, np.abs(np.log(x)) / 2)
    return np.where(np.abs(steps) < 1, 1 + steps, np.exp(np.clip(steps, -reach, reach)))


def _signed_terms(expression: Expr) -> list[Expr]:
    """The terms of an expression, with differences multiplied out so that no term vanishes."""
    terms = []
    for term, weight in terms_of(expression):
        factors = (base for base, power in factors_of(term) if power == 1)
        if difference := next(filter(_is_difference, factors), None):
            rest = term / difference * weight
            terms += _signed_terms(linear((rest * t, w) for t, w in terms_of(difference)))
        else:
            terms.append(term * weight)
    return terms


def _is_difference(factor: Expr) -> bool:
    """Whether a factor is a sum that may vanish.

    1 − tanh² does not count: multiplied out, it would leave large terms that cancel.
    """
    parts = (base for term, _ in terms_of(factor) for base, _ in factors_of(term))
    saturates = any(isinstance(part, Call) and part.name == "tanh" for part in parts)
    return isinstance(factor, Sum) and not factor.nonnegative and not saturates
