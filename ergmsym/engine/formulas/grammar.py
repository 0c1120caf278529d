"""The grammar of h. Text is read token by token, and never executed.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = ("+" | "-") signed | atom [("^" | "**") signed]
atom    = number | name | name "(" sum {"," sum} ")" | "(" sum ")"
"""

import re
import unicodedata
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction
from typing import NoReturn

from ergmsym.engine.expressions.algebra import NUMBER_DIGITS, PI, linear, monomial
from ergmsym.engine.expressions.nodes import Constant, Expr
from ergmsym.engine.formulas.formula import ARITY, Builder, Formula
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit

LENGTH = Limit("characters in a formula", 2000, "shorten it")
NESTING = Limit("levels of nesting in a formula", 40, "flatten it")

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<power>[+-]?[0-9]+))?)"
    r"|(?P<name>[^\W\d_]\w*)|\*\*|\S"
)
# What pasting from a paper brings.
_TYPOGRAPHY = str.maketrans("−–·×⋅₀₁₂₃₄₅₆₇₈₉", "--***0123456789")
_SYNONYMS = {"ln": "log", "relu": "pos", "pow": "^", "abs": "max(y, -y)", "cbrt": "^(1/3)"}


def parse_formula(text: str) -> Formula:
    LENGTH.check(len(text))
    return _Parser(text).formula()


def canonical_name(name: str) -> str:
    """x_1 is x1, and a mathematical italic x, as pasted from a paper, is x."""
    if name.isidentifier() and (plain := unicodedata.normalize("NFKC", name)).isascii():
        name = plain
    return re.sub(r"^x_(?=[0-9]+$)", "x", name.translate(_TYPOGRAPHY))


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = " ".join(text.translate(_TYPOGRAPHY).split())
        self._tokens = list(_TOKEN.finditer(self._text))
        self._next = 0
        self._depth = 0
        self._builder = Builder()

    def formula(self) -> Formula:
        expression = self._sum()
        if self._peek():
            self._unexpected("an operator")
        return self._builder.finish(expression)

    def _sum(self) -> Expr:
        terms = [(self._product(), 1)]
        while sign := self._take("+", "-"):
            terms.append((self._product(), 1 if sign == "+" else -1))
        return linear(terms) if len(terms) > 1 else terms[0][0]

    def _product(self) -> Expr:
        factors = [self._signed()]
        while operator := self._take("*", "/"):
            factor = self._signed()
            factors.append(
                factor if operator == "*" else self._builder.apply("pow", factor, Constant(-1))
            )
        return monomial((factor, 1) for factor in factors) if len(factors) > 1 else factors[0]

    def _signed(self) -> Expr:
        self._depth += 1
        NESTING.check(self._depth)
        if sign := self._take("+", "-"):
            value = self._signed() if sign == "+" else -self._signed()
        else:
            value = self._atom()
            if self._take("^", "**"):
                value = self._builder.apply("pow", value, self._signed())
        self._depth -= 1
        return value

    def _atom(self) -> Expr:
        if self._take("("):
            return self._closed(self._sum())
        if not self._peek() or not self._tokens[self._next].lastgroup:
            self._unexpected("a number, a name or '('")
        token = self._tokens[self._next]
        if token["number"]:
            self._next += 1
            NUMBER_DIGITS.check(abs(int(token["power"] or 0)))
            return Constant(Fraction(Decimal(token["number"])))
        name = canonical_name(token["name"])
        if not name.isidentifier():
            self._fail(f"{name!r} is not a name; write a power with ^")
        if self._peek(1) == "(":
            return self._call(name)
        if name in ARITY:
            self._fail(f"{name} is a function; write {name}(…)")
        self._next += 1
        return PI if name in ("pi", "π") else self._builder.symbol(name)

    def _call(self, name: str) -> Expr:
        if name not in ARITY:
            lower = name.lower()
            near = _SYNONYMS.get(lower) or "".join(get_close_matches(lower, ARITY, 1, 0.75))
            remedy = f"use {near}" if near else f"use {', '.join(ARITY)}, or write {name}*(…)"
            self._fail(f"unknown function {name}; {remedy}")
        start = self._next
        self._next += 2
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        if (len(arguments) == 1) != (ARITY[name] == 1):
            self._next = start
            self._fail(f"{name} takes {'one argument' if ARITY[name] else 'two or more arguments'}")
        return self._closed(self._builder.apply(name, *arguments))

    def _closed(self, inside: Expr) -> Expr:
        if not self._take(")"):
            self._unexpected("')' or an operator")
        return inside

    def _peek(self, ahead: int = 0) -> str:
        index = self._next + ahead
        return self._tokens[index][0] if index < len(self._tokens) else ""

    def _take(self, *options: str) -> str:
        token = self._peek()
        if token not in options:
            return ""
        self._next += 1
        return token

    def _unexpected(self, expected: str) -> NoReturn:
        token = self._peek()
        found = repr(token) if token else "the end"
        juxtaposed = "operator" in expected and (token == "(" or token[:1].isalnum())
        self._fail(f"expected {expected}, found {found}" + "; multiply with *" * juxtaposed)

    def _fail(self, problem: str) -> NoReturn:
        at = self._tokens[self._next].start() if self._peek() else len(self._text)
        marked = f"{self._text[max(at - 40, 0) : at]}▸{self._text[at : at + 40]}"
        raise InputError(f"syntax error at position {at + 1}, {marked!r}: {problem}")
