"""The standard families of graphs, and the graphs that have names of their own."""

from itertools import combinations
from pathlib import Path

from ergmsym.graphs.motifs.motif import Motif, check_size
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit, whole_number

LISTED = Limit(
    "vertices of the listed graphs", 7, "pipe larger ones in: geng -c 8 | ergmsym table --from -"
)

# Each name with its definition, in any other spelling of a motif.
NAMED = {
    "edge": "K2",
    "triangle": "K3",
    "cherry": "P3",
    "wedge": "P3",
    "square": "C4",
    "claw": "K1,3",
    "tetrahedron": "K4",
    "octahedron": "K2,2,2",
    "paw": "0-1,1-2,2-0,2-3",
    "diamond": "0-1,1-2,2-3,3-0,0-2",
    "fork": "0-1,0-2,0-3,3-4",
    "chair": "fork",
    "bull": "0-1,1-2,2-0,1-3,2-4",
    "cricket": "0-1,1-2,2-0,2-3,2-4",
    "banner": "0-1,1-2,2-3,3-0,3-4",
    "bowtie": "0-1,1-2,2-0,2-3,3-4,4-2",
    "butterfly": "bowtie",
    "house": "0-1,1-2,2-3,3-4,4-0,1-4",
    "dart": "0-1,1-2,2-3,3-0,0-2,0-4",
    "kite": "0-1,1-2,2-3,3-0,0-2,1-4",
    "gem": "0-1,1-2,2-3,4-0,4-1,4-2,4-3",
    "net": "0-1,1-2,2-0,0-3,1-4,2-5",
    "domino": "0-1,1-2,2-3,3-4,4-5,5-0,0-3",
    "prism": "0-1,1-2,2-0,3-4,4-5,5-3,0-3,1-4,2-5",
    "cube": "Q3",
    "wagner": "0-1,1-2,2-3,3-4,4-5,5-6,6-7,7-0,0-4,1-5,2-6,3-7",
    "petersen": "0-1,1-2,2-3,3-4,4-0,0-5,1-6,2-7,3-8,4-9,5-7,7-9,9-6,6-8,8-5",
    "icosahedron": "g6:KhFKFCrEk[n_",
    "heawood": "g6:MhEGHC@AI?_PC@_G_",
    "dodecahedron": "g6:ShCHGD@?K?_@?@?C_GGG@??cG?G?GK_?C",
}


def complete(size: int) -> Motif:
    _check_order("K", size, 1)
    check_size(size, size * (size - 1) // 2)
    return Motif(f"K{size}", size, tuple(combinations(range(size), 2)))


def cycle(size: int) -> Motif:
    _check_order("C", size, 3)
    return Motif(f"C{size}", size, tuple(sorted([*path(size).edges, (0, size - 1)])))


def path(size: int) -> Motif:
    """The path on `size` vertices."""
    _check_order("P", size, 1)
    return Motif(f"P{size}", size, tuple((v, v + 1) for v in range(size - 1)))


def wheel(spokes: int) -> Motif:
    rim = cycle(spokes).edges
    return Motif.from_edges(f"{spokes}-wheel", [*rim, *((v, spokes) for v in range(spokes))])


def hypercube(dimension: int) -> Motif:
    _check_order("Q", dimension, 1)
    size = 2**dimension
    check_size(size)
    edges = ((v, v | 1 << k) for v in range(size) for k in range(dimension) if not v >> k & 1)
    return Motif(f"Q{dimension}", size, tuple(edges))


def multipartite(*sizes: int) -> Motif:
    name = "K" + ",".join(map(str, sizes))
    if min(sizes) < 1:
        raise InputError(f"{name} has an empty side; give each side at least 1 vertex")
    total = sum(sizes)
    check_size(total, (total**2 - sum(size**2 for size in sizes)) // 2)
    edges, start = [], 0
    for size in sizes:
        edges += [(u, v) for u in range(start, start + size) for v in range(start + size, total)]
        start += size
    return Motif(name, total, tuple(edges))


def connected_graphs(most: int) -> list[str]:
    """The graph6 codes of the connected graphs on 3 to `most` vertices, fewest edges first."""
    LISTED.check(whole_number("vertices", most, least=3))
    codes = Path(__file__).with_name("connected.g6").read_text("ascii").split()
    return [code for code in codes if code[0] <= chr(63 + most)]


def _check_order(letter: str, size: int, least: int) -> None:
    if size < least:
        raise InputError(f"there is no graph {letter}{size}; the smallest is {letter}{least}")
    check_size(size)
