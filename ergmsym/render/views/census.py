"""A census: the normalising constant and the moments."""

import math
from collections.abc import Iterator

from ergmsym.render.document import Block, Facts, Table
from ergmsym.render.views.model import describe_measure
from ergmsym.sampling.census import Census


def describe(result: Census) -> Iterator[Block]:
    measure = result.measure
    yield describe_measure(measure)
    yield Facts([(measure.scaling.log_partition_name, f"{result.log_partition:.12g}")])
    moments = [
        (variable.name, result.x[k], result.x_covariance[k][k])
        for k, variable in enumerate(measure.variables)
    ]
    moments.append(("edges", result.edges, result.edges_variance))
    rows = [(name, f"{mean:.12g}", math.sqrt(variance)) for name, mean, variance in moments]
    yield Table(("", "mean", "standard deviation"), rows, "Over all graphs")
