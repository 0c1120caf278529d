"""Isolated zeros of square systems, proved by the interval Newton method.

If every matrix in the Jacobian's enclosure J(X) is invertible, the box X holds at most one zero,
and that zero lies in N(X) = m − J(X)⁻¹ f(m). If N(X) lies in X, the zero exists.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import arb, arb_mat, ctx

from ergmsym.certified.balls import Compiled, ball_function
from ergmsym.certified.boxes import power_of_two
from ergmsym.certified.precision import working_precision
from ergmsym.certified.rationals import short_fraction_in
from ergmsym.expressions.algebra import ZERO, UndefinedError
from ergmsym.expressions.nodes import Expr, Symbol
from ergmsym.expressions.transform import derivative, substitute
from ergmsym.support.errors import LimitError


@dataclass(frozen=True)
class System:
    """As many equations, each meaning `= 0`, as variables."""

    equations: tuple[Expr, ...]
    variables: tuple[Symbol, ...]

    @cached_property
    def _residual(self) -> Compiled[arb]:
        return ball_function(self.equations, self.variables)

    @cached_property
    def _jacobian(self) -> Compiled[arb]:
        slopes = [derivative(f, variable) for f in self.equations for variable in self.variables]
        # The equations come too: their slopes can be defined where they are not, as with log.
        return ball_function([*slopes, *self.equations], self.variables)

    def __reduce__(self) -> tuple[Any, ...]:
        return System, (self.equations, self.variables)

    def step(self, box: Sequence[arb]) -> list[arb] | None:
        """N(box), or None unless the box is proved to hold at most one zero."""
        size = len(box)
        entries = self._jacobian(box)
        if not all(entry.is_finite() for entry in entries):
            return None
        middle = [ball.mid() for ball in box]
        at_point = all(ball.is_exact() for ball in box)
        residual = entries[size * size :] if at_point else self._residual(middle)
        if size == 1:
            moves = [residual[0] / entries[0]]
        else:
            slopes = arb_mat(size, size, entries[: size * size])
            inverse = slopes.mid().inv(nonstop=True).mid()
            scaled = inverse * arb_mat(size, 1, residual)
            moves = (inverse * slopes).solve(scaled, nonstop=True, algorithm="lu").entries()
        if not all(move.is_finite() for move in moves):
            return None
        return [start - move for start, move in zip(middle, moves, strict=True)]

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
        """True only if the two are proved to be one zero."""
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
