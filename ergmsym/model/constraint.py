"""Constraints on the motif densities x, and the events that they make."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, TypeAlias

from flint import arb

from ergmsym.engine.certified.balls import BASE_BITS, working_precision
from ergmsym.engine.certified.boxes import Box
from ergmsym.engine.certified.intervals import interval_function
from ergmsym.engine.certified.ranges import constant_sign, unproved_parts
from ergmsym.engine.expressions.algebra import Expr, Symbol, UndefinedError
from ergmsym.engine.expressions.transform import derivative, terms_of
from ergmsym.engine.formulas.reading import LENGTH, NumberLike, parse_formula, read_number
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.models import density_variables
from ergmsym.support.errors import InputError
from ergmsym.support.limits import Limit, as_list
from ergmsym.support.result import Word

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from ergmsym.support.arrays import Floats

# What a verb takes as `excess`, one number a motif, and as `given`, one inequality or several.
Excesses: TypeAlias = NumberLike | Collection[NumberLike]
Inequalities: TypeAlias = str | Sequence[str]

CONSTRAINTS = Limit("inequalities in an event", 20, "join some with min or max")
# The relative error of an x that was computed in floats from a count, n and p.
_ROUNDING = 2.0**-44
# The boxes that a proof of impossibility may cut.
_CUTS = 60


class Relation(Word):
    AT_LEAST = "≥"
    AT_MOST = "≤"
    EQUAL = "="
    ABOVE = ">"
    BELOW = "<"

    @property
    def strict(self) -> bool:
        return self in (Relation.ABOVE, Relation.BELOW)

    @property
    def mirrored(self) -> Relation:
        """The relation with its two sides swapped."""
        return Relation(self.translate(str.maketrans("≥≤><", "≤≥<>")))


_SPELLINGS = {">=": "≥", "⩾": "≥", "<=": "≤", "⩽": "≤", "==": "="}
_RELATION = re.compile(f"({'|'.join([*_SPELLINGS, *Relation])})")


@dataclass(frozen=True)
class Constraint:
    """`expression` ≥, ≤, =, > or < `level`. Either side may hold the x's."""

    expression: Expr
    relation: Relation
    level: Expr

    @cached_property
    def excess(self) -> Expr:
        """The s for which the level is 1 + s."""
        return self.level - 1

    @property
    def slacks(self) -> tuple[Expr, ...]:
        """By how much the constraint holds: it does where all are ≥ 0, or > 0 if it is strict."""
        above = self.expression - self.level
        if self.relation is Relation.EQUAL:
            return (above, -above)
        return (above,) if self.relation in (Relation.AT_LEAST, Relation.ABOVE) else (-above,)

    def __str__(self) -> str:
        return f"{self.expression} {self.relation} {self.level}"


