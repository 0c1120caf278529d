"""The ways to write a motif: K4, K_{2,3}, 2-star, petersen, K3+P3, 0-1,1-2,2-0 and g6:Bw."""

import re
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

from ergmsym.graphs.motifs import catalogue
from ergmsym.graphs.motifs.graph6 import PREFIX, from_graph6
from ergmsym.graphs.motifs.motif import Motif, check_size, disjoint_union
from ergmsym.support.errors import InputError

_TYPOGRAPHY = str.maketrans("₀₁₂₃₄₅₆₇₈₉–−", "0123456789--", "_{} \t")
_NUMBER = "[0-9]{1,18}"
_FAMILIES: dict[str, Callable[[int], Motif]] = {
    "k": catalogue.complete,
    "c": catalogue.cycle,
    "p": catalogue.path,
    "q": catalogue.hypercube,
    "clique": catalogue.complete,
    "cycle": catalogue.cycle,
    "wheel": catalogue.wheel,
    "star": lambda leaves: catalogue.multipartite(1, leaves),
}
_SIZED = re.compile(rf"([kcpq])({_NUMBER})")
_COUNTED = re.compile(rf"({_NUMBER})-?(star|cycle|clique|wheel)")
_SIDES = re.compile(rf"k({_NUMBER}(?:,{_NUMBER})+)")
_COPIES = re.compile(r"([1-9][0-9]{0,17})\*?([kcpq][0-9,]+)")
# Letters are labels only among several edges, or a slip such as 2-stra would be an edge.
_EDGE_LIST = re.compile(r"[0-9]+-[0-9]+,?|\w+-\w+(?:,\w+-\w+)+,?")


@lru_cache(maxsize=256)
def spelled(text: str) -> Motif | None:
    """The motif that `text` spells, or None if it is no spelling of one."""
    parts = []
    vertices = edges = 0
    for term in text.split("+"):
        if (part := _term(term.strip())) is None:
            return None
        parts.append(part)
        vertices, edges = vertices + part.vertices, edges + len(part.edges)
        check_size(vertices, edges)
    return disjoint_union("+".join(part.name for part in parts), parts)


def plain(text: str) -> str:
    """A name without its case and decoration: K_{2,3} is k2,3."""
    return text.translate(_TYPOGRAPHY).lower()


def unknown_motif(text: str) -> InputError:
    name = plain(text)
    remedy = "use a name (K4, C5, P3, K2,3, petersen), edges (0-1,1-2,2-0), g6:CODE or a graph file"
    if re.fullmatch(r"s[0-9]+|star.?[0-9]*|[0-9]+-?path|path.?[0-9]*", name):
        remedy = "authors count these differently, so write K1,3 for 3 leaves or P4 for 4 vertices"
    elif re.fullmatch(r"([kcp][0-9]+,)+[kcp][0-9]+", name):
        remedy = "separate motifs with spaces, or join them with + for a disjoint union"
    elif re.fullmatch(r"w[0-9]+|wheel.?[0-9]*", name):
        remedy = "authors count wheels differently, so write 5-wheel for 5 spokes"
    elif re.fullmatch(r"[kcp][a-zℓ]|k\w,\w|.*[0-9]\.\..*", name):
        remedy = "give one graph, such as K4; a range or a symbolic size suits `table` only"
    elif near := get_close_matches(name, catalogue.NAMED, 1, 0.7):
        remedy = f"did you mean {near[0]}?"
    return InputError(f"unknown motif {text[:80]!r}, and no such file; {remedy}")


def _term(text: str) -> Motif | None:
    if text[: len(PREFIX)].lower() == PREFIX:
        return from_graph6(text[len(PREFIX) :])
    name = plain(text)
    if match := _SIZED.fullmatch(name):
        return _FAMILIES[match[1]](int(match[2]))
    if match := _SIDES.fullmatch(name):
        return catalogue.multipartite(*map(int, match[1].split(",")))
    if match := _COUNTED.fullmatch(name):
        return _FAMILIES[match[2]](int(match[1]))
    if name in catalogue.NAMED and (defined := _term(catalogue.NAMED[name])):
        return replace(defined, name=name)
    if (match := _COPIES.fullmatch(name)) and (one := _term(match[2])):
        return disjoint_union(match[1] + one.name, (one for _ in range(int(match[1]))))
    return _edge_list(re.sub(r"\s*([-,])\s*", r"\1", text.replace("–", "-")))


def _edge_list(text: str) -> Motif | None:
    if not _EDGE_LIST.fullmatch(text):
        return None
    name = text.rstrip(",")
    labels = [re.sub(r"^0+(?=[0-9]+$)", "", label) for label in re.split("[-,]", name)]
    in_order = sorted(set(labels), key=lambda label: (len(label), label))
    return Motif.from_edges(name, zip(labels[::2], labels[1::2], strict=True), in_order)
