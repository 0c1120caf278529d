"""The nodes of an exact expression.

Nodes are immutable and interned, so equal expressions are one object and `is` compares them.
Build them with the operators and the functions of `algebra`, which keep a normal form.
"""

from __future__ import annotations

import threading
import zlib
from collections.abc import Hashable
from fractions import Fraction
from typing import Any, Self, TypeAlias
from weakref import WeakValueDictionary

Rational: TypeAlias = int | Fraction
Operand: TypeAlias = "Expr | Rational"
Weighted: TypeAlias = tuple[tuple["Expr", Rational], ...]

_interned: WeakValueDictionary[tuple[type, tuple[Any, ...]], Any] = WeakValueDictionary()
_interning = threading.Lock()


class Expr:
    """An expression over the reals.

    `symbols` holds the symbols in it, `kinked` says whether it has a min or a max, and
    `nonnegative` whether its form alone shows that it is ≥ 0 wherever it is defined.
    `rank` orders terms the same way in every process, so that results are reproducible.
    """

    __slots__ = ("__weakref__", "children", "kinked", "nonnegative", "rank", "symbols")
    children: tuple[Expr, ...]
    kinked: bool
    nonnegative: bool
    rank: int
    symbols: frozenset[Symbol]

    def __new__(cls, *parts: Any) -> Self:
        key = (cls, parts)
        node: Self = _interned.get(key)  # type: ignore[assignment]
        if node is None:
            node = super().__new__(cls)
            node._fill(*parts)
            with _interning:
                node = _interned.setdefault(key, node)
        return node

    def _fill(self, *parts: Any) -> None:
        raise NotImplementedError

    def _adopt(self, children: tuple[Expr, ...], *identity: Hashable) -> None:
        self.children = children
        symbols: frozenset[Symbol] = frozenset()
        kinked = False
        for child in children:
            symbols |= child.symbols
            kinked |= child.kinked
        self.symbols, self.kinked = symbols, kinked
        self.rank = hash((*identity, *[child.rank for child in children]))

    def __add__(self, other: Operand) -> Expr:
        return algebra.linear([(self, 1), (algebra.as_expr(other), 1)])

    def __sub__(self, other: Operand) -> Expr:
        return algebra.linear([(self, 1), (algebra.as_expr(other), -1)])

    def __rsub__(self, other: Operand) -> Expr:
        return algebra.as_expr(other) - self

    def __neg__(self) -> Expr:
        return algebra.linear([(self, -1)])

    def __mul__(self, other: Operand) -> Expr:
        return algebra.monomial([(self, 1), (algebra.as_expr(other), 1)])

    def __truediv__(self, other: Operand) -> Expr:
        return algebra.monomial([(self, 1), (algebra.as_expr(other), -1)])

    def __rtruediv__(self, other: Operand) -> Expr:
        return algebra.as_expr(other) / self

    def __pow__(self, other: Operand) -> Expr:
        return algebra.call("pow", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        from ergmsym.engine.expressions.printing import to_text

        return to_text(self)


def _signature(number: Rational) -> str:
    # Python gives -1 and -2 one hash.
    return f"{number.numerator:x}/{number.denominator:x}"


def _checksum(*texts: str) -> int:
    return zlib.crc32(" ".join(texts).encode())


class Constant(Expr):
    __slots__ = __match_args__ = ("value",)
    value: Rational

    def _fill(self, *parts: Any) -> None:
        (value,) = parts
        self.value = value.numerator if value.denominator == 1 else value
        self.nonnegative = value.numerator >= 0
        self._adopt((), 0, _checksum(_signature(value)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Constant, (self.value,)


class Symbol(Expr):
    """`Symbol(name, nonnegative)`: a variable or a parameter."""

    __slots__ = __match_args__ = ("name",)
    name: str

    def _fill(self, *parts: Any) -> None:
        self.name, self.nonnegative = parts
        self._adopt((), 1, _checksum(self.name), self.nonnegative)
        self.symbols = frozenset([self])

    def __reduce__(self) -> tuple[Any, ...]:
        return Symbol, (self.name, self.nonnegative)


class Sum(Expr):
    """`offset` plus each term times its rational coefficient."""

    __slots__ = __match_args__ = ("offset", "terms")
    offset: Rational
    terms: Weighted

    def _fill(self, *parts: Any) -> None:
        self.offset, self.terms = parts
        terms, weights = zip(*self.terms, strict=True)
        self.nonnegative = self.offset.numerator >= 0 and all(
            term.nonnegative and weight.numerator > 0 for term, weight in self.terms
        )
        self._adopt(terms, 2, _checksum(*map(_signature, (self.offset, *weights))))

    def __reduce__(self) -> tuple[Any, ...]:
        return Sum, (self.offset, self.terms)


class Product(Expr):
    """Each base to its rational exponent. A fractional power needs a base ≥ 0."""

    __slots__ = __match_args__ = ("factors",)
    factors: Weighted

    def _fill(self, *parts: Any) -> None:
        (self.factors,) = parts
        bases, exponents = zip(*self.factors, strict=True)
        self.nonnegative = all(
            base.nonnegative or exponent.denominator > 1 or exponent.numerator % 2 == 0
            for base, exponent in self.factors
        )
        self._adopt(bases, 3, _checksum(*map(_signature, exponents)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Product, (self.factors,)


class Call(Expr):
    """`Call(name, children)`: pi, log, exp, tanh, min or max of two, pow, or select.

    `pow` has an exponent that is not a rational constant. `select(g, u, v)` is u where g > 0
    and v elsewhere; it arises only as the derivative of a min or a max.
    """

    __slots__ = ("name",)
    __match_args__ = ("name", "children")
    name: str

    def _fill(self, *parts: Any) -> None:
        self.name, children = parts
        self._adopt(children, 4, _checksum(self.name))
        self.kinked |= self.name in ("min", "max", "select")
        signs = [child.nonnegative for child in children]
        match self.name:
            case "max":
                self.nonnegative = any(signs) or children[0] is -children[1]
            case "tanh":
                self.nonnegative = signs[0]
            case "min" | "select":
                self.nonnegative = all(signs[-2:])
            case "log":
                (argument,) = children
                self.nonnegative = isinstance(argument, Sum) and signs[0] and argument.offset >= 1
            case _:
                self.nonnegative = self.name != "pow" or signs[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Call, (self.name, self.children)


# The operators need the constructors, which need the classes.
from ergmsym.engine.expressions import algebra  # noqa: E402