@dataclass(frozen=True)
class Event:
    """The graphs whose densities of the `motifs` meet all the `constraints`.

    A graph at which a constraint has no value, as x1/x2 at 0/0, lies outside the event.
    """

    motifs: tuple[Motif, ...]
    constraints: tuple[Constraint, ...]

    @classmethod
    def upper_tail(cls, motifs: Sequence[Motif], excess: Sequence[Expr]) -> Event:
        """x_k ≥ 1 + s_k for every motif. An excess s_k may hold parameters."""
        pairs = zip(density_variables(len(motifs)), excess, strict=True)
        return cls(tuple(motifs), tuple(Constraint(x, Relation.AT_LEAST, 1 + s) for x, s in pairs))

    @classmethod
    def read_tail(cls, motifs: Sequence[Motif], excess: object) -> Event:
        """The upper tail for the user's excesses: an exact number ≥ 0 for each motif."""
        values = _read_excesses(motifs, excess)
        check_upper_excesses(values)
        return cls.upper_tail(motifs, values)

    @classmethod
    def read(
        cls,
        motifs: Sequence[Motif],
        excess: object = None,
        given: object = None,
        values: Mapping[str, Expr] | None = None,
    ) -> Event | None:
        """The event that the user states, or None if there is none.

        `excess` is short for x_k ≥ 1 + s_k, or for x_k ≤ 1 + s_k where −1 ≤ s_k < 0. `given` is
        one inequality or several, such as "0.9 < x < 1.1", which may name parameters in `values`.
        """
        variables = density_variables(len(motifs))
        constraints: list[Constraint] = []
        if excess is not None:
            constraints += map(_tail_constraint, variables, _read_excesses(motifs, excess))
        for text in [] if given is None else as_list("the inequalities", given):
            constraints += _read_chain(text, variables, values or {})
            CONSTRAINTS.check(len(constraints))
        return cls(tuple(motifs), tuple(dict.fromkeys(constraints))) if constraints else None

    @property
    def variables(self) -> tuple[Symbol, ...]:
        return density_variables(len(self.motifs))

    @property
    def excess(self) -> tuple[Expr, ...]:
        """The s_k of an event that `is_tail`."""
        return tuple(constraint.excess for constraint in self.constraints)

    @property
    def is_tail(self) -> bool:
        """Whether `excess` could state the event: each x_k in turn is bounded, away from 1."""
        return len(self.constraints) == len(self.motifs) and all(
            not each.level.symbols
            and (each.expression, each.relation) == (x, _tail_relation(each.excess))
            for x, each in zip(self.variables, self.constraints, strict=True)
        )

    @property
    def is_upper_tail(self) -> bool:
        return self.is_tail and all(each.relation is Relation.AT_LEAST for each in self.constraints)

    @cached_property
    def slack_expressions(self) -> tuple[Expr, ...]:
        """The slacks of all the constraints, in order. An equality has two."""
        return tuple(slack for each in self.constraints for slack in each.slacks)

    @cached_property
    def strict(self) -> tuple[bool, ...]:
        """Which of the slacks must be above 0, and not only at least 0."""
        return tuple(each.relation.strict for each in self.constraints for _ in each.slacks)

    def slacks(self, x: ArrayLike) -> Floats:
        """The `slack_expressions`, on the last axis, at each x; that of `x` runs over the motifs.

        A slack that rounding alone keeps from 0 is exactly 0, and one without a value is −∞.
        """
        return _float_slacks(self.slack_expressions, self.variables)(x)

    def holds(self, x: ArrayLike) -> NDArray[np.bool_]:
        """Whether each x lies in the event. A graph on a level is judged as in exact arithmetic."""
        import numpy as np

        slacks = self.slacks(x)
        return np.asarray(np.where(self.strict, slacks > 0, slacks >= 0).all(axis=-1))

    def impossibility(self, largest: Sequence[float]) -> str | None:
        """Why no x with 0 ≤ x_k ≤ `largest`[k] lies in the event, if intervals can prove it.

        No graph's x may pass `largest`. None does not say that some graph lies in the event.
        """
        with working_precision(BASE_BITS):
            box = tuple((arb(0), arb(most * (1 + _ROUNDING))) for most in largest)
            for each in self.constraints:
                if _excluded(Event(self.motifs, (each,)), box):
                    used = each.slacks[0].symbols
                    pairs = zip(self.variables, largest, strict=True)
                    ranges = " and ".join(f"0 ≤ {x} ≤ {most:.6g}" for x, most in pairs if x in used)
                    return f"no graph has {each}, since all have {ranges}"
            if len(self.constraints) > 1 and _excluded(self, box):
                return f"no graph has {self}: the constraints contradict each other"
        return None

    def check_possible(self, largest: Sequence[float]) -> None:
        """Refuse the event if there is an `impossibility`."""
        if reason := self.impossibility(largest):
            raise InputError(f"{reason}; change the event")

    def __str__(self) -> str:
        return " and ".join(map(str, self.constraints))

    def __json__(self) -> list[str]:
        """The constraints as text, which `given` reads back."""
        return list(map(str, self.constraints))


def _read_excesses(motifs: Sequence[Motif], excess: object) -> tuple[Expr, ...]:
    given = as_list("the excesses", excess)
    if len(given) != len(motifs):
        names = ", ".join(motif.name for motif in motifs)
        raise InputError(f"the number of excesses, {len(given)}, must be one a motif: {names}")
    return tuple(read_number(s, f"s{k}") for k, s in enumerate(given, 1))


