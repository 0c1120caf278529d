"""Where chains begin: a block model, or a user's graph."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.graph import Graph
from ergmsym.graphs.scales import Scales
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains import rows as bits
from ergmsym.sampling.chains.rows import Indices
from ergmsym.sampling.chains.state import Chains, ordered_pairs
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.exponent import Floats
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.variational.blocks import BlockOptimum
from ergmsym.variational.mean_field import local_optima

NAMES = ("uniform", "hub", "clique", "empty", "full")
# Up to this n, mean field is too rough a guide to be the only one.
_SMALL_N = 40


class BlockStart(NamedTuple):
    sizes: Indices
    densities: Floats

    @classmethod
    def constant(cls, n: int, density: float) -> BlockStart:
        return cls(np.array([n]), np.array([[density]]))

    @classmethod
    def at(cls, optimum: BlockOptimum) -> BlockStart:
        return cls(np.array(optimum.sizes, dtype=np.intp), np.array(optimum.densities))

    @property
    def density(self) -> float:
        return float(np.average(self.densities, weights=ordered_pairs(self.sizes)))

    def chains(self, target: Target, number: int, random: np.random.Generator) -> Chains:
        labels = np.tile(np.repeat(np.arange(len(self.sizes)), self.sizes), (number, 1))
        return Chains.of(target, bits.block_graphs(labels, self.densities, random), labels)


@dataclass(frozen=True)
class GraphStart:
    graph: Graph

    @property
    def density(self) -> float:
        return 2 * self.graph.edges / self.graph.vertices**2

    def chains(self, target: Target, number: int, random: np.random.Generator) -> Chains:
        rows = bits.from_edges(target.n, self.graph.pairs)
        return Chains.of(target, rows, np.zeros((1, target.n), np.intp)).cycled(number)


Start = BlockStart | GraphStart


def every_start(target: Target) -> list[Start]:
    """Each local optimum of mean field, best first, and G(n,p)."""
    constants = [target.measure.p, 0.0, 1.0] if target.n <= _SMALL_N else [target.measure.p]
    starts = [BlockStart.at(optimum) for optimum in _optima(target.measure)]
    found = [each.density for each in starts if len(each.sizes) == 1]
    fresh = [q for q in constants if all(abs(q - u) * target.n**2 > 2 for u in found)]
    return [*starts, *(BlockStart.constant(target.n, density) for density in fresh)]


def given_start(target: Target, start: object) -> Start:
    """One of `NAMES`, or a graph on n vertices in any form that `as_graph` takes."""
    n = target.n
    if isinstance(start, str):
        name = start.lower()
        if name in ("hub", "clique"):
            optima = (each for each in _optima(target.measure) if each.phase == name)
            return next(map(BlockStart.at, optima), None) or _planted(target, name)
        if name in NAMES:
            return BlockStart.constant(n, {"empty": 0, "full": 1}.get(name, target.measure.p))
        if not os.path.exists(start):  # noqa: PTH110 (Path.exists raises on a long name)
            raise InputError(f"start {start!r:.80} is neither a file nor one of {', '.join(NAMES)}")
    return GraphStart(as_graph(start, n))


def _optima(measure: Measure) -> list[BlockOptimum]:
    try:
        return local_optima(measure)
    except UnresolvedError:
        # h can be −∞ on every block model, and still be finite on some graphs.
        return []


def _planted(target: Target, name: str) -> BlockStart:
    """A hub with b = 1, or a clique with a = 1, for a model whose mean field has none."""
    p, n = target.measure.p, target.n
    scales = target.measure.scales or Scales(p, degree=2)
    size = max(round(n * scales.hub), 1) if name == "hub" else max(round(n * scales.clique), 2)
    size = min(size, n - 1)
    across = 1 if name == "hub" else p
    return BlockStart(np.array([size, n - size]), np.array([[1, across], [across, p]]))
