"""Proved signs of expressions: at a constant, and over a box that may be unbounded."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from flint import arb

from ergmsym.engine.certified.balls import ZERO, ball_function, constant_ball
from ergmsym.engine.certified.boxes import Box, bisect, centre, depth, log2
from ergmsym.engine.certified.envelopes import Envelope, Term
from ergmsym.engine.certified.growth import envelope, like
from ergmsym.engine.certified.precision import working_precision
from ergmsym.engine.certified.ranges import Range
from ergmsym.engine.expressions.nodes import Constant, Expr, Symbol

_DEEPEST = 4096


@dataclass(frozen=True)
class Sign:
    """`proved` on the whole box; or refuted at the point `witness`; or neither."""

    proved: bool
    witness: tuple[arb, ...] | None = None


def constant_sign(constant: Expr) -> int | None:
    """−1, 0 or 1, or None if no precision tried can tell."""
    if isinstance(constant, Constant):
        return (constant.value > 0) - (constant.value < 0)
    for bits in (64, 512, 16384):
        with working_precision(bits):
            ball = constant_ball(constant)
            if ball > 0 or ball < 0 or ball.is_zero():
                return (ball > 0) - (ball < 0)
    return None


def positive_on(
    expression: Expr,
    variables: Sequence[Symbol],
    box: Box,
    *,
    strictly: bool,
    budget: int,
    probe: Expr | None = None,
) -> Sign:
    """Whether expression ≥ 0, or > 0, wherever it is defined in a box of the orthant.

    With a `probe`, a point at which that has the wrong sign is a witness too.
    """
    if expression.nonnegative and not strictly:
        return Sign(True)
    tested = [expression] if probe is None else [expression, probe]
    used = [axis for axis, v in enumerate(variables) if any(v in f.symbols for f in tested)]
    free = [variables[axis] for axis in used]
    bounds, value = Range(expression, free), ball_function(tested, free)

    def enough(lower: arb) -> bool:
        return lower > ZERO if strictly else lower >= ZERO

    def settled(part: Box) -> bool:
        if enough(bounds.natural(part)[0]):
            return True
        if all(high.is_finite() for _, high in part):
            return enough(bounds.centred(part)[0])
        lower = _far_lower_bound(expression, free, part)
        return lower is not None and enough(lower.coefficient)

    proved = True
    for part, abandoned in unsettled(tuple(box[axis] for axis in used), settled, budget):
        proved &= not abandoned
        for point in ([low for low, _ in part], centre(part)):
            if any(there <= ZERO if strictly else there < ZERO for there in value(point)):
                moved = dict(zip(used, point, strict=True))
                return Sign(False, tuple(moved.get(k, low) for k, (low, _) in enumerate(box)))
    return Sign(proved)


def unsettled(box: Box, settled: Callable[[Box], bool], budget: int) -> Iterator[tuple[Box, bool]]:
    """Bisect breadth first, yielding each part that is not settled and whether it is given up."""
    queue = deque([box])
    while queue:
        part = queue.popleft()
        if settled(part):
            continue
        budget -= 1
        extreme = depth(part) > _DEEPEST or any(log2(low) > _DEEPEST**2 for low, _ in part)
        abandoned = budget < 0 or extreme or all(low == high for low, high in part)
        yield part, abandoned
        if not abandoned:
            queue += bisect(part)


def _far_lower_bound(expression: Expr, variables: Sequence[Symbol], box: Box) -> Term | None:
    """A bound on a box that is unbounded along one axis."""
    far = [log2(low) for low, high in box if not high.is_finite()]
    if len(far) > 1 or far[0] < 3:
        return None
    inputs: list[Envelope] = [
        (Term(low), Term(high)) if high.is_finite() else like(1) for low, high in box
    ]
    return envelope(expression, dict(zip(variables, inputs, strict=True)), int(far[0]) - 1)[0]
