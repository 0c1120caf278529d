"""A large matrix as a small picture: each pixel is the mean over a block of entries."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ergmsym.graphs.graph import Indices

PIXELS = 250


def pooling(pixels: Sequence[Indices]) -> csr_array[np.float64]:
    """The matrix P for which P·M·Pᵀ holds M's means; each pixel is a set of vertices."""
    sizes = np.array([len(vertices) for vertices in pixels])
    rows = np.repeat(np.arange(len(pixels)), sizes)
    return csr_array((1 / sizes[rows], (rows, np.concatenate(pixels))))
