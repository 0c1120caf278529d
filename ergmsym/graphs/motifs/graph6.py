"""McKay's graph6 code for one motif. A table decodes hundreds of thousands, so this is lean."""

import re
from functools import lru_cache
from itertools import compress

from ergmsym.graphs.motifs.motif import Edge, Motif, check_size
from ergmsym.support.errors import InputError

PREFIX = "g6:"
_CODE = re.compile(r"(?:>>graph6<<)?(?P<code>(?P<size>[?-}]|~[?-~]{3})(?P<pairs>[?-~]*))")
_BITS = {63 + value: "".join(chr(int(bit)) for bit in f"{value:06b}") for value in range(64)}


def from_graph6(text: str) -> Motif:
    if match := _CODE.fullmatch(text):
        vertices = 0
        for character in match["size"].removeprefix("~"[: len(match["size"]) - 1]):
            vertices = 64 * vertices + ord(character) - 63
        count = vertices * (vertices - 1) // 2
        bits = match["pairs"].translate(_BITS).encode()
        if 0 <= len(bits) - count < 6 and not any(bits[count:]):
            check_size(vertices, bits.count(1))
            edges = sorted(compress(_pairs(vertices), bits))
            return Motif(PREFIX + match["code"], vertices, tuple(edges))
    sparse6 = text.startswith((":", ">>sparse6<<"))
    remedy = "convert sparse6 with nauty's copyg -g" if sparse6 else "a triangle, for one, is Bw"
    raise InputError(f"{text[:40]!r} is not a graph6 code; {remedy}")


def to_graph6(motif: Motif) -> str:
    size = f"{motif.vertices:06b}" if motif.vertices < 63 else f"111111{motif.vertices:018b}"
    columns = (f"{row:0{v}b}"[::-1][:v] for v, row in enumerate(motif.neighbours))
    bits = size + "".join(columns)
    bits += "0" * (-len(bits) % 6)
    return "".join(chr(63 + int(bits[at : at + 6], 2)) for at in range(0, len(bits), 6))


@lru_cache(maxsize=1)
def _pairs(vertices: int) -> list[Edge]:
    return [(u, v) for v in range(vertices) for u in range(v)]
