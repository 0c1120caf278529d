"""A maximisation with parameters, and the smooth sheets on which its branches lie."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice

from ergmsym.engine.certified.strata import Stratum, faces
from ergmsym.engine.expressions.algebra import Expr, Symbol, UndefinedError, linear
from ergmsym.engine.expressions.rewriting import led_by, with_plain_powers, with_plain_ratios
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.support.limits import Limit

SHEETS = Limit("smooth pieces of a phase problem", 600, "use fewer motifs, or fewer min and max")


@dataclass(frozen=True)
class Program:
    """Maximise `objective` over one or two `variables` ≥ 0, subject to `constraints` ≥ 0."""

    objective: Expr
    variables: tuple[Symbol, ...]
    parameters: tuple[Symbol, ...]
    constraints: tuple[Expr, ...] = ()

    @property
    def inputs(self) -> tuple[Symbol, ...]:
        return (*self.variables, *self.parameters)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A smooth stratum, with what must hold at a local maximum on it besides its equations.

    `exits` maps each sheet that it borders to the expression that is zero here and positive
    there. Each of the `conditions` lists alternatives, one of which must be ≥ 0.
    """

    program: Program
    index: int
    stratum: Stratum
    exits: dict[int, Expr]
    conditions: tuple[tuple[Expr, ...], ...]

    @cached_property
    def far(self) -> Stratum:
        """The stratum in the form that is best where its variables are at least 1."""
        stratum = self.stratum
        if len(stratum.variables) != 1:
            return stratum
        return replace(stratum, objective=led_by(stratum.variables[0], stratum.objective))

    @cached_property
    def free(self) -> list[int]:
        """The places of the stratum's variables among the program's."""
        return [self.program.variables.index(variable) for variable in self.stratum.variables]


@lru_cache(maxsize=16)
def sheets_of(program: Program) -> tuple[Sheet, ...]:
    """All the sheets, those with the least freedom first."""
    on_faces = (
        replace(face, objective=with_plain_ratios(with_plain_powers(face.objective)))
        for face in faces(program.objective, program.variables, program.constraints)
    )
    strata = list(islice((leaf for face in on_faces for leaf in face.leaves()), SHEETS.most + 1))
    SHEETS.check(len(strata))
    strata.sort(key=lambda stratum: (len(stratum.variables), -len(stratum.active)))
    sheets = []
    for index, stratum in enumerate(strata):
        exits = {k: wall for k, other in enumerate(strata) if (wall := _wall(stratum, other))}
        conditions = (
            *((bound,) for bound in bounds_of(stratum)),
            *(_no_gain(strata[k], wall) for k, wall in exits.items()),
            *((curvature,) for curvature in _curvatures(stratum)),
        )
        sheets.append(Sheet(program, index, stratum, exits, conditions))
    return tuple(sheets)


def bounds_of(stratum: Stratum) -> tuple[Expr, ...]:
    """What is ≥ 0 on the stratum, besides its variables."""
    return (*stratum.sides, *stratum.constraints, *stratum.pending)


def slope_along(function: Expr, direction: Sequence[Expr], variables: Sequence[Symbol]) -> Expr:
    steps = zip(variables, direction, strict=True)
    return linear((derivative(function, variable) * step, 1) for variable, step in steps)


def tangent(level: Expr, variables: Sequence[Symbol]) -> tuple[Expr, Expr]:
    """The direction, in a plane, in which `level` stays constant."""
    return derivative(level, variables[1]), -derivative(level, variables[0])


def _wall(stratum: Stratum, other: Stratum) -> Expr | None:
    """The one pin or crest of `stratum` whose release leads into `other`, if there is one."""
    if other.variables == stratum.variables:
        released = [crest for crest in stratum.active if crest not in other.active]
        if len(released) != 1 or len(other.active) != len(stratum.active) - 1:
            return None
        return next((side for side in other.sides if released[0] in (side, -side)), None)
    freed = [variable for variable in other.variables if variable in stratum.at_zero]
    if len(freed) != 1 or len(other.variables) != len(stratum.variables) + 1:
        return None
    try:
        crests = tuple(substitute(crest, {freed[0]: 0}) for crest in other.active)
    except UndefinedError:
        return None
    return freed[0] if crests == stratum.active else None


def _no_gain(other: Stratum, wall: Expr) -> tuple[Expr, ...]:
    """A step through the wall does not raise the objective, or it does not land in `other`."""
    variables = other.variables
    if other.active:
        along = tangent(other.active[0], variables)
        gain = slope_along(other.objective, along, variables) * slope_along(wall, along, variables)
    else:
        gain = slope_along(other.objective, [derivative(wall, v) for v in variables], variables)
    return (-gain, *(-bound for bound in bounds_of(other) if bound is not wall))


def _curvatures(stratum: Stratum) -> Iterator[Expr]:
    """What is ≥ 0 where a stationary point is a maximum along the stratum."""
    variables, objective = stratum.variables, stratum.objective
    if not stratum.active:
        bends = [derivative(derivative(objective, variable), variable) for variable in variables]
        yield from (-bend for bend in bends)
        if len(variables) == 2:
            twist = derivative(derivative(objective, variables[0]), variables[1])
            yield bends[0] * bends[1] - twist**2
    elif len(stratum.active) < len(variables):
        along = tangent(stratum.active[0], variables)
        yield -slope_along(slope_along(objective, along, variables), along, variables)
