"""The columns of a table of motifs, and their cells as text and as mathematics."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ergmsym.graphs.motifs.notation import to_graph6
from ergmsym.render.document import cell_text
from ergmsym.sparse.limit_density import Factor, LimitDensity
from ergmsym.sparse.tables.motif_table import Analysis
from ergmsym.sparse.tables.notation import LATEX, SYMPY, density_text
from ergmsym.sparse.tables.rows import Row
from ergmsym.support.result import to_data

RECORD_KEYS = (
    *("motif", "vertices", "edges", "max_degree", "regular", "independence_polynomial", "T"),
    *("growth_exponent", "graph6", "condition"),
)
# graph6 takes space in proportion to the square of the size.
_MOST_CODED = 62

_SHORT = 24


@dataclass(frozen=True)
class Column:
    """A column that `wraps` is set flush left, and any other centred on one line."""

    key: str
    heading: str
    math: str | None = None
    wraps: bool = False

    def value(self, row: Row) -> Any:
        value = getattr(row, self.key)
        if self.key == "independence_polynomial" and isinstance(value, tuple):
            return LimitDensity((Factor(value, None),))
        return value


_ALWAYS = (
    Column("vertices", "v", "v"),
    Column("edges", "e", "e"),
    Column("max_degree", "Δ", r"\Delta"),
    Column("regular", "regular"),
    Column("independence_polynomial", "P_F*(b)", "P_{F^*}(b)", wraps=True),
    Column("density", "T_F(a,b)", "T_F(a,b)", wraps=True),
    Column("growth_exponent", "Δ/e", r"\Delta/e"),
)
_ON_REQUEST = (
    Column("phi", "φ(s)", r"\varphi(s)", wraps=True),
    Column("threshold", "threshold", wraps=True),
    Column("psi", "ψ", r"\psi", wraps=True),
    Column("critical", "critical value", wraps=True),
    Column("phase", "phase", wraps=True),
    Column("note", "note", wraps=True),
)


def columns_after_name(requested: Sequence[str]) -> list[Column]:
    return [*_ALWAYS, *(column for column in _ON_REQUEST if column.key in requested)]


def legend(analysis: Analysis) -> list[tuple[str, str]]:
    """What the table's symbols stand for, each as text and in LaTeX."""
    if not analysis.keys:
        return []
    import sympy

    from ergmsym.engine.expressions.symbolic import to_sympy

    entries = [
        (f"{name} = {value!r}", f"{as_math(sympy.Symbol(name))} = {as_math(to_sympy(value))}")
        for name, value in analysis.settings.items()
    ]
    if analysis.tail and analysis.excess is None:
        entries.append(("P_F*(theta) = 1 + s", r"P_{F^*}(\theta) = 1 + s"))
    return entries


def name_text(row: Row) -> str:
    """The row's name on one line, with the sizes for which a family's row holds."""
    name = row.motif
    if not name.isprintable():
        name = "".join(character if character.isprintable() else " " for character in name)
    return name if row.condition is None else f"{name} ({as_text(row.condition)})"


def record(row: Row, requested: Sequence[str] = ()) -> dict[str, Any]:
    density, graph = row.density, row.graph
    values = (
        *(row.motif, row.vertices, row.edges, row.max_degree, row.regular),
        row.independence_polynomial,
        density_text(density, SYMPY) if isinstance(density, LimitDensity) else density,
        row.growth_exponent,
        to_graph6(graph) if graph and graph.vertices <= _MOST_CODED else None,
        row.condition,
        *(getattr(row, key) for key in requested),
    )
    plain = (value if isinstance(value, int | str) else to_data(value) for value in values)
    return dict(zip((*RECORD_KEYS, *requested), plain, strict=True))


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(map(as_text, value)) or "none"
    if (exact := _short_form(value)) is not None:
        return cell_text(exact) if exact.is_Rational else cell_text((exact, " ≈ ", value))
    return cell_text(value)


def _short_form(value: Any) -> Any:
    """The exact form of a Number, if it fits in a cell."""
    exact = getattr(value, "exact", None)
    return exact if exact is not None and len(str(exact)) <= _SHORT else None


def as_math(value: Any) -> str | None:
    """The value in LaTeX's mathematics, or None if it is words."""
    if value is None or isinstance(value, bool | str):
        return None
    if isinstance(value, int | Fraction):
        return str(value)
    if isinstance(value, LimitDensity):
        return density_text(value, LATEX)
    if isinstance(value, tuple):
        return r",\allowbreak\ ".join(filter(None, map(as_math, value))) or None
    if hasattr(value, "latex"):
        digits = str(replace(value, derive=None).latex())
        if (exact := _short_form(value)) is None:
            return digits
        return as_math(exact) if exact.is_Rational else rf"{as_math(exact)} \approx {digits}"
    import sympy

    if isinstance(value, sympy.Min):
        # sympy's \left and \right would keep the line from breaking.
        return r"\min\{{{}\}}".format(r",\allowbreak ".join(map(str, map(as_math, value.args))))
    return str(sympy.latex(value, fold_frac_powers=True))
