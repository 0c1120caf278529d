"""Homomorphisms counted on bit rows, by a plan that is derived from the motif.

The motif's vertices are placed in turn. The images that a vertex may take are the common neighbours
of its placed neighbours' images, which is an AND of rows. Placing a vertex splits those that are
left into components, whose counts multiply. A lone vertex is not placed but counted, as a number of
set bits, and a clique is listed in increasing order only. Each step serves many maps at once.

A placed vertex is known by its *slot*, which is its position in the order of placing.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ergmsym.graphs.motifs.motif import Motif, connected_parts, members, neighbourhood
from ergmsym.sampling.chains import bit_rows as bits
from ergmsym.sampling.chains.bit_rows import Integers, Rows
from ergmsym.support.arrays import Floats

_WORDS_AT_ONCE = 2**16
# The plan for a pair tries every two independent sets of the motif.
_MOST_INDEPENDENT_SETS = 150


@dataclass(frozen=True)
class Cliques:
    """The ordered cliques of a `size` among the common neighbours of some slots."""

    among: tuple[int, ...]
    size: int


@dataclass(frozen=True)
class Sum:
    """The sum of a plan, with a new `slot` at each common neighbour of some slots."""

    among: tuple[int, ...]
    slot: int
    inner: Plan


Factor = Cliques | Sum
Term = tuple[int, tuple[Factor, ...]]


@dataclass(frozen=True)
class Plan:
    """A sum of `terms`, each a whole number times a product of factors."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, terms: Iterable[Term]) -> Plan:
        """Equal products are collected, and sums over the same images are joined into one."""
        products: Counter[tuple[Factor, ...]] = Counter()
        sums: dict[tuple[tuple[int, ...], int], list[Term]] = defaultdict(list)
        for times, factors in terms:
            match factors:
                case (Sum(among, slot, inner),):
                    sums[among, slot] += [(times * more, own) for more, own in inner.terms]
                case _:
                    products[tuple(sorted(factors, key=repr))] += times
        products.update((Sum(*images, cls.of(inner)),) for images, inner in sums.items())
        return cls(tuple((times, factors) for factors, times in products.items()))

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(dict.fromkeys(factor for _, factors in self.terms for factor in factors))

    @cached_property
    def slots(self) -> frozenset[int]:
        """The slots whose rows are read."""
        inner = (each.inner.slots for each in self.factors if isinstance(each, Sum))
        return frozenset().union(*(each.among for each in self.factors), *inner)

    @property
    def depth(self) -> int:
        """The most sums that are nested."""
        sums = (each for each in self.factors if isinstance(each, Sum))
        return max((1 + each.inner.depth for each in sums), default=0)

    @cached_property
    def overhead(self) -> float:
        """Rough nanoseconds for an evaluation at however few maps."""
        return 2000 * len(self.terms) + sum(
            20_000 + each.inner.overhead if isinstance(each, Sum) else 20_000 * each.size - 16_000
            for each in self.factors
        )

    def work(self, n: int, density: float) -> float:
        """Rough nanoseconds for one evaluation, in a graph with independent edges."""
        a_row = 1.5 + n / 70
        total = a_row * len(self.slots)
        for factor in self.factors:
            images = n * density ** len(factor.among)
            total += a_row
            if isinstance(factor, Sum):
                total += images * (7 + factor.inner.work(n, density))
                continue
            cliques = 1.0
            for size in range(factor.size - 1):
                cliques *= images * density**size / (size + 1)
                total += cliques * (7 + 2 * a_row)
        return total


@cache
def whole_plan(motif: Motif) -> Plan:
    """The plan for hom(F, G), where F is connected. It starts with no slot."""
    return Plan.of([(1, _factors(motif, ()))])


@cache
def pair_plan(motif: Motif) -> Plan | None:
    """The plan for hom(F, G + uv) − hom(F, G), with u and v in slots 0 and 1 and uv not in G.

    A new homomorphism sends some edges of F onto uv. Their ends form two independent sets, which go
    to u and to v, and each vertex of one has a neighbour in the other. All other edges go into G.
    So there is one term for each two such sets; if there are too many sets, there is no plan.
    """
    independent = [0]
    for vertex, around in enumerate(motif.neighbours):
        independent += [own | 1 << vertex for own in independent if not own & around]
        if len(independent) > _MOST_INDEPENDENT_SETS:
            return None
    reach = {own: neighbourhood(motif.neighbours, own) for own in independent[1:]}
    return Plan.of(
        (1, _factors(motif, (at_u, at_v)))
        for at_u, at_v in product(reach, repeat=2)
        if at_u & reach[at_v] == at_u and at_v & reach[at_u] == at_v
    )


def _factors(motif: Motif, placed: tuple[int, ...], left: int | None = None) -> tuple[Factor, ...]:
    """One for each component of the vertices `left`; `placed` has the vertices in each slot."""
    if left is None:
        left = (1 << motif.vertices) - 1 - sum(placed)
    return tuple(_factor(motif, placed, part) for part in connected_parts(motif.neighbours, left))


