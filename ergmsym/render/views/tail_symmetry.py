"""The Lubetzky–Zhao criterion for one regular motif."""

from collections.abc import Iterator

from ergmsym.dense.lubetzky_zhao.tails import TailSymmetry
from ergmsym.render.document import Block, Cell, Facts


def describe(result: TailSymmetry) -> Iterator[Block]:
    motif = result.motif
    shape = f"{motif.vertices} vertices, {len(motif.edges)} edges, {motif.max_degree}-regular"
    yield Facts([("x", f"{motif.name} ({shape})"), ("n", "∞"), ("p", result.p)], "Upper tail")
    yield criterion_facts(result)


def criterion_facts(result: TailSymmetry) -> Facts:
    somewhere = result.density is None and result.contact_points
    rows: list[tuple[str, Cell]] = [
        ("symmetry", (result.symmetry, " for some excesses" * bool(somewhere)))
    ]
    if result.density is not None:
        rows.append(("density u", result.density))
    if result.contact_points:
        (low, high), (least, most) = result.contact_points, result.contact_excesses
        rows.append(("contact points", (low, " and ", high)))
        rows.append(("broken for", (least, " < excess < ", most)))
    rows.append(("never broken for", ("p ≥ ", result.critical_p)))
    return Facts(rows, "Lubetzky–Zhao criterion (proved)")
