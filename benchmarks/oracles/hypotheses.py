"""A search for a hypothesis of the limit theorem that fails. Finding none proves nothing."""

import numpy as np
from mpmath import mp

from .arithmetic import DOUBLES, PRECISE, evaluate
from .motifs import edges, max_degree

LINE = np.concatenate([[1], 1 + np.geomspace(1e-6, 1e4, 120), np.geomspace(2e4, 1e30, 40)])


def failed_hypothesis(objective, point):
    """The name of a hypothesis that fails at these parameters, or None."""
    if any(max_degree(motif) != objective.degree for motif in objective.motifs):
        return "same_degree"
    parameters = {name: PRECISE.number(value) for name, value in point.items()}

    def h(densities):
        values = dict(zip(objective.names, map(mp.mpf, densities), strict=True))
        return evaluate(objective.h, parameters | values, PRECISE)

    count = len(objective.names)
    if not mp.isfinite(h([1] * count)) or any(_soars_at_zero(h, k, count) for k in range(count)):
        return "continuous"
    for before, after in _steepest_falls(objective, point):
        if h(after) < h(before) - 1e-30 * abs(h(before)):
            return "monotone"
    # Among the x with Σ x_k^(Δ/e_k) of order t, a monotone h is largest where each term is t.
    powers = [mp.mpf(len(edges(motif))) / objective.degree for motif in objective.motifs]
    near, far = (
        h([t**power for power in powers]) / t for t in (mp.ldexp(1, 10**k) for k in (7, 8))
    )
    return "growth" if far > 1e-100 and far >= near * (1 - 1e-9) else None


def _soars_at_zero(h, k, count):
    near, far, farther = (
        h([mp.ldexp(1, -(10**depth)) if j == k else 2 for j in range(count)]) for depth in (3, 5, 7)
    )
    return farther - far >= far - near > 0


def _steepest_falls(objective, point):
    """For each x_k, the step along it on which h falls most in doubles, if it falls at all."""
    for k, name in enumerate(objective.names):
        others = np.array([1, 1.5, 7, 1e3, 1e9])
        values = dict.fromkeys(objective.names, others[:, None]) | {name: LINE}
        values |= {parameter: np.float64(value) for parameter, value in point.items()}
        h = np.broadcast_to(evaluate(objective.h, values, DOUBLES), (len(others), len(LINE)))
        falls = np.nan_to_num((h[:, :-1] - h[:, 1:]) / (abs(h[:, 1:]) + abs(h[:, :-1])))
        row, step = np.unravel_index(falls.argmax(), falls.shape)
        if falls[row, step] > 0:
            yield [
                [x if j == k else others[row] for j in range(len(objective.names))]
                for x in LINE[step : step + 2]
            ]
