"""Densities of states: how many graphs have each number of edges and of each motif.

One of them gives Λ, the means and the tails of every model on its motifs and vertices. It comes
from listing the graphs, from a binomial law, or from the single flips of `flips.c`. What is costly
is kept in the user's cache folder.
"""

import hashlib
import inspect
import os
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache, lru_cache, wraps
from itertools import permutations, product
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.special import gammaln, logsumexp

from .cases import Unsure
from .graphs import density
from .motifs import order

PROGRAM = Path(__file__).with_name("flips.c")
# The first half of the batches are of one chain, and the second half of the other.
BATCHES = 32


@dataclass(frozen=True)
class States:
    """Kinds of graph, with their `edges`, their `densities`, and the log of how many there are.

    If they were `sampled`, they are draws in order, and the numbers are known up to a factor.
    Those marked `rim` lie where the histogram stops being flat, so little is known past them.
    """

    n: int
    edges: np.ndarray
    densities: np.ndarray
    log_graphs: np.ndarray
    rim: np.ndarray
    sampled: bool = False

    def log_law(self, p):
        """The log of each kind's probability under G(n,p)."""
        logs = self.log_graphs + self.edges * np.log(p / (1 - p))
        return logs - logsumexp(logs)

    def log_ratio(self, above, below):
        """log(Σ exp(above) / Σ exp(below)), and its standard error."""
        value = logsumexp(above) - logsumexp(below)
        return value, self._error(shares(above) - shares(below))

    def mean(self, log_weights, values):
        """A weighted mean, and its standard error."""
        law = shares(log_weights)
        return law @ values, self._error(law * (values - law @ values))

    def check_covers(self, log_weights):
        """Raise Unsure unless every batch of draws has seen the whole of this measure."""
        if not self.sampled:
            return
        law = shares(log_weights)
        if law[self.rim].sum() > 1e-4:
            raise Unsure("the measure reaches the rim of the flat histogram")
        if law @ law > 1 / 300:
            raise Unsure("a few draws carry the measure")
        by_batch = BATCHES * law.reshape(BATCHES, -1).sum(axis=1)
        if by_batch.min() < 1 / 10 or by_batch.max() > 4:
            raise Unsure("the chains seldom cross the histogram")

    def _error(self, influences):
        """The delta method, with batch means."""
        if not self.sampled:
            return 0.0
        by_batch = influences.reshape(BATCHES, -1).sum(axis=1)
        error = np.sqrt(BATCHES) * by_batch.std(ddof=1)
        from_empty, from_complete = by_batch.reshape(2, -1).sum(axis=1)
        if abs(from_empty - from_complete) > 3.5 * error + 1e-9:
            raise Unsure("the chains from the empty and the complete graph disagree")
        return error


def shares(logs):
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def on_disk(function):
    """Keep a function's array between runs, until its code or the C program changes."""

    @wraps(function)
    def cached(*arguments):
        key = repr((inspect.getsource(function), PROGRAM.read_text(), arguments))
        folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "ergmsym-oracles")
        path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npy"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}.npy")
            np.save(partial, function(*arguments))
            partial.replace(path)
        return np.load(path)

    return cached


@cache
def _atlas(n):
    """A matrix for each isomorphism class, and the number of its labellings."""
    if n == 8:
        smaller, labellings = _atlas(7)
        matrices = np.zeros((len(smaller), 2**7, 8, 8), np.uint8)
        matrices[..., :7, :7] = smaller[:, None]
        matrices[..., 7, :7] = matrices[..., :7, 7] = list(product([0, 1], repeat=7))
        return matrices.reshape(-1, 8, 8), labellings.repeat(2**7)
    matrices = np.array([nx.to_numpy_array(g) for g in nx.graph_atlas_g() if len(g) == n], np.uint8)
    orders = np.array(list(permutations(range(n))))
    images = (matrix[orders[:, :, None], orders[:, None]] == matrix for matrix in matrices)
    return matrices, len(orders) / np.array([same.all(axis=(1, 2)).sum() for same in images])


@on_disk
def _labellings(n):
    return _atlas(n)[1]


@on_disk
def _counts(motif, n):
    parts = np.array_split(_atlas(n)[0], 4 ** max(n - 5, 0))
    return np.concatenate([density(motif, np.ones(n), part.astype(float)) for part in parts])


def listed(motifs, n):
    """Every graph on at most 8 vertices."""
    densities = np.column_stack([_counts(motif, n) / n ** order(motif) for motif in motifs])
    edges = _counts("K2", n) / 2
    return States(n, edges, densities, np.log(_labellings(n)), np.zeros(len(edges), bool))


def binomial(n):
    """The edge as the only motif."""
    pairs = n * (n - 1) // 2
    edges = np.arange(pairs + 1.0)
    log_graphs = gammaln(pairs + 1) - gammaln(edges + 1) - gammaln(pairs - edges + 1)
    return States(n, edges, 2 * edges[:, None] / n**2, log_graphs, np.zeros(len(edges), bool))


@on_disk
def _draws(motifs, n, p, depth, steps, draws):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "flips")
        flags = ["-O2", "-march=native", f"-DWORDS={1 << ((n - 1) // 64).bit_length()}"]
        subprocess.run(["cc", *flags, "-o", program, PROGRAM, "-lm"], check=True)
        words = [program, n, p, depth, steps, draws, *motifs]
        output = subprocess.run(list(map(str, words)), check=True, capture_output=True).stdout
    return np.frombuffer(output).reshape(-1, 2 + len(motifs))


@lru_cache(maxsize=4)
def flipped(motifs, n, p, depth, steps=200_000_000):
    """Draws whose counts have a flat histogram, wherever G(n,p) gives it over exp(−depth)."""
    draws = min(steps // 100, max(steps // 1250, 160_000))
    log_chance, edges, *counts = _draws(motifs, n, p, depth, steps, draws).T
    densities = np.column_stack(counts) / [n ** order(motif) for motif in motifs]
    log_graphs = log_chance - edges * np.log(p / (1 - p))
    return States(n, edges, densities, log_graphs, log_chance < 0.5 - depth, sampled=True)
