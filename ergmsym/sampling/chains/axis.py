"""A scale for one motif's count, on which G(n,q) has a spread of about 1 whatever q is.

Windows of equal width on this scale are about equally easy to sample, from the empty graph to the
complete one. The scale only places them: no estimate depends on its being accurate.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ergmsym.graphs.motifs.motif import Motif
from ergmsym.graphs.motifs.quotients import automorphisms, quotients
from ergmsym.sampling.chains.target import Target
from ergmsym.support.arrays import Floats

_NODES = 4096
# A larger motif has too many quotients to list.
_LARGEST_MOTIF = 8


@dataclass(frozen=True, eq=False)
class Axis:
    """A table of the `densities` q, the mean `counts` and their `spreads`, and their `places`.

    `position` says which of the target's counts it measures.
    """

    position: int
    densities: Floats
    counts: Floats
    spreads: Floats
    places: Floats

    @classmethod
    def of(cls, target: Target, position: int) -> Axis:
        motif, n = target.counters[position].motif, target.n
        angles = np.linspace(0, np.pi / 2, 2 * _NODES + 1)
        q = np.sin(angles) ** 2
        counts = _mean_count(motif, n, q)
        # The variance that comes from the number of edges, and that of lone copies of the motif,
        # or of a quotient that has a cycle: a triangle is the image of many diamonds.
        variances = np.gradient(counts, angles) ** 2 / (4 * target.possible_edges)
        for image, partitions, _ in quotients(motif):
            if len(image.edges) >= image.vertices or (image == motif and len(motif.edges) > 1):
                maps = float(math.perm(n, image.vertices)) * q ** len(image.edges)
                variances += partitions**2 * automorphisms(image) * maps * (1 - q) ** 2
        spreads = np.sqrt(variances)
        places = np.append(0, np.cumsum(np.diff(counts[::2]) / spreads[1::2]))
        return cls(position, q[::2], counts[::2], spreads[::2], places)

    @property
    def end(self) -> float:
        """The place of the complete graph. That of the empty graph is 0."""
        return float(self.places[-1])

    def place(self, counts: Floats) -> Floats:
        """The place of each row of a target's counts."""
        return np.asarray(np.interp(counts[..., self.position], self.counts, self.places))

    def place_of_density(self, q: float) -> float:
        return float(np.interp(q, self.densities, self.places))

    def at(self, places: ArrayLike, column: Floats) -> Floats:
        """One of the table's columns, at these places."""
        return np.asarray(np.interp(np.asarray(places), self.places, column))


@dataclass(frozen=True, eq=False)
class Lift:
    """A function of the place on an `axis`: linear between `knots`, and flat beyond them.

    It gives a law three terms: its value, the place, and −place²/2.
    """

    axis: Axis
    knots: Floats
    values: Floats

    def terms(self, counts: Floats) -> tuple[Floats, Floats, Floats]:
        place = self.axis.place(counts)
        return np.interp(place, self.knots, self.values), place, -0.5 * place * place


def has_axes(target: Target) -> bool:
    return all(each.motif.vertices <= _LARGEST_MOTIF for each in target.counters)


def _mean_count(motif: Motif, n: int, q: Floats) -> Floats:
    """E hom(F, G(n,q)): each homomorphism is an injection of a quotient of F."""
    total = np.zeros_like(q)
    for image, partitions, _ in quotients(motif):
        total += float(partitions * math.perm(n, image.vertices)) * q ** len(image.edges)
    return total
