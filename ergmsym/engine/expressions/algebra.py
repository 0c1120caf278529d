"""Exact expressions: their nodes, the constructors that keep a normal form, and their text.

Nodes are immutable and interned, so equal expressions are one object and `is` compares them.
Build them with the operators, `linear`, `monomial` and `call`. These collect like terms and like
factors and fold rational constants, so that x − 1 at x = 1 + 3b is exactly 3b. A rewrite may
enlarge the set where an expression is defined, and never changes its value on the original set.
"""

from __future__ import annotations

import math
import threading
import zlib
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any, ClassVar, Self, TypeAlias
from weakref import WeakValueDictionary

from ergmsym.engine.expressions.rationals import check_digits, exact_root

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
    __match_args__: ClassVar[tuple[str, ...]]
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
        return linear([(self, 1), (as_expr(other), 1)])

    def __sub__(self, other: Operand) -> Expr:
        return linear([(self, 1), (as_expr(other), -1)])

    def __rsub__(self, other: Operand) -> Expr:
        return as_expr(other) - self

    def __neg__(self) -> Expr:
        return linear([(self, -1)])

    def __mul__(self, other: Operand) -> Expr:
        return monomial([(self, 1), (as_expr(other), 1)])

    def __truediv__(self, other: Operand) -> Expr:
        return monomial([(self, 1), (as_expr(other), -1)])

    def __rtruediv__(self, other: Operand) -> Expr:
        return as_expr(other) / self

    def __pow__(self, other: Operand) -> Expr:
        return call("pow", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, part) for part in self.__match_args__)

    def __repr__(self) -> str:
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


ZERO, ONE, PI = Constant(0), Constant(1), Call("pi", ())


class UndefinedError(ArithmeticError):
    """A division by zero, or a root or logarithm of a constant that has none."""


