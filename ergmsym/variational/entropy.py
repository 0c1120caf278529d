"""Edge densities as tilts of p, and their relative entropy, free of cancellation.

A density q is held as its tilt, logit q − logit p. Doubles then resolve q = p(1 + 1e−40) and
q = 1 − 1e−40 alike.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]

_SMALL = 0.5
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
_NODES, _WEIGHTS = (_NODES + 1) / 2, _WEIGHTS * (_NODES + 1) / 4


class Edges(NamedTuple):
    """q, 1 − q, log(q/p) and I_p(q)."""

    density: Array
    complement: Array
    log_ratio: Array
    entropy: Array


def tilted(logit: float, tilts: Array) -> Edges:
    """The edges at these tilts, where `logit` is that of p."""
    log_p, log_not_p = log_logistic(logit), log_logistic(-logit)
    log_q, log_not_q = log_logistic(logit + tilts), log_logistic(-logit - tilts)
    density, complement = np.exp(log_q), np.exp(log_not_q)
    small = abs(tilts) < _SMALL
    near = np.where(small, tilts, 0)
    log_ratio = np.where(small, -np.log1p(np.exp(log_not_p) * np.expm1(-near)), log_q - log_p)
    # I_p(q) is the integral of t·q(t)(1 − q(t)) over the tilts t up to q's.
    variances = 0.5 / (1 + np.cosh(logit + near[..., None] * _NODES))
    direct = density * log_ratio + complement * (log_not_q - log_not_p)
    entropy = np.where(small, near * near * (variances @ _WEIGHTS), direct)
    return Edges(density, complement, log_ratio, entropy)


def tilted_matrix(logit: float, tilts: Array) -> tuple[Array, float]:
    """The densities, and the sum of their I_p. This takes a few passes, for large matrices."""
    density = np.exp(-logit - tilts)
    density += 1
    np.reciprocal(density, out=density)
    if logit > 0:
        # The sum below is free of cancellation only for the rarer of edges and non-edges.
        return density, tilted_matrix(-logit, -tilts)[1]
    rise = np.expm1(tilts)
    rise *= np.exp(log_logistic(logit))
    terms = density * tilts
    terms -= np.log1p(rise, out=rise)
    return density, float(terms.sum())


def tilt_of(logit: float, densities: ArrayLike) -> Array:
    """The tilts of given densities, of which 0 and 1 are moved a hair inside."""
    inside = np.clip(densities, np.exp(log_logistic(logit) - 40), 1 - 1e-16)
    return np.asarray(np.log(inside) - np.log1p(-inside) - logit)


def log_logistic(logits: Array | float) -> Array:
    return np.asarray(-np.logaddexp(0, -logits))
