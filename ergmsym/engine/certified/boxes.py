"""Boxes in the non-negative orthant, and how to cut them at any scale.

A side is an interval with exact ends; a nan upper end makes it unbounded.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TypeAlias

from flint import arb

from ergmsym.engine.certified.balls import ONE, ZERO
from ergmsym.engine.certified.intervals import Interval

Box: TypeAlias = tuple[Interval, ...]

# Optima often sit on round numbers, where a cut would leave them in two boxes.
_OFF_CENTRE = arb(63) / 128
_MOST_GROUPS = 100


def log2(number: arb) -> float:
    """Roughly log₂ of a positive number of any size."""
    if number is ZERO:
        return -math.inf
    size = float(number)
    if 1e-300 < size < 1e300:
        return math.log2(size)
    if not number.is_finite():
        return math.inf
    mantissa, exponent = number.mid().man_exp()
    return math.log2(int(mantissa)) + int(exponent) if mantissa > 0 else -math.inf


def power_of_two(exponent: int) -> arb:
    return arb((1, exponent))


def cut_point(side: Interval) -> arb:
    """The point that halves the side's length, or its exponent if it spans many scales."""
    low, high = side
    bottom, top = log2(low), log2(high)
    if top - bottom <= 2:
        return (low + (high - low) * _OFF_CENTRE).mid()
    if bottom < -2 and top > 2:
        return ONE
    if top == math.inf:
        return power_of_two(max(math.ceil(2 * bottom), math.ceil(bottom) + 1))
    if bottom == -math.inf:
        return power_of_two(min(math.floor(2 * top), math.floor(top) - 2))
    return power_of_two(round((bottom + top) / 2))


def centre(box: Box) -> list[arb]:
    """The point at which each side would be cut."""
    return [side[0] if side[0] == side[1] else cut_point(side) for side in box]


def centre_as_box(box: Box) -> Box:
    return tuple((middle, middle) for middle in centre(box))


def bisect(box: Box, axis: int | None = None) -> tuple[Box, Box]:
    """The two parts of the box, cut along `axis` or else along its widest side."""
    if axis is None:
        axis = _widest(box) if len(box) > 1 else 0
    low, high = box[axis]
    cut = cut_point(box[axis])
    return (
        (*box[:axis], (low, cut), *box[axis + 1 :]),
        (*box[:axis], (cut, high), *box[axis + 1 :]),
    )


def _widest(box: Box) -> int:
    """The side of greatest relative width, discounted where its values are negligibly small."""
    tops = [log2(high) for _, high in box]
    unit = min(0.0, max(tops))
    scores = []
    for (low, high), top in zip(box, tops, strict=True):
        if top == math.inf:
            score = 2 - math.log2(1 + max(log2(low), 0))
        elif low.is_zero():
            score = math.log2(3 + max(top, 0)) if top > -math.inf else -math.inf
        else:
            span = top - log2(low)
            score = math.log2(span) if span > 1e-3 else log2(high - low) - top
        scores.append(score - 2 * math.log2(1 + max(unit - top, 0) / 2))
    return scores.index(max(scores))


def depth(box: Box) -> float:
    """How many bits it takes to tell the ends of the finest side apart, and each from 1 + it."""
    bits = [max(log2(high), 0) - log2(high - low) for low, high in box if low < high]
    return max(bits) if bits else 0


def is_narrow(side: Interval, bits: float) -> bool:
    """Whether the ends agree to about `bits` bits."""
    low, high = side
    return log2(high) - log2(high - low) >= bits


def as_balls(box: Box) -> list[arb]:
    return [low.union(high) for low, high in box]


def as_box(balls: Sequence[arb]) -> Box:
    """The part of the balls that lies in the orthant."""
    return tuple((_clipped(ball.lower()), _clipped(ball.upper())) for ball in balls)


def _clipped(end: arb) -> arb:
    return ZERO if end < ZERO else end


def touch(first: Box, second: Box) -> bool:
    """False only if the boxes are proved to be disjoint."""
    return not any(b < c or d < a for (a, b), (c, d) in zip(first, second, strict=True))


def merged(boxes: Iterable[Box]) -> tuple[Box, ...]:
    """The hulls of the groups of boxes that touch; a dust of many groups counts as one."""
    groups: list[Box] = []
    for box in boxes:
        while touching := [group for group in groups if touch(group, box)]:
            groups = [group for group in groups if not touch(group, box)]
            box = reduce(hull, touching, box)
        groups.append(box)
        if len(groups) > _MOST_GROUPS:
            groups = [reduce(hull, groups)]
    return tuple(groups)


def hull(first: Box, second: Box) -> Box:
    return tuple(
        (a if a < c else c, b if b > d else d) for (a, b), (c, d) in zip(first, second, strict=True)
    )
