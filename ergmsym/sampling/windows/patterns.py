"""*Patterns*: graphs of two blocks, with all the edges or none in each block and between them.

One step in h can give most of the weight to such a graph, and leave no slope that leads to it. If
there are several counts, no row of windows need meet it either. But its weight is known exactly,
and so a run that has missed it can be caught.
"""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from ergmsym.sampling.chains.state import BlockModel
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows.guide import typical_counts

_LARGEST_N = 64


@lru_cache(maxsize=2)
def pattern_bound(target: Target) -> float:
    """The log weight of the heaviest pattern, which log Z exceeds; −∞ if none is tried."""
    n, measure = target.n, target.measure
    if len(target.counted) == 1 or n > _LARGEST_N or target.uniformity > 2:
        return -math.inf
    logs = []
    for size, first, across, second in product(range(1, n // 2 + 1), *[(0, 1)] * 3):
        densities = np.array([[first, across], [across, second]])
        counts = typical_counts(target, BlockModel(np.array([size, n - size]), densities))
        edges = float(target.edges(counts))
        # The graph fixes its blocks, up to their order, unless it is empty or complete.
        copies = math.comb(n, size) / 2 if 0 < edges < target.possible_edges else 1
        logs.append(float(target.log_weight(counts)) + measure.logit * edges + math.log(copies))
    return max(logs, default=-math.inf) + target.possible_edges * measure.log_not_p
