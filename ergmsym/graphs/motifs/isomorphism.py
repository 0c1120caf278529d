"""Whether two motifs are one graph, up to the numbering of their vertices."""

from collections import Counter
from collections.abc import Hashable, Sequence

from ergmsym.graphs.motifs.bitsets import members
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.support.limits import Limit

WORK = Limit("steps to compare two motifs", 20_000_000, "use smaller motifs")


def signature(motif: Motif) -> tuple[int, ...]:
    """The sorted degrees: cheap, and the same for isomorphic motifs."""
    return tuple(sorted(motif.degrees))


def isomorphic(first: Motif, second: Motif) -> bool:
    if signature(first) != signature(second):
        return False
    if first.edges == second.edges:
        return True
    unmatched = second.components()
    for part in first.components():
        twin = next((other for other in unmatched if _connected_twins(part, other)), None)
        if twin is None:
            return False
        unmatched.remove(twin)
    return True


def _connected_twins(first: Motif, second: Motif) -> bool:
    """Colour both graphs alike; where a colour is shared, try each way to pair one vertex."""
    if signature(first) != signature(second):
        return False
    if first.max_degree <= 2:
        return True  # Two paths or two cycles, of one length.
    size = first.vertices
    adjacent = [members(row) for row in first.neighbours]
    adjacent += [members(row << size) for row in second.neighbours]
    pending: list[tuple[Sequence[int], tuple[int, ...]]] = [(first.degrees + second.degrees, ())]
    work = 0
    while pending:
        colours, paired = pending.pop()
        colours = [-1 if v in paired else colour for v, colour in enumerate(colours)]
        while (sizes := Counter(colours[:size])) == Counter(colours[size:]):
            work += 2 * size + 4 * len(first.edges)
            WORK.check(work)
            colours = _refined(adjacent, colours)
            if len(set(colours)) > len(sizes):
                continue
            if _pairing_in_order_fits(adjacent, colours):
                return True
            if shared := [(n, colour) for colour, n in Counter(colours[:size]).items() if n > 1]:
                cell = [v for v, colour in enumerate(colours) if colour == min(shared)[1]]
                pending += [(colours, (cell[0], twin)) for twin in cell if twin >= size]
            break
    return False


def _refined(adjacent: list[list[int]], colours: Sequence[int]) -> list[int]:
    """Split each colour by the colours of its vertices' neighbours."""
    palette: dict[Hashable, int] = {}
    return [
        palette.setdefault((own, *sorted([colours[v] for v in others])), len(palette))
        for own, others in zip(colours, adjacent, strict=True)
    ]


def _pairing_in_order_fits(adjacent: list[list[int]], colours: Sequence[int]) -> bool:
    size = len(colours) // 2
    halves = (sorted(range(at, at + size), key=colours.__getitem__) for at in (0, size))
    twin = dict(zip(*halves, strict=True))
    return all(sorted(twin[u] for u in adjacent[v]) == adjacent[twin[v]] for v in twin)
