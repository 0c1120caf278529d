"""A check, on a grid, that h is defined for every graph: finite n sees x below 1 too."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ergmsym.engine.expressions.floats import float_function
from ergmsym.engine.formulas.formula import Restriction
from ergmsym.model.models import BaseModel
from ergmsym.support.errors import InputError

_UP_TO_ONE = np.array([0, 1e-300, 1e-30, 1e-9, 1e-3, *np.arange(1, 32) / 32, 1 - 1e-12, 1])
_LEVELS = 2 * len(_UP_TO_ONE)


def check_finite_domain(model: BaseModel, log_largest: NDArray[np.float64]) -> None:
    """Refuse an h that is undefined, or +∞, somewhere on 0 ≤ x_k ≤ exp(`log_largest`[k])."""
    above = np.exp(np.outer(np.minimum(log_largest, 700), np.linspace(0, 1, len(_UP_TO_ONE))))
    picks = _grid(len(above))
    x = np.array([np.append(_UP_TO_ONE, high)[k] for high, k in zip(above, picks, strict=True)])
    positive = np.asarray((x > 0).all(axis=0))
    for restriction in model.formula.restrictions:
        broken = _violations(restriction, model, x, positive)
        if broken.any():
            where = x[:, broken][:, np.argmin(abs(np.log(x[:, broken] + 1e-9) + 0.5).sum(axis=0))]
            raise InputError(
                f"h is undefined near {_named(model, where)}, which a finite graph can have; "
                f"{_remedy(restriction)}"
            )
    (h,) = float_function([model.expression], model.variables)(list(x))
    infinite = (h == np.inf) & (x <= 1).all(axis=0) & ~positive
    if infinite.any():
        raise InputError(
            f"h is +∞ at {_named(model, x[:, infinite][:, -1])}, so the weights cannot be "
            "normalised; keep it bounded above there, as with max(x, 1) in place of x"
        )


@cache
def _grid(motifs: int) -> NDArray[np.int64]:
    """Levels for each motif: the diagonal, a line through x = 1 along each axis, and a scatter."""
    levels = np.arange(_LEVELS)
    lines = [np.where(axis[:, None], levels, len(_UP_TO_ONE)) for axis in np.eye(motifs)]
    scatter = np.random.default_rng(0).integers(_LEVELS, size=(motifs, 200 * (motifs - 1)))
    return np.hstack([np.tile(levels, (motifs, 1)), *lines, scatter])


def _violations(
    restriction: Restriction, model: BaseModel, x: NDArray[np.float64], positive: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    parts = float_function([restriction.base, restriction.exponent], model.variables)(list(x))
    base, exponent, _ = np.broadcast_arrays(*parts, positive)
    negative: NDArray[np.bool_] = base < 0
    if restriction.kind == "log" or (exponent % 1).any():
        return negative
    if negative.any() and (base > 0).any() and (exponent < 0).any():
        # A divisor that changes sign has a pole.
        nearest: NDArray[np.bool_] = base == base[negative].max()
        return nearest
    return np.zeros_like(positive)


def _remedy(restriction: Restriction) -> str:
    if restriction.kind == "log":
        return f"keep the argument of log({restriction.base}) positive, as in log(1 + pos(…))"
    if (-restriction.exponent).nonnegative:
        return f"keep the divisor {restriction.base} positive"
    return f"write pos({restriction.base}) in place of {restriction.base}"


def _named(model: BaseModel, x: NDArray[np.float64]) -> str:
    return ", ".join(f"{v.name} = {value:.3g}" for v, value in zip(model.variables, x, strict=True))
