"""Moduli, rewritten so that their kinks and their bounds show."""

from fractions import Fraction

from flint import fmpq, fmpq_mpoly_ctx

from ergmsym.engine.expressions.algebra import ONE, call, linear, monomial
from ergmsym.engine.expressions.nodes import Call, Expr, Product, Sum
from ergmsym.engine.expressions.transform import factors_of, postorder, rebuild, terms_of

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