def _factor(motif: Motif, placed: tuple[int, ...], part: int) -> Factor:
    around = {v: motif.neighbours[v] for v in members(part)}
    among = {v: tuple(k for k, own in enumerate(placed) if own & around[v]) for v in around}
    degree = {v: (part & around[v]).bit_count() for v in around}
    # A placed neighbour keeps the images few, and a high degree splits the part soonest. Ties go
    # by the slots and not by the vertex's number, so that terms which are alike get equal plans.
    vertex = max(around, key=lambda v: (bool(among[v]), degree[v], len(among[v]), among[v]))
    if all(degree[v] == len(around) - 1 and among[v] == among[vertex] for v in around):
        return Cliques(among[vertex], len(around))
    inner = _factors(motif, (*placed, 1 << vertex), part ^ 1 << vertex)
    return Sum(among[vertex], len(placed), Plan.of([(1, inner)]))


def evaluate(plan: Plan, rows: Rows, starts: Integers, placed: Mapping[int, Rows]) -> Floats:
    """The plan's value at each of many maps.

    `starts` has the first place of each map's chain, and `placed[slot]` the rows of its images.
    """
    values = {factor: _value(factor, rows, starts, placed) for factor in plan.factors}
    total = np.zeros(len(starts))
    for times, factors in plan.terms:
        total += math.prod((values[factor] for factor in factors), start=float(times))
    return total


def _value(factor: Factor, rows: Rows, starts: Integers, placed: Mapping[int, Rows]) -> Floats:
    if factor.among:
        images = reduce(np.bitwise_and, (placed[slot] for slot in factor.among))
    else:
        images = bits.pack(np.ones((len(starts), rows.shape[1]), bool))
    if isinstance(factor, Cliques):
        return ordered_cliques(rows, starts, images, factor.size)
    total = np.zeros(len(starts))
    for owner, vertex in _members(images):
        start = starts.take(owner)
        row = bits.by_place(rows).take(start + vertex, axis=0)
        kept = {k: own.take(owner, axis=0) for k, own in placed.items() if k in factor.inner.slots}
        inner = evaluate(factor.inner, rows, start, {**kept, factor.slot: row})
        total += np.bincount(owner, inner, len(starts))
    return total


def ordered_cliques(rows: Rows, starts: Integers, sets: Rows, size: int) -> Floats:
    """The ordered cliques of a size in each set of vertices, in the chain that has its start."""
    if size == 1:
        return bits.ones(sets).astype(np.float64)
    total = np.zeros(len(starts))
    for owner, vertex in _members(sets):
        start = starts.take(owner)
        rest = bits.by_place(rows).take(start + vertex, axis=0)
        rest &= sets.take(owner, axis=0)
        if size == 2:
            inner: NDArray[np.floating] = bits.ones(rest)
        else:
            # The clique's least vertex is listed, and may stand anywhere in the order.
            rest &= bits.above_diagonal(rows.shape[1]).take(vertex, axis=0)
            inner = size * ordered_cliques(rows, start, rest, size - 1)
        total += np.bincount(owner, inner, len(starts))
    return total


def random_clique(rows: Rows, size: int, random: np.random.Generator) -> Integers:
    """The vertices of a uniform clique of a size in each graph; any vertices if it has none."""
    chains, n, _ = rows.shape
    sets, members = bits.pack(np.ones((chains, n), bool)), []
    for left in reversed(range(size)):
        # Each vertex is drawn in proportion to the ways in which the clique can go on from it.
        ways, (owner, vertex) = np.zeros((chains, n)), bits.set_bits(sets)
        rest = sets[owner] & rows[owner, vertex]
        ways[owner, vertex] = ordered_cliques(rows, n * owner, rest, left) if left else 1
        members.append(bits.pick(ways, random))
        sets &= rows[np.arange(chains), members[-1]]
    return np.column_stack(members)


def clique_change(before: Rows, after: Rows, size: int) -> Floats:
    """How many more cliques of a size each graph has `after`, from the pairs that differ.

    Those flip one by one, in the order of (u, v) with u < v. When uv flips, a pair is new if it
    comes before uv, and else is old. So the row of any other vertex w, above w, is new iff w < u.
    """
    chains, n, _ = before.shape
    above, flat = bits.above_diagonal(n), bits.by_place(np.concatenate([before, after]))
    rising = bits.by_place(flat.reshape(-1, *above.shape) & above)

    def cliques(starts: Integers, lows: Integers, sets: Rows, size: int) -> NDArray[np.floating]:
        if size == 1:
            return bits.ones(sets)
        total = np.zeros(len(sets))
        for owner, vertex in _members(sets):
            start, low = starts.take(owner), lows.take(owner)
            rest = rising.take(start + vertex + (vertex < low) * (chains * n), axis=0)
            rest &= sets.take(owner, axis=0)
            total += np.bincount(owner, cliques(start, low, rest, size - 1), len(sets))
        return total

    def row(places: Integers, last_new: Integers) -> Rows:
        old, new = flat.take(places, axis=0), flat.take(places + chains * n, axis=0)
        mixed: Rows = new ^ (old ^ new) & above.take(last_new, axis=0)
        return mixed

    place, v = bits.edge_list(before ^ after)
    chain = place // n
    u = place - chain * n
    # Neither end is a common neighbour, as no row holds its own vertex.
    gains = cliques(chain * n, u, row(place, v) & row(chain * n + v, u), size - 2)
    signed = np.where(bits.holds(after, place, v), gains, -gains)
    return np.bincount(chain, signed, chains).astype(np.float64)


def _members(sets: Rows) -> Iterator[tuple[Integers, Integers]]:
    """Batches of the sets' members: the set, and the vertex."""
    owners, vertices = bits.set_bits(sets)
    step = _WORDS_AT_ONCE // sets.shape[-1]
    for low in range(0, len(owners), step):
        yield owners[low : low + step], vertices[low : low + step]
