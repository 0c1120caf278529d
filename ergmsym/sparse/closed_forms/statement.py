"""Pieces in the order and shape that a paper gives them, for text and for LaTeX alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy

from ergmsym.sparse.closed_forms.pieces import BasePiece
from ergmsym.support.latex import typeset

# Formulas, and the signs and words between them.
Phrase = tuple[sympy.Expr | str, ...]

_SIGNS = {"<": " < ", "<=": " ≤ ", ">": " > ", ">=": " ≥ ", "==": " = "}
_IN_LATEX = {" ≤ ": r" \le ", " ≥ ": r" \ge ", " or ": r" \text{ or } ", " and ": r" \text{ and } "}


class Statement(NamedTuple):
    """A piece whose unknowns are plain a and b; `contested` if it must also be the best."""

    conditions: list[Phrase]
    contested: bool
    value: Phrase
    sizes: dict[str, Phrase]
    equations: list[Phrase]

    @classmethod
    def of(cls, piece: BasePiece, domain: Any = sympy.true) -> "Statement":
        sizes = {"a": piece.a, "b": piece.b}
        plain = {
            size: sympy.Symbol(name)
            for name, size in sizes.items()
            if piece.equations and size.is_Symbol and size not in domain.free_symbols
        }
        given = {*sympy.And.make_args(domain), sympy.true}
        return cls(
            clauses(sympy.And(*set(sympy.And.make_args(piece.occurs)) - given)),
            piece.when != piece.occurs,
            _terms(piece.value.xreplace(plain)),
            {
                name: _terms(size.xreplace(plain))
                for name, size in sizes.items()
                if size not in plain
            },
            [_phrase(equation, plain) for equation in piece.equations],
        )


def clauses(condition: Any) -> list[Phrase]:
    """The parts of a conjunction, with a symbol's two bounds joined as in 0 < gamma < 2."""
    parts = [part for part in sympy.And.make_args(condition) if part is not sympy.true]
    parts.sort(key=lambda part: (not part.is_Relational, len(part.free_symbols), str(part)))
    phrases = []
    while parts:
        part = parts.pop(0)
        other = next((other for other in parts if _are_ends(part, other)), None)
        if other is None:
            phrases.append(_phrase(part))
            continue
        parts.remove(other)
        high, low = sorted((part, other), key=lambda end: end.rel_op)
        phrases.append((*_terms(low.rhs), _SIGNS[low.reversed.rel_op], *_phrase(high)))
    return phrases


def cases_latex(name: str, best: str, pieces: Sequence[BasePiece], domain: Any = sympy.true) -> str:
    """`name` as a `cases` environment; `best` is the operator that picks among candidates."""
    statements = [Statement.of(piece, domain) for piece in pieces]
    lines = []
    for piece, statement in zip(pieces, statements, strict=True):
        value = _latex([statement.value])
        if statement.equations:
            value = rf"{best}\left\{{{value} : {_latex(statement.equations)}\right\}}"
        if len(pieces) == 1:
            return f"{name} = {value}"
        condition = rf"\text{{if }} {_latex(statement.conditions)}\ " * bool(statement.conditions)
        lines.append(rf"  \displaystyle {value} & {condition}\text{{({piece.phase})}}")
    operator = best * any(statement.contested for statement in statements)
    rows = " \\\\[2ex]\n".join(lines)
    return f"{name} = {operator}\\begin{{cases}}\n{rows}\n\\end{{cases}}"


def _latex(phrases: Sequence[Phrase]) -> str:
    def written(part: sympy.Expr | str) -> str:
        if isinstance(part, str):
            return _IN_LATEX.get(part, part)
        return typeset(sympy.latex(part, fold_frac_powers=True))

    return r",\ ".join("".join(map(written, phrase)) for phrase in phrases)


def _are_ends(first: Any, second: Any) -> bool:
    bounds = first.is_Relational and second.is_Relational and first.lhs == second.lhs
    return bool(bounds and first.rel_op[0] != second.rel_op[0])


def _phrase(condition: Any, names: dict[Any, Any] | None = None) -> Phrase:
    if condition.is_Relational:
        left, right = (_terms(side.xreplace(names or {})) for side in condition.args)
        return *left, _SIGNS[condition.rel_op], *right
    word = " and " if isinstance(condition, sympy.And) else " or "
    nested = (_phrase(p) if p.is_Relational else ("(", *_phrase(p), ")") for p in condition.args)
    return tuple(part for phrase in nested for part in (word, *phrase))[1:]


def _terms(formula: sympy.Expr) -> Phrase:
    """What is gained comes before what it costs."""
    if formula.is_Float:
        return (sympy.sstr(formula, full_prec=False),)
    terms = formula.as_ordered_terms() if formula.is_Add else [formula]
    costs = [term for term in terms if term.as_coeff_Mul()[0] < 0]
    gains = [term for term in terms if term not in costs]
    if not gains or not costs:
        return (formula,)
    return sympy.Add(*gains), *(part for cost in costs for part in (" - ", -cost))
