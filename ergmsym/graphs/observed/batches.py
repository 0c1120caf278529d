"""Batches of rows, which bound the memory of a sparse product."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ENTRIES = 2_000_000


def batches(costs: NDArray[Any]) -> list[slice]:
    """Runs of consecutive items, whose `costs` in entries of memory sum to about one batch."""
    starts = np.flatnonzero(np.diff(np.cumsum(costs) // _ENTRIES, prepend=-1))
    return [slice(*ends) for ends in pairwise([*starts.tolist(), len(costs)])]