def check_upper_excesses(values: Sequence[Expr]) -> None:
    """Refuse an excess that is not proved to be at least 0."""
    for k, value in enumerate(values, 1):
        if constant_sign(value) in (-1, None):
            raise InputError(f"s{k} = {value} must be at least 0; this takes upper tails only")


def _tail_constraint(x: Symbol, excess: Expr) -> Constraint:
    return Constraint(x, _tail_relation(excess), 1 + excess)


def _tail_relation(excess: Expr) -> Relation:
    """A tail leads away from x = 1. One that ends below 0 is left to `Event.impossibility`."""
    return Relation.AT_MOST if constant_sign(excess) == -1 else Relation.AT_LEAST


def _read_chain(
    text: object, variables: Sequence[Symbol], values: Mapping[str, Expr]
) -> list[Constraint]:
    """The constraints in a chain such as "0.9 < x < 1.1", each with any constant on its right."""
    if not isinstance(text, str) or not _RELATION.search(text):
        example = f'"{variables[0]} >= 2"'
        raise InputError(f"{text!r:.60} is not an inequality; write one such as {example}")
    LENGTH.check(len(text))
    parts = _RELATION.split(text)
    known = {Symbol(name, False): value for name, value in values.items()}
    known[Symbol("x1", True)] = variables[0]
    try:
        sides = [parse_formula(part).at(known) for part in parts[::2]]
    except (InputError, UndefinedError) as error:
        raise InputError(f"in {text!r:.60}: {error}") from None
    if strangers := sorted(s.name for side in sides for s in side.symbols - set(variables)):
        allowed = ", ".join([*map(str, variables), *values])
        raise InputError(f"{text!r:.60} uses {strangers[0]}; an event may use only {allowed}")
    constraints = []
    for (left, right), sign in zip(pairwise(s.expression for s in sides), parts[1::2], strict=True):
        relation = Relation(_SPELLINGS.get(sign, sign))
        if not (left - right).symbols:
            raise InputError(f"{left} {relation} {right} does not depend on the graph; use an x")
        ordered = (left, relation, right) if left.symbols else (right, relation.mirrored, left)
        constraints.append(Constraint(*ordered))
    return constraints


@lru_cache(maxsize=256)
def _float_slacks(
    slacks: tuple[Expr, ...], variables: tuple[Symbol, ...]
) -> Callable[[ArrayLike], Floats]:
    """`Event.slacks`. Rounding moves a slack through each of its terms, and through each x."""
    import numpy as np

    from ergmsym.engine.expressions.wide_floats import wide_function

    def with_sources_of_error(slack: Expr) -> list[Expr]:
        terms = [term * weight for term, weight in terms_of(slack)]
        return [slack, *dict.fromkeys([*terms, *(x * derivative(slack, x) for x in variables)])]

    functions = [wide_function(with_sources_of_error(slack), variables) for slack in slacks]

    def at(x: ArrayLike) -> Floats:
        point = np.asarray(x, dtype=np.float64)
        columns = [point[..., k] for k in range(len(variables))]
        table = np.empty((*point.shape[:-1], len(slacks)))
        for k, function in enumerate(functions):
            value, *sources = function(columns)
            error = sum(np.where(np.isfinite(each), _ROUNDING * abs(each), 0) for each in sources)
            table[..., k] = np.where(abs(value) <= error, 0, value)
        table[np.isnan(table)] = -np.inf
        return table

    return at


def _excluded(event: Event, box: Box) -> bool:
    """True only if no point of the box lies in the event.

    In the event each slack is ≥ 0, and so is the sum of any two. It is enough to cut the box into
    parts on each of which one of these is negative, or at most 0 where it must be positive. The
    sums settle constraints that face each other across one surface, which no cutting would.
    """
    tests = list(zip(event.slack_expressions, event.strict, strict=True))
    tests += [(f + g, first or second) for (f, first), (g, second) in combinations(tests, 2)]
    ranges = interval_function([slack for slack, _ in tests], event.variables)

    def is_outside(part: Box) -> bool:
        pairs = zip(ranges(part), tests, strict=True)
        return any(most <= 0 if strict else most < 0 for (_, most), (_, strict) in pairs)

    return not any(abandoned for _, abandoned in unproved_parts(box, is_outside, _CUTS))
