"""The strata of a problem with free parameters, on each of which its objective is proved smooth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.exact.powers import is_whole, powers_of
from ergmsym.engine.expressions.algebra import ONE, ZERO, UndefinedError, linear
from ergmsym.engine.expressions.nodes import Constant, Expr, Sum, Symbol
from ergmsym.engine.expressions.transform import derivative, postorder, substitute
from ergmsym.sparse.closed_forms.branches import sides_of
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.support.errors import UnresolvedError

MOST_STRATA = 250


def smooth_strata(faces: Sequence[Stratum], region: Region) -> list[Stratum]:
    """The leaves of the faces that can hold a point. Raises `UnresolvedError` if they are too
    many, or if a root may have a kink inside one, where a maximiser would solve no equation."""
    leaves = (leaf for face in faces for leaf in _leaves(face, region))
    strata = list(islice(leaves, MOST_STRATA + 1))
    if len(strata) > MOST_STRATA:
        raise UnresolvedError("its mins and maxes make too many cases")
    if not all(stratum.crests or _is_smooth(stratum, region) for stratum in strata):
        raise UnresolvedError("the argument of a root may touch zero; write that kink with max")
    return strata


def _leaves(stratum: Stratum, region: Region) -> Iterator[Stratum]:
    if -1 in map(region.sign, sides_of(stratum)) or any(map(region.sign, stratum.crests)):
        return
    # A root that vanishes along a crest has no slope there, and its zero has.
    zeros = dict.fromkeys(_multiples(stratum.objective, stratum.crests), ZERO)
    try:
        objective = region.at(substitute(stratum.objective, zeros), {})
    except UndefinedError:
        objective = stratum.objective
    stratum = replace(stratum, objective=objective)
    if not stratum.switches:
        yield stratum
        return
    for child in stratum.children:
        yield from _leaves(child, region)


def _is_smooth(stratum: Stratum, region: Region) -> bool:
    """h is defined, so a radicand is never negative. It is then positive if it is so wherever
    the sides are, or if it could not vanish without changing sign."""
    signed = {
        node: ratio * Symbol(f"#side{index}", True)
        for index, side in enumerate(sides_of(stratum))
        for node, ratio in _multiples(stratum.objective, [side]).items()
    }
    return all(
        region.sign(base) == 1
        or region.sign(substitute(base, signed)) == 1
        or _cannot_touch_zero(base, stratum.variables, region)
        for base in _radicands(stratum)
    )


def _cannot_touch_zero(radicand: Expr, variables: Sequence[Symbol], region: Region) -> bool:
    """That is so if each factor that can vanish comes once, and has a slope that never does."""

    def crosses(factor: Expr) -> bool:
        return any(region.sign(derivative(factor, x)) for x in variables)

    return crosses(radicand) or all(
        region.sign(base) or base.symbols.isdisjoint(variables) or (power is ONE and crosses(base))
        for base, power in powers_of(region.algebra.factored(radicand))
    )


def _radicands(stratum: Stratum) -> Iterator[Expr]:
    """The arguments of logarithms, and divisors, cannot vanish where h is defined."""
    for function in (stratum.objective, *stratum.sides):
        for node in postorder([function]):
            for base, exponent in powers_of(node):
                if not is_whole(exponent) and not base.symbols.isdisjoint(stratum.variables):
                    yield base


def _multiples(expression: Expr, functions: Sequence[Expr]) -> dict[Expr, Expr]:
    """The parts of the expression that are rational multiples of a function, with the ratios."""
    shapes = {_shape(function): _lead(function) for function in functions}
    return {
        node: _lead(node) / shapes[shape]
        for node in (postorder([expression]) if shapes else ())
        if (shape := _shape(node)) in shapes and node.symbols
    }


def _shape(node: Expr) -> Expr:
    return linear([(node, 1 / Fraction(node.terms[0][1]))]) if isinstance(node, Sum) else node


def _lead(node: Expr) -> Expr:
    return Constant(node.terms[0][1] if isinstance(node, Sum) else 1)
