"""Products of sums multiplied out, where cancellation hides a sign."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import permutations
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from ergmsym.engine.expressions.algebra import (
    ONE,
    Call,
    Constant,
    Expr,
    Product,
    Sum,
    Symbol,
    call,
    linear,
    monomial,
)
from ergmsym.engine.expressions.transform import (
    active_side,
    derivative,
    factors_of,
    postorder,
    rebuild,
    substitute,
    terms_of,
)

_MOST_TERMS = 500


def expanded(expression: Expr) -> Expr:
    """Products of sums multiplied out, unless that would make too many terms."""
    return linear((_multiplied_out(term), weight) for term, weight in terms_of(expression))


def _multiplied_out(term: Expr) -> Expr:
    product: Expr = ONE
    for base, exponent in factors_of(term):
        whole = int(exponent) if isinstance(base, Sum) and 1 <= exponent <= 8 else 0
        for factor in [*[base] * whole, base ** (exponent - whole)]:
            left, right = terms_of(product), terms_of(factor)
            if len(left) * len(right) > _MOST_TERMS:
                return term
            product = linear((u * v, p * q) for u, p in left for v, q in right)
    return product


# MERGED: Moduli, rewritten so that their kinks and their bounds show.

_DEGREES = frozenset(range(40))


def with_moduli(expression: Expr) -> Expr:
    """The same function, with each even power of u under a root as that power of max(u, −u).

    Every method finds a kink by its max. Only a u that holds a non-negative symbol counts: the
    other symbols are parameters.
    """

    def under_root(node: Expr) -> Expr:
        if not any(symbol.nonnegative for symbol in node.symbols) or _plainly_positive(node):
            return node
        node = _repeats_factored(node)
        children = [under_root(child) for child in node.children]
        if isinstance(node, Product):
            pairs = zip(children, node.factors, strict=True)
            children = [_modulus(u) if power > 0 == power % 2 else u for u, (_, power) in pairs]
        return node if tuple(children) == node.children else rebuild(node, children)

    done: dict[Expr, Expr] = {}
    for node in postorder([expression]):
        children = [done[child] for child in node.children]
        if isinstance(node, Product):
            pairs = zip(children, node.factors, strict=True)
            children = [under_root(u) if power.denominator > 1 else u for u, (_, power) in pairs]
        elif isinstance(node, Call) and node.name == "pow":
            children[0] = under_root(children[0])
        done[node] = node if tuple(children) == node.children else rebuild(node, children)
    return done[expression]


def cancelled_in_kinks(expression: Expr) -> Expr:
    """The same function, with x − max(x − 3, 3 − x) as min(3, 2x − 3), which is plainly bounded."""
    done: dict[Expr, Expr] = {}
    for node in postorder([expression]) if expression.kinked else ():
        children = tuple(done[child] for child in node.children)
        done[node] = _absorbed(node if children == node.children else rebuild(node, children))
    return done.get(expression, expression)


def _absorbed(total: Expr) -> Expr:
    """A sum, with those terms that cancel on one side of a min or a max moved into it."""
    terms = terms_of(total)
    for kink, weight in terms:
        if isinstance(kink, Call) and kink.name in ("min", "max"):
            inside = [pair for side in kink.children for pair in terms_of(-weight * side)]
            if shared := [pair for pair in terms if pair in inside and pair[0].symbols]:
                name = "max" if (kink.name == "max") == (weight > 0) else "min"
                moved = linear(shared)
                joined = call(name, *(weight * side + moved for side in kink.children))
                return total - weight * kink - moved + joined
    return total


def _plainly_positive(node: Expr) -> bool:
    return isinstance(node, Sum) and node.nonnegative and node.offset > 0


def _modulus(base: Expr) -> Expr:
    varies = any(symbol.nonnegative for symbol in base.symbols)
    return call("max", base, -base) if varies and not base.nonnegative else base


def _repeats_factored(total: Expr) -> Expr:
    """x² − 4x + 4 as (x − 2)², and likewise in any other terms."""
    terms = [(dict(factors_of(term)), weight) for term, weight in terms_of(total)]
    atoms = list(dict.fromkeys(atom for powers, _ in terms for atom in powers if atom is not ONE))
    if total.nonnegative or len(terms) < 3 or not atoms:
        return total
    degrees = [[2 * powers.get(atom, 0) for atom in atoms] for powers, _ in terms]
    if not all(degree in _DEGREES for row in degrees for degree in row):
        return total
    # Each variable of the ring is an atom, or its square root if that occurs.
    steps = [
        1 if any(degree % 2 for degree in column) else 2 for column in zip(*degrees, strict=True)
    ]
    weights = {
        tuple(int(d) // step for d, step in zip(row, steps, strict=True)): fmpq(
            w.numerator, w.denominator
        )
        for row, (_, w) in zip(degrees, terms, strict=True)
    }
    unit, factors = fmpq_mpoly_ctx.get(("atom", len(atoms))).from_dict(weights).factor_squarefree()
    if all(times == 1 or len(factor) == 1 for factor, times in factors):
        return total

    def term(powers: tuple[int, ...]) -> Expr:
        halves = (Fraction(int(power) * step, 2) for power, step in zip(powers, steps, strict=True))
        return monomial(zip(atoms, halves, strict=True))

    parts = [
        (linear((term(powers), _fraction(weight)) for powers, weight in factor.terms()), int(times))
        for factor, times in factors
    ]
    return monomial(parts, _fraction(unit))


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


# MERGED: Cancellation that intervals cannot see, removed by polynomial algebra.

_ROOT_DEGREES = frozenset(range(200))


def simplified(expression: Expr) -> Expr:
    """The same function, with sqrt(b² + 2b + 1) as b + 1 and max((b + 1)², 2b + 1) as (b + 1)²."""
    done: dict[Expr, Expr] = {}
    for node in postorder([expression]):
        children = tuple(done[child] for child in node.children)
        if isinstance(node, Product):
            children = tuple(
                _factored(base) if exponent.denominator > 1 else base
                for base, (_, exponent) in zip(children, node.factors, strict=True)
            )
        rebuilt = node if children == node.children else rebuild(node, children)
        done[node] = active_side(rebuilt, _sign_when_expanded)
    return done[expression]


def _sign_when_expanded(expression: Expr) -> int | None:
    whole = expanded(expression)
    return 1 if whole.nonnegative else -1 if (-whole).nonnegative else None


def _factored(base: Expr) -> Expr:
    """A polynomial in the square roots of its symbols, with any repeated factor brought out."""
    if not isinstance(base, Sum) or (base.nonnegative and len(terms_of(base)) < 3):
        return base
    whole = expanded(base)
    if not whole.nonnegative:
        return base
    symbols = sorted(whole.symbols, key=lambda symbol: symbol.name)
    if not symbols:
        return whole
    if (polynomial := _as_polynomial(whole, symbols)) is None:
        return base
    unit, factors = polynomial.factor_squarefree()
    if all(times == 1 or len(factor) == 1 for factor, times in factors):
        return base if base.nonnegative else whole
    parts = [(_as_expression(factor, symbols), int(times)) for factor, times in factors]
    return monomial(parts, _fraction(unit)) if all(f.nonnegative for f, _ in parts) else whole


def _as_polynomial(total: Expr, symbols: list[Symbol]) -> Any:
    coefficients = {}
    for term, weight in terms_of(total):
        powers = {base: 2 * power for base, power in factors_of(term) if base is not ONE}
        if not all(
            isinstance(base, Symbol) and base.nonnegative and power in _ROOT_DEGREES
            for base, power in powers.items()
        ):
            return None
        key = tuple(int(powers.get(symbol, 0)) for symbol in symbols)
        coefficients[key] = fmpq(weight.numerator, weight.denominator)
    return fmpq_mpoly_ctx.get(("root", len(symbols))).from_dict(coefficients)


def _as_expression(polynomial: Any, symbols: list[Symbol]) -> Expr:
    return linear(
        (monomial(zip(symbols, (Fraction(int(k), 2) for k in key), strict=True)), _fraction(weight))
        for key, weight in polynomial.terms()
    )


# MERGED: see below


def is_affine(expression: Expr, symbols: Sequence[Symbol]) -> bool:
    return all(derivative(expression, symbol).symbols.isdisjoint(symbols) for symbol in symbols)


def with_plain_powers(expression: Expr) -> Expr:
    """(y^k)^γ as y^(kγ), whose slope names y once."""
    plain: dict[Expr, Expr] = {}
    for node in postorder([expression]):
        match node:
            case Call("pow", (Product(((base, power),)), exponent)) if base.nonnegative:
                plain[node] = base ** (power * exponent)
    return substitute(expression, plain)


def with_plain_ratios(node: Expr) -> Expr:
    """y/(c + y) as 1 − c/(c + y), whose slope names y once."""
    node = rebuild(node, [with_plain_ratios(child) for child in node.children])
    factors = node.factors if isinstance(node, Product) else ()
    for (top, rise), (bottom, fall) in permutations(factors, 2):
        if rise == 1 and fall == -1 and isinstance(bottom, Sum):
            term, weight = bottom.terms[0]
            share = Fraction(dict(terms_of(top)).get(term, 0)) / weight
            if isinstance(rest := top - bottom * share, Constant):
                return with_plain_ratios(node * bottom / top) * (rest / bottom + share)
    return node


def led_by(variable: Symbol, node: Expr) -> Expr:
    """log(1 + y^5) as 5 log y + log(1 + y^−5), and so for powers: tight where y is large."""
    match node := rebuild(node, [led_by(variable, child) for child in node.children]):
        case Product(factors):
            return monomial(
                (part, exponent) for base, exponent in factors for part in _split(base, variable)
            )
        case Call("log" | "pow" as name, (base, *exponent)):
            parts = [with_plain_powers(call(name, p, *exponent)) for p in _split(base, variable)]
            return (linear if name == "log" else monomial)((part, 1) for part in parts)
    return node


def _split(base: Expr, variable: Symbol) -> list[Expr]:
    """A sum of powers of the variable as its highest power and the rest; anything else whole."""
    terms = terms_of(base)
    powers = [factors_of(term) for term, _ in terms if term is not ONE]
    if not isinstance(base, Sum) or any(len(f) > 1 or f[0][0] is not variable for f in powers):
        return [base]
    lead = variable ** max(exponent for ((_, exponent),) in powers)
    return [lead, linear((term / lead, weight) for term, weight in terms)]
