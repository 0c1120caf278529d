"""A branch that leaves a face at the very end of a range, as a hub does at β = 0 if h′(1) = ∞.

No box separates it from the face, however thin the slab. But an objective that is affine in the
parameter is, inside the slab, a mixture of the objectives at the slab's two ends.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from ergmsym.engine.certified.balls import ZERO
from ergmsym.engine.certified.boxes import log2
from ergmsym.engine.certified.envelopes import CONSTANT, Envelope, Term
from ergmsym.engine.certified.growth import diverges, envelope, like
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.expressions.nodes import Expr, Symbol
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.tracer.programs.cells import Cell, hull_of
from ergmsym.engine.tracer.programs.rewriting import is_affine
from ergmsym.engine.tracer.programs.switches import reaches_inside

# A slope is zero at a stationary point, so this multiple of it may be added to a curvature.
SLOPE_SHARE = Fraction(1, 64)


def is_one_branch(cells: Sequence[Cell], slab: Interval, end: Expr, inside: Expr) -> bool:
    """True only if, past `end` and up to `inside`, the maximiser is unique and off the face.

    That holds if the slope off the face is infinite, and every stationary point is a peak.
    """
    sheets = sorted({cell.sheet for cell in cells}, key=lambda sheet: sheet.index)
    if len(sheets) != 2 or sheets[0].exits.get(sheets[1].index) not in sheets[0].stratum.pinned:
        return False
    face, outer = sheets[0], Cell(sheets[1], hull_of(cells).box)
    (parameter,), objective = face.program.parameters, outer.sheet.stratum.objective
    sides = dict(zip(outer.sheet.stratum.variables, outer.free, strict=True))
    (small,) = set(sides) - set(face.stratum.variables)
    beyond = math.floor(-log2(sides[small][1]) - 1e-9)
    affine = is_affine(objective, [parameter])
    if beyond < 2 or not affine or not reaches_inside(face, outer, slab):
        return False
    inputs: dict[Symbol, Envelope] = {
        v: (Term(low), Term(high)) for v, (low, high) in sides.items()
    }
    inputs[small] = like(-1)
    at_end, within = (substitute(objective, {parameter: value}) for value in (end, inside))
    least = envelope(derivative(at_end, small), inputs)[0]
    signs = [
        envelope(minor, inputs, beyond)[0]
        for function in (at_end, within)
        for minor in _peak_minors(function, small, face.stratum.variables)
    ]
    return (
        least is not None
        and (least.scale <= CONSTANT or least.coefficient >= ZERO)
        and diverges(derivative(within, small), inputs)
        and all(term is not None and term.coefficient > ZERO for term in signs)
    )


def _peak_minors(function: Expr, small: Symbol, others: Sequence[Symbol]) -> list[Expr]:
    """What is positive where a matrix, the Hessian at stationary points, is negative definite."""
    slope = derivative(function, small)
    bend = derivative(slope, small) + SLOPE_SHARE * slope / small
    if not others:
        return [-bend]
    (other,) = others
    own = derivative(derivative(function, other), other)
    return [-own, own * bend - derivative(slope, other) ** 2]
