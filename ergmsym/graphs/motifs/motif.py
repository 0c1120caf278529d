"""A motif: a small simple graph whose copies are counted."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ergmsym.graphs.motifs.bitsets import connected_parts, members
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit
from ergmsym.support.result import PYTHON_ONLY

if TYPE_CHECKING:
    from ergmsym.graphs.graph import Columns

VERTICES = Limit("vertices in a motif", 2_500, "use a smaller motif")
EDGES = Limit("edges in a motif", 100_000, "use a smaller motif")

Edge = tuple[int, int]


@dataclass(frozen=True)
class Motif:
    """A simple graph on the vertices 0, …, `vertices` − 1; `edges` are sorted pairs u < v."""

    name: str
    vertices: int
    edges: tuple[Edge, ...]
    # The columns that were read, if the motif came from an edge list in a file.
    columns: Columns | None = field(default=None, metadata=PYTHON_ONLY, repr=False, compare=False)

    @classmethod
    def from_edges(
        cls, name: str, pairs: Iterable[tuple[Hashable, Hashable]], labels: Iterable[Hashable] = ()
    ) -> Motif:
        """Vertices are numbered in the order of `labels`, then in order of appearance."""
        index = {label: number for number, label in enumerate(labels)}
        edges: set[Edge] = set()
        for first, second in pairs:
            u, v = sorted(index.setdefault(label, len(index)) for label in (first, second))
            if u == v or (u, v) in edges:
                fault = f"a loop at {first}" if u == v else f"the edge {first}-{second} twice"
                raise InputError(f"the motif has {fault}; remove it, as motifs are simple graphs")
            edges.add((u, v))
        check_size(len(index), len(edges))
        return cls(name, len(index), tuple(sorted(edges)))

    @cached_property
    def neighbours(self) -> tuple[int, ...]:
        """The neighbours of each vertex, as a bit set."""
        sets = [0] * self.vertices
        for u, v in self.edges:
            sets[u] |= 1 << v
            sets[v] |= 1 << u
        return tuple(sets)

    @cached_property
    def degrees(self) -> tuple[int, ...]:
        return tuple(map(int.bit_count, self.neighbours))

    @property
    def max_degree(self) -> int:
        return max(self.degrees, default=0)

    @property
    def regular(self) -> bool:
        return self.max_degree * self.vertices == 2 * len(self.edges)

    def components(self) -> list[Motif]:
        """The connected components, isolated vertices among them, by their first vertex."""
        parts = connected_parts(self.neighbours, (1 << self.vertices) - 1)
        if len(parts) == 1:
            return [self]
        return [
            self._induced(f"component {number} of {self.name}", part)
            for number, part in enumerate(parts, 1)
        ]

    def _induced(self, name: str, part: int) -> Motif:
        kept = members(part)
        pairs = ((u, v) for u in kept for v in members(self.neighbours[u] & part) if u < v)
        return Motif.from_edges(name, pairs, kept)

    def __str__(self) -> str:
        return self.name


def check_size(vertices: int, edges: int = 0) -> None:
    VERTICES.check(vertices)
    EDGES.check(edges)


def disjoint_union(name: str, parts: Iterable[Motif]) -> Motif:
    vertices = 0
    edges: list[Edge] = []
    for part in parts:
        edges += [(u + vertices, v + vertices) for u, v in part.edges]
        vertices += part.vertices
        check_size(vertices, len(edges))
    return Motif(name, vertices, tuple(edges))