def as_expr(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else Constant(value)


def linear(terms: Iterable[tuple[Expr, Rational]], offset: Rational = 0) -> Expr:
    """`offset` plus the sum of the terms, each times its coefficient."""
    weights: dict[Expr, Rational] = {}
    for term, weight in terms:
        if isinstance(term, Constant):
            offset = _plus(offset, weight, term.value)
            continue
        parts: Weighted = ((term, weight),)
        if isinstance(term, Sum):
            offset = _plus(offset, weight, term.offset)
            parts = term.terms if weight == 1 else tuple((t, weight * w) for t, w in term.terms)
        for part, share in parts:
            weights[part] = weights[part] + share if part in weights else share
    collected = _sorted(weights)
    if not collected:
        return Constant(offset)
    if not offset and len(collected) == 1 and collected[0][1] == 1:
        return collected[0][0]
    return Sum(_plain(offset), collected)


def monomial(factors: Iterable[tuple[Expr, Rational]]) -> Expr:
    """The product of the bases, each to its exponent."""
    coefficient: Rational = 1
    exponents: dict[Expr, Rational] = {}
    pending = list(factors)
    while pending:
        base, exponent = pending.pop()
        if base in exponents:
            exponent += exponents.pop(base)
        whole = exponent.denominator == 1
        if not exponent:
            continue
        if isinstance(base, Constant):
            folded, rest = _fold_power(base.value, exponent)
            coefficient *= folded
            if rest:
                exponents[base] = rest
        elif isinstance(base, Product) and (whole or _has_nonnegative_bases(base)):
            pending += [(inner, power * exponent) for inner, power in base.factors]
        elif isinstance(base, Sum) and is_multiple(base) and (whole or base.terms[0][1] > 0):
            pending += [(base.terms[0][0], exponent), (Constant(base.terms[0][1]), exponent)]
        else:
            exponents[base] = exponent
    collected = _sorted(exponents)
    if not collected or not coefficient:
        return Constant(coefficient)
    product = (
        collected[0][0] if len(collected) == 1 and collected[0][1] == 1 else Product(collected)
    )
    return product if coefficient == 1 else linear([(product, coefficient)])


def call(name: str, *operands: Operand) -> Expr:
    """One of the functions of `Call`, applied."""
    arguments = tuple(map(as_expr, operands))
    match name, arguments:
        case "pow", (base, Constant(exponent)):
            return monomial([(base, exponent)])
        case ("pow", (Constant(1), _)) | ("exp", (Constant(0),)):
            return ONE
        case ("log", (Constant(1),)) | ("tanh", (Constant(0),)):
            return ZERO
        case "log", (Constant(value),) if value <= 0:
            raise UndefinedError(f"log({value}) is undefined")
        case ("log", (Call("exp", (inner,)),)) | ("exp", (Call("log", (inner,)),)):
            return inner
        case "min" | "max", (first, second) if second.symbols and not first.symbols:
            return call(name, second, first)
        case "min" | "max", (first, second):
            for larger, smaller in ((first, second), (second, first)):
                if (larger - smaller).nonnegative:
                    return larger if name == "max" else smaller
        case "select", (Constant(switch), above, below):
            return above if switch > 0 else below
        case "select", (_, above, below) if above is below:
            return above
    return Call(name, arguments)


def _fold_power(base: Rational, exponent: Rational) -> tuple[Rational, Rational]:
    """base^exponent as a rational times base to an exponent in [0, 1)."""
    if exponent == 1 or base == 1:
        return base, 0
    if base == 0:
        if exponent < 0:
            raise UndefinedError("division by zero")
        return 0, 0
    if exponent.denominator > 1:
        if base < 0:
            raise UndefinedError(f"({base})^({exponent}) is not real")
        if root := exact_root(base, exponent.denominator):
            return _fold_power(root, exponent.numerator)
    whole = math.floor(exponent)
    check_digits(base, whole)
    return _plain(Fraction(base) ** whole), exponent - whole


def _has_nonnegative_bases(product: Product) -> bool:
    return all(base.nonnegative or power.denominator > 1 for base, power in product.factors)


def is_multiple(node: Expr) -> bool:
    """Whether the node is a rational multiple of one term."""
    return isinstance(node, Sum) and not node.offset and len(node.terms) == 1


def _plus(total: Rational, weight: Rational, value: Rational) -> Rational:
    """total + weight·value. Fractions are slow, and most of these steps are trivial."""
    share = value if weight == 1 or not value else -value if weight == -1 else weight * value
    return total + share if total and share else total or share


def _plain(number: Rational) -> Rational:
    return number.numerator if number.denominator == 1 else number


def _sorted(weights: dict[Expr, Rational]) -> Weighted:
    pairs = [(node, _plain(weight)) for node, weight in weights.items() if weight]
    if len(pairs) > 1:
        pairs.sort(key=lambda pair: pair[0].rank)
    return tuple(pairs)


# Each part is written once to be sorted and once to be shown, at every level of nesting.
@lru_cache(maxsize=1024)
def to_text(expression: Expr) -> str:
    """The expression in the syntax that formulas are typed in."""
    match expression:
        case Constant(value):
            return str(value)
        case Symbol(name) | Call(name, ()):
            return name
        case Sum(offset, terms):
            ordered = sorted(terms, key=lambda term: (term[1] < 0, _reading_order(term[0])))
            parts = [(weight < 0, _scaled(term, max(weight, -weight))) for term, weight in ordered]
            if offset:
                leads = offset > 0 and parts[0][0]
                parts.insert(0 if leads else len(parts), (offset < 0, str(abs(offset))))
            text = "".join(f" {'-' if minus else '+'} {part}" for minus, part in parts)
            return "-" * parts[0][0] + text[3:]
        case Call("max", (argument, Constant(0))):
            return f"pos({to_text(argument)})"
        case Call("pow", (base, exponent)):
            return f"{_atom(base)}^{_atom(exponent)}"
        case Call(name, arguments):
            return f"{name}({', '.join(map(to_text, arguments))})"
    return _scaled(expression, 1)


def _reading_order(expression: Expr) -> tuple[str, str]:
    """Parameters before variables, and variables in their own order."""
    variables = [symbol.name for symbol in expression.symbols if symbol.nonnegative]
    return max(variables, default=""), to_text(expression)


def _scaled(term: Expr, weight: Rational) -> str:
    factors = term.factors if isinstance(term, Product) else ((term, 1),)
    ordered = sorted(factors, key=lambda factor: _reading_order(factor[0]))
    above = [_power(base, exponent) for base, exponent in ordered if exponent > 0]
    below = [_power(base, -exponent) for base, exponent in ordered if exponent < 0]
    if weight.numerator != 1 or not above:
        above.insert(0, str(weight.numerator))
    if weight.denominator != 1:
        below.insert(0, str(weight.denominator))
    divisor = "".join(f"/{part}" for part in below) if len(below) < 2 else f"/({'*'.join(below)})"
    return "*".join(above) + divisor


def _power(base: Expr, exponent: Rational) -> str:
    if exponent == 1:
        return to_text(base) if isinstance(base, Call) else _atom(base)
    return f"{_atom(base)}^{_atom(Constant(exponent))}"


def _atom(expression: Expr) -> str:
    match expression:
        case Constant(int(value)) if value >= 0:
            return str(value)
        case Constant() | Sum() | Product() | Call("pow"):
            return f"({to_text(expression)})"
    return to_text(expression)
