"""A piecewise smooth problem, cut into smooth pieces.

The orthant falls into faces, on which some variables are pinned to zero and the rest positive.
Each min or max cuts a piece into its two sides and the crest between them, and each constraint
into its inside and its edge. A maximiser lies in one of the final pieces, where the objective
is smooth, and so solves that piece's `equations`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from ergmsym.expressions.algebra import ONE, ZERO, UndefinedError, linear
from ergmsym.expressions.nodes import Call, Constant, Expr, Sum, Symbol
from ergmsym.expressions.transform import derivative, postorder, substitute


@dataclass(frozen=True)
class Stratum:
    """The points with `pinned` = 0, `variables` > 0, `crests` = 0, `sides` > 0, `constraints` ≥ 0.

    There the problem's objective equals `objective`. Other symbols are parameters.
    """

    objective: Expr
    variables: tuple[Symbol, ...]
    pinned: tuple[Symbol, ...] = ()
    crests: tuple[Expr, ...] = ()
    sides: tuple[Expr, ...] = ()
    constraints: tuple[Expr, ...] = ()
    # The constraints whose edges have not been split off yet.
    pending: tuple[Expr, ...] = ()

    @cached_property
    def kinks(self) -> tuple[Call, ...]:
        """The mins and maxes in the objective, innermost first."""
        nodes = postorder([self.objective]) if self.objective.kinked else []
        return tuple(n for n in nodes if isinstance(n, Call) and n.name in ("min", "max"))

    @cached_property
    def switches(self) -> tuple[Expr, ...]:
        """The expressions along whose zeros the stratum has still to be cut, in order."""
        if len(self.crests) == len(self.variables):
            return ()
        return (*self.pending, *map(_switch, self.kinks))

    @cached_property
    def equations(self) -> tuple[Expr, ...]:
        """The crests, and the minors that vanish where the objective is stationary along them.

        They are as many as the variables, at least in one and two dimensions.
        """
        if len(self.crests) == len(self.variables):
            return self.crests
        return (*self.crests, *self._minors([self.objective, *self.crests]))

    def _minors(self, functions: Sequence[Expr]) -> list[Expr]:
        columns = [[derivative(f, variable) for f in functions] for variable in self.variables]
        return [_determinant(chosen) for chosen in combinations(columns, len(functions))]

    @cached_property
    def children(self) -> tuple[Stratum, ...]:
        """The pieces into which the first switch cuts this one."""
        switch = self.switches[0]
        # A switch that is constant along the crests so far makes no new crest.
        level = all(minor is ZERO for minor in self._minors([switch, *self.crests]))
        if self.pending:
            rest = replace(self, pending=self.pending[1:])
            sides, crests = [(rest, switch)], [rest]
        else:
            sides = [(part, sign * switch) for sign in (1, -1) for part in self._on_side(sign)]
            # Either side's formula holds on the crest, where the shorter is the less singular.
            crests = sorted(
                (part for part, _ in sides), key=lambda p: len(postorder([p.objective]))
            )
        if level:
            return tuple(replace(part, constraints=(*part.constraints, g)) for part, g in sides)
        return (
            *(replace(part, sides=(*part.sides, side)) for part, side in sides),
            *(replace(part, crests=(*part.crests, switch)) for part in crests[:1]),
        )

    def _on_side(self, sign: int) -> Iterator[Stratum]:
        """Resolve every kink that turns with the first, unless h is undefined on that side."""
        shape, direction = _normalised(sign * self.switches[0])
        chosen: dict[Expr, Expr] = {}
        for kink in self.kinks:
            own_shape, own_direction = _normalised(_switch(kink))
            if own_shape is shape:
                first_is_larger = own_direction == direction
                chosen[kink] = kink.children[first_is_larger != (kink.name == "max")]
        try:
            yield replace(self, objective=substitute(self.objective, chosen))
        except UndefinedError:
            return

    def leaves(self) -> Iterator[Stratum]:
        """Every smooth piece under this one; they may be exponentially many in the kinks."""
        if not self.switches:
            yield self
            return
        for child in self.children:
            yield from child.leaves()


def faces(
    objective: Expr, variables: Sequence[Symbol], constraints: Sequence[Expr] = ()
) -> list[Stratum]:
    """The faces of the orthant, smallest first, but for those where the objective is undefined."""
    strata = []
    for size in range(len(variables) + 1):
        for free in combinations(variables, size):
            zeros = {variable: 0 for variable in variables if variable not in free}
            try:
                on_face = [substitute(f, zeros) for f in (objective, *constraints)]
            except UndefinedError:
                continue
            pending = tuple(dict.fromkeys(g for g in on_face[1:] if not g.nonnegative))
            if not any(isinstance(g, Constant) for g in pending):
                strata.append(Stratum(on_face[0], free, tuple(zeros), pending=pending))
    return strata


def _switch(kink: Call) -> Expr:
    return kink.children[0] - kink.children[1]


def _normalised(switch: Expr) -> tuple[Expr, bool]:
    """The switch over its first coefficient, and whether that is positive."""
    if not isinstance(switch, Sum):
        return switch, True
    weight = switch.terms[0][1]
    return switch / weight, weight > 0


def _determinant(columns: Sequence[Sequence[Expr]]) -> Expr:
    if len(columns) <= 1:
        return columns[0][0] if columns else ONE
    return linear(
        (column[0] * _determinant([c[1:] for j, c in enumerate(columns) if j != k]), (-1) ** k)
        for k, column in enumerate(columns)
    )
