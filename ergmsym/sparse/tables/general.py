"""The general formulas of the families K_r, C_l, P_l and K_{s,t}, whose size is a symbol."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ergmsym.graphs.motifs.motif import check_size
from ergmsym.graphs.motifs.notation import plain
from ergmsym.sparse.tables.rows import Row
from ergmsym.support.errors import InputError

if TYPE_CHECKING:
    import sympy

_SIDE = "[a-zℓ]|[1-9][0-9]{0,17}"
_FAMILY = re.compile(rf"([kcp])([a-zℓ])|(k)(?=.*[a-zℓ])({_SIDE}),({_SIDE})")


def general_rows(text: str) -> list[Row] | None:
    """The rows of the family that `text` names, one for each case; None if it names none."""
    if not (match := _FAMILY.fullmatch(plain(text))):
        return None
    import sympy

    kind, *words = filter(None, match.groups())
    if {"a", "b"} & set(words):
        raise InputError(f"{text}: a and b are the sizes of clique and hub; use other letters")
    check_size(sum(int(word) for word in words if word.isdigit()))
    sizes = [sympy.Integer(word) if word.isdigit() else sympy.Symbol(word) for word in words]
    name = f"{kind.upper()}_{words[0]}" if len(words) == 1 else "K_{{{},{}}}".format(*words)
    if len(sizes) == 2:
        return _bipartite(name, *sorted(sizes, key=lambda size: not size.is_Integer))
    (size,) = sizes
    b = sympy.Symbol("b")
    if kind == "k":
        return [_row(name, size, size * (size - 1) / 2, size - 1, 1 + size * b, size >= 3)]
    # Paths and cycles obey P_l = P_{l−1} + b·P_{l−2}, whose characteristic roots these are.
    root = sympy.sqrt(1 + 4 * b)
    larger, smaller = (1 + root) ** size / 2**size, (1 - root) ** size / 2**size
    if kind == "c":
        return [_row(name, size, size, 2, larger + smaller, size >= 3)]
    return [_row(name, size, size - 1, 2, larger / root - smaller / root, size >= 3)]


def general_tail(row: Row) -> dict[str, sympy.Expr]:
    """The family's `phi` and `threshold`, as far as they have formulas in its size."""
    import sympy

    s, b = sympy.symbols("s b")
    if sympy.sympify(row.vertices).has(s) and row.regular:
        return {}
    slope = sympy.diff(row.independence_polynomial, b)
    hub = sympy.Symbol("theta") if slope.has(b) else s / slope
    if not row.regular:
        return {"phi": hub}
    cells = {"phi": sympy.Min(hub, s ** (2 / row.vertices) / 2, evaluate=False)}
    if not slope.has(b):
        cells["threshold"] = (slope / 2) ** (row.vertices / (row.vertices - 2))
    return cells


def _bipartite(name: str, small: sympy.Expr, large: sympy.Expr) -> list[Row]:
    """An independent set lies within one side, and only the smaller side has the top degree."""
    import sympy

    side = (1 + sympy.Symbol("b")) ** small
    rows = []
    if small != large:
        rows.append(_row(name, small + large, small * large, large, side, large > small))
    if small.is_Symbol:
        name = f"K_{{{small},{small}}}"
        rows.append(_row(name, 2 * small, small**2, small, 2 * side - 1, small >= 2))
    return rows


def _row(name: str, vertices: Any, edges: Any, degree: Any, hub: Any, condition: Any) -> Row:
    import sympy

    regular = sympy.expand(vertices * degree - 2 * edges) == 0
    density = hub + sympy.Symbol("a") ** (vertices / 2) if regular else hub
    return Row(
        name, vertices, edges, degree, regular, hub, density, degree / edges, condition=condition
    )
