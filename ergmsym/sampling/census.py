"""The measure summed over all graphs."""

from dataclasses import dataclass, field

import numpy as np

from ergmsym.graphs.motifs.homomorphisms import density
from ergmsym.model.measure import Measure
from ergmsym.sampling.classes import weighted_graphs
from ergmsym.sampling.exponent import Floats, check_normalisers, exponent
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit
from ergmsym.support.result import PYTHON_ONLY, Result

VERTICES = Limit("vertices in a census", 8, "use `sample` for larger graphs")


@dataclass(frozen=True)
class Census(Result):
    """Sums over all graphs, exact but for rounding.

    `log_partition` is Λ, or log Z if the model is dense. `x` and `edges` are means, and
    `edges_distribution[k]` is the probability of k edges.
    """

    view = "census"

    measure: Measure = field(metadata=PYTHON_ONLY)
    log_partition: float
    x: tuple[float, ...]
    x_covariance: tuple[tuple[float, ...], ...]
    edges: float
    edges_variance: float
    edges_distribution: tuple[float, ...]


def take_census(measure: Measure) -> Census:
    assert measure.n is not None
    VERTICES.check(measure.n)
    check_normalisers(measure)
    graphs, copies = weighted_graphs(measure.n)
    edges = graphs.sum(axis=(1, 2), dtype=np.int64) // 2
    x = np.column_stack([density(motif, graphs) for motif in measure.motifs])
    x /= measure.normalisers
    log_weights = np.log(copies) + measure.logit * edges + exponent(measure, x)
    largest = log_weights.max()
    if largest == -np.inf:
        raise InputError("h is −∞ for every graph, so there is no measure; change h")
    weights = np.exp(log_weights - largest)
    law = weights / weights.sum()
    # The weights so far take a non-edge as 1, and not as 1 − p.
    per_pair = measure.log_not_p + measure.scaling.log_pair_weight(measure.log_not_p)
    log_partition = largest + np.log(weights.sum()) + edges.max() * per_pair
    return Census(
        measure=measure,
        log_partition=float(log_partition),
        x=tuple((law @ x).tolist()),
        x_covariance=tuple(map(tuple, _covariance(x, law).tolist())),
        edges=float(law @ edges),
        edges_variance=_covariance(edges[:, None].astype(float), law).item(),
        edges_distribution=tuple(np.bincount(edges, law).tolist()),
    )


def _covariance(values: Floats, law: Floats) -> Floats:
    centred = values - law @ values
    return (centred.T * law) @ centred
