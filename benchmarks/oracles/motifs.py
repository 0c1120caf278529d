"""The motifs that are drawn, as lists of edges, and their functions T_F by brute force."""

from collections import Counter
from functools import cache
from itertools import combinations, product

BY_DEGREE = {
    2: ["K3", "P3", "C4", "C5", "P4", "P5", "C6", "K3+P3", "2K3", "K3+K2"],
    3: ["K4", "K1,3", "K3,3", "K2,3", "paw", "diamond", "prism", "bull", "K4+K3", "K4+K1,3"],
    4: ["K5", "K2,2,2", "K1,4", "K2,4", "bowtie", "K4,4", "K1,4+K3"],
}
NAMED = {
    "paw": "01 12 20 23",
    "diamond": "01 12 20 13 23",
    "prism": "01 12 20 34 45 53 03 14 25",
    "bull": "01 12 20 13 24",
    "bowtie": "01 12 20 23 34 42",
}


@cache
def edges(name):
    """The edges of a motif, on the vertices 0, 1, …"""
    if name in NAMED:
        return [(int(u), int(v)) for u, v in NAMED[name].split()]
    if "+" in name or name[0] == "2":
        first, second = name.split("+", 1) if "+" in name else (name[1:], name[1:])
        shift = order(first)
        return edges(first) + [(u + shift, v + shift) for u, v in edges(second)]
    sizes = [int(size) for size in name[1:].split(",")]
    if name[0] in "PC":
        path = [(v, v + 1) for v in range(sizes[0] - 1)]
        return path if name[0] == "P" else [*path, (sizes[0] - 1, 0)]
    parts = [1] * sizes[0] if len(sizes) == 1 else sizes
    part_of = [k for k, size in enumerate(parts) for _ in range(size)]
    return [(u, v) for u, v in combinations(range(len(part_of)), 2) if part_of[u] != part_of[v]]


def order(name):
    return 1 + max(map(max, edges(name)))


def max_degree(name):
    return max(Counter(v for edge in edges(name) for v in edge).values())


def density_names(count):
    """What h calls the densities of this many motifs."""
    return ["x"] if count == 1 else [f"x{k + 1}" for k in range(count)]


def is_connected(name):
    return "+" not in name and name[0] != "2"


@cache
def planted_terms(name, degree):
    """T_F, as {(i, j): the coefficient of √a^i·b^j}.

    Every map of the vertices to the clique, the hub and the rest is tried. A clique vertex weighs
    √a·p^(Δ/2), a hub vertex b·p^Δ, and a planted edge 1/p. The maps of order p⁰ survive as p → 0.
    """
    terms = Counter()
    for places in product("IJ-", repeat=order(name)):
        ends = [places[u] + places[v] for u, v in edges(name)]
        planted = sum("J" in pair or pair == "II" for pair in ends)
        clique, hub = places.count("I"), places.count("J")
        if degree * (clique + 2 * hub) == 2 * planted:
            terms[clique, hub] += 1
    return dict(terms)
