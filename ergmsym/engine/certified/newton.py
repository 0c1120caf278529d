"""Isolated zeros of square systems, proved by the interval Newton method.

If every matrix in the Jacobian's enclosure J(X) is invertible, the box X holds at most one zero,
and that zero lies in N(X) = m − J(X)⁻¹ f(m). If N(X) lies in X, the zero exists. See Neumaier,
Interval Methods for Systems of Equations (1990), chapter 5.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb, arb_mat, ctx

from ergmsym.engine.certified.balls import Compiled, ball_function, working_precision
from ergmsym.engine.certified.boxes import as_balls, power_of_two
from ergmsym.engine.certified.intervals import Interval, has_sign, multiply
from ergmsym.engine.expressions.algebra import ZERO, Expr, Symbol, UndefinedError
from ergmsym.engine.expressions.rationals import short_fraction_in
from ergmsym.engine.expressions.transform import derivative, selects_of, substitute
from ergmsym.support.errors import LimitError


def newton_image(
    centre: Sequence[arb],
    residual: Sequence[arb],
    jacobian: Sequence[arb],
    offsets: Sequence[arb] = (),
) -> list[arb] | None:
    """N(X), or None unless every matrix in J(X) is proved to be invertible.

    `residual` is f at the `centre`, a point of X, and `jacobian` lists J(X) row by row. If f has
    parameters, each row ends with the slopes in those, and `offsets` holds how far they may be
    from their values in `residual`. N(X) then holds the zeros in X for all of their values.
    """
    size, width = len(centre), len(centre) + len(offsets)
    if not all(map(arb.is_finite, jacobian)):
        return None
    if size == width == 1:
        moves = [residual[0] / jacobian[0]]
    else:
        rows = [jacobian[k * width : (k + 1) * width] for k in range(size)]
        slopes = arb_mat([row[:size] for row in rows])
        inverse = _preconditioner(slopes)
        target = inverse * arb_mat(size, 1, residual)
        if offsets:
            drifts = inverse * arb_mat([row[size:] for row in rows])
            target += drifts * arb_mat(len(offsets), 1, offsets)
        moves = (inverse * slopes).solve(target, nonstop=True, algorithm="lu").entries()
    if not all(map(arb.is_finite, moves)):
        return None
    return [start - move for start, move in zip(centre, moves, strict=True)]


def is_invertible(entries: Sequence[Interval]) -> bool:
    """True only if every square matrix with entries in these intervals, row by row, is."""
    if len(entries) <= 1:
        return all(map(has_sign, entries))
    if len(entries) == 4:
        # Each entry occurs once in ad − bc, so intervals give its exact range.
        main, other = multiply(entries[0], entries[3]), multiply(entries[1], entries[2])
        return has_sign((main[0] - other[1], main[1] - other[0]))
    size = math.isqrt(len(entries))
    slopes = arb_mat(size, size, as_balls(tuple(entries)))
    return bool(abs((_preconditioner(slopes) * slopes).det()) > 0)


def _preconditioner(slopes: arb_mat) -> arb_mat:
    """Roughly the inverse. Multiplying by it moves no zero, and keeps elimination sharp."""
    return slopes.mid().inv(nonstop=True).mid()


@dataclass(frozen=True)
class System:
    """As many equations, each meaning `= 0`, as variables."""

    equations: tuple[Expr, ...]
    variables: tuple[Symbol, ...]

    @cached_property
    def _residual(self) -> Compiled[arb]:
        return ball_function(self.equations, self.variables)

    @cached_property
    def _jumps(self) -> list[Expr]:
        """The expressions at whose zeros an equation may jump, unseen by its slopes."""
        return [select.children[0] for select in selects_of(self.equations)]

    @cached_property
    def _jacobian(self) -> Compiled[arb]:
        slopes = [derivative(f, variable) for f in self.equations for variable in self.variables]
        # The equations come too: their slopes can be defined where they are not, as with log.
        return ball_function([*slopes, *self.equations, *self._jumps], self.variables)

    def __reduce__(self) -> tuple[Any, ...]:
        return System, (self.equations, self.variables)

    def step(self, box: Sequence[arb]) -> list[arb] | None:
        """N(box), or None unless the box is proved to hold at most one zero."""
        size = len(box)
        entries = self._jacobian(box)
        slopes, rest = entries[: size * size], entries[size * size :]
        values, jumps = rest[:size], rest[size:]
        if not all(map(arb.is_finite, values)) or (jumps and any(0 in g for g in jumps)):
            return None
        middle = [ball.mid() for ball in box]
        at_point = all(map(arb.is_exact, box))
        return newton_image(middle, values if at_point else self._residual(middle), slopes)

    def root_near(self, guess: Sequence[arb], iterations: int = 12) -> Root | None:
        """The proved zero to which Newton's method leads from `guess`, if it leads to one."""
        if not self.variables:
            return Root(self, ())
        tolerance = power_of_two(-ctx.prec // 2)
        point = [ball.mid() for ball in guess]
        for _ in range(iterations):
            image = self.step(point)
            if image is None:
                return None
            moves = [new - old for new, old in zip(image, point, strict=True)]
            point = [ball.mid() for ball in image]
            if not any(
                abs(move) > tolerance * abs(x) for move, x in zip(moves, point, strict=True)
            ):
                break
        return self._enclose(
            [arb(x, move.abs_upper()) for x, move in zip(point, moves, strict=True)]
        )

    def _enclose(self, image: list[arb]) -> Root | None:
        """Prove that a zero exists, by inflating the box until it holds its own Newton image."""
        for _ in range(3):
            box = [arb(ball.mid(), 4 * ball.rad()) for ball in image]
            if (following := self.step(box)) is None:
                return None
            image = following
            if all(outer.contains(inner) for outer, inner in zip(box, image, strict=True)):
                return Root(self, tuple(image))
        return None


@dataclass(frozen=True, eq=False)
class Root:
    """A zero of `system`, proved to lie in the balls `enclosure` and to be alone there."""

    system: System
    enclosure: tuple[arb, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        parts = [(ball.mid().man_exp(), ball.rad().man_exp()) for ball in self.enclosure]
        return _unpickled, (self.system, parts)

    def refined(self) -> Root:
        """The same zero, as sharp as the working precision allows."""
        box = list(self.enclosure)
        while box and (image := self.system.step(box)) is not None:
            pairs = list(zip(image, box, strict=True))
            gaining = any(old.contains(new) and 16 * new.rad() < old.rad() for new, old in pairs)
            box = [new if old.contains(new) else old for new, old in pairs]
            if not gaining or _at_full_precision(box):
                break
        return Root(self.system, tuple(box))

    def at(self, bits: int) -> tuple[arb, ...]:
        """The coordinates to about `bits` bits."""
        with working_precision(bits + 64):
            return self.refined().enclosure

    def is_same(self, other: Root) -> bool:
        """True only if the two are proved to be one zero. `other` must solve this system too."""
        pairs = list(zip(self.enclosure, other.enclosure, strict=True))
        if not all(mine.overlaps(theirs) for mine, theirs in pairs):
            return False
        return self.system.step([mine.union(theirs) for mine, theirs in pairs]) is not None

    def as_rationals(self) -> dict[Symbol, Fraction] | None:
        """The coordinates, if they are short fractions that solve the system exactly."""
        point = {}
        for variable, ball in zip(self.system.variables, self.enclosure, strict=True):
            if (fraction := short_fraction_in(ball)) is None:
                return None
            point[variable] = fraction
        try:
            solved = all(substitute(f, point) is ZERO for f in self.system.equations)
        except (UndefinedError, LimitError):
            return None
        return point if solved else None


def _at_full_precision(box: Sequence[arb]) -> bool:
    floor = power_of_two(-4 * ctx.prec)
    return all(
        ball.rel_accuracy_bits() > ctx.prec - 16 or (0 in ball and ball.rad() < floor)
        for ball in box
    )


def _unpickled(system: System, parts: list[tuple[Any, Any]]) -> Root:
    return Root(system, tuple(arb(middle, radius) for middle, radius in parts))
