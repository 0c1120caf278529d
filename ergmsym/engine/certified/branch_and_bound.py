"""Branch and bound over the strata of a problem.

A box is discarded only on proof that it holds no maximiser of its stratum: the objective is
below a value attained elsewhere or rises along a feasible step, a side fails, or an
equation has no zero. So every maximiser is one of the peaks found, or lies in a leftover box.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from flint import arb, ctx

from ergmsym.engine.certified.balls import BASE_BITS, NAN, ZERO, working_precision
from ergmsym.engine.certified.box_tests import TAYLOR_ORDER, BoxBounds, CompiledStratum
from ergmsym.engine.certified.boxes import (
    Box,
    as_box,
    bisect,
    centre,
    depth,
    is_narrow,
    log2,
    power_of_two,
)
from ergmsym.engine.certified.maximization import (
    CriticalPoint,
    Equality,
    Maximization,
    embed,
    never_equal,
)
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions.algebra import Expr

# Boxes examined, with the costly ones counted several times over.
WORK = 40_000
# A stratum earns the costlier bounds after this many boxes for each dimension squared, and a box
# when it is this many bits deep.
_PATIENCE, _FINE = 30, 24
# From this many variables on, boxes multiply so fast that every one has its slopes tested, and a
# stratum makes this many cuts before it is split at a switch, so that its pieces share them.
_MANY_VARIABLES, _SHARED_CUTS = 3, 100
_FIRST_BITS = 64
_DEEP_BITS = 32 * BASE_BITS
_INFINITY = arb("inf")


class Leftover(NamedTuple):
    """A box that may hold maximisers, and a bound on the objective there.

    If the objective is a constant there, that is its `level`, which serves any precision.
    """

    box: Box
    upper: arb
    level: Expr | None = None


@dataclass
class SearchResult:
    """`attained` is a proved lower bound on the maximum; nan if no feasible point was met."""

    attained: arb = field(default_factory=arb.nan)
    points: list[CriticalPoint] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)


def search(
    problem: Maximization,
    strata: Sequence[Stratum],
    radius: arb,
    bits: int,
    *,
    equal: Equality = never_equal,
    prune: bool = True,
) -> SearchResult:
    """Search the strata up to `radius` along every axis; without `prune`, keep the losers too."""

    def at(accuracy: int) -> SearchResult:
        with working_precision(BASE_BITS):
            return _Search(problem, accuracy, prune).run(
                [CompiledStratum(s, equal) for s in strata], radius
            )

    # Peaks are refined later, so only leftover boxes need the search itself to be accurate.
    findings = at(min(bits, _FIRST_BITS))
    rough = any(left.level is None for left in findings.leftovers)
    return at(bits) if rough and bits > _FIRST_BITS else findings


def _allowance(bits: int, radius: arb, dimension: int) -> float:
    """Many digits, octaves to cross or variables earn more work, up to a ceiling."""
    shares = min(bits / 200, 16), min(log2(radius) / 128, 5), min(2 ** (dimension - 2), 8)
    return WORK * max(1, *shares)


class _Search:
    def __init__(self, problem: Maximization, bits: int, prune: bool) -> None:
        self._problem, self._bits, self._prune = problem, bits, prune
        self._findings = SearchResult()
        self._queue: list[tuple[arb, int, CompiledStratum, Box, BoxBounds]] = []
        self._ticket = count()
        self._work = 0.0

    def run(self, pieces: Sequence[CompiledStratum], radius: arb) -> SearchResult:
        self._work = _allowance(self._bits, radius, len(self._problem.variables))
        for piece in pieces:
            self._offer(piece, ((ZERO, radius),) * len(piece.stratum.variables))
        # Best first, so no box is cut that the maximum, once known, would have discarded.
        while self._queue:
            _, _, piece, box, view = heapq.heappop(self._queue)
            if self._is_beaten(view.upper):
                continue
            if self._work < 0 and box:
                self._leave(piece, box, view.upper)
                continue
            piece.visits += 1
            fineness = depth(box)
            stubborn = bool(box) and (piece.visits > _PATIENCE * len(box) ** 2 or fineness > _FINE)
            wanted = max(min(64 + 4 * fineness, _DEEP_BITS), stubborn * (2 * self._bits + 64))
            ctx.prec = BASE_BITS << max(math.ceil(math.log2(max(wanted, 1) / BASE_BITS)), 0)
            if len(box) >= _MANY_VARIABLES and self._is_improvable(piece, box):
                continue
            if not piece.smooth:
                self._cut_at_switch(piece, box, view)
            elif self._isolate(piece, box):
                continue
            elif stubborn:
                self._try_harder(piece, box, view)
            else:
                self._halve(piece, box)
        return self._findings

    def _is_beaten(self, upper: arb) -> bool:
        return self._prune and upper < self._findings.attained

    def _is_improvable(self, piece: CompiledStratum, box: Box) -> bool:
        return self._problem.is_improvable(embed(box, piece.stratum, self._problem.variables))

    def _spend(self, boxes: float) -> None:
        self._work -= boxes * (1 + (ctx.prec / 1000) ** 1.5)

    def _offer(self, piece: CompiledStratum, box: Box, ceiling: arb = NAN) -> None:
        self._spend(1)
        view = piece.look(box)
        if view is None or self._is_beaten(view.upper):
            return
        if ceiling.is_finite() and not view.upper < ceiling:
            view = view._replace(upper=ceiling)
        promise = -view.upper.mid() if view.upper.is_finite() else -_INFINITY
        heapq.heappush(self._queue, (promise, next(self._ticket), piece, box, view))

    def _halve(
        self, piece: CompiledStratum, box: Box, ceiling: arb = NAN, axis: int | None = None
    ) -> None:
        for half in bisect(box, axis):
            self._offer(piece, half, ceiling)

    def _leave(self, piece: CompiledStratum, box: Box, upper: arb) -> None:
        whole = embed(box, piece.stratum, self._problem.variables)
        level = None if piece.stratum.objective.symbols else piece.stratum.objective
        self._findings.leftovers.append(Leftover(whole, upper, level))

    def _note(self, piece: CompiledStratum, tiny: Box) -> None:
        whole = embed(tiny, piece.stratum, self._problem.variables)
        value = self._problem.attained_in(whole).lower()
        if value.is_finite() and not value <= self._findings.attained:
            self._findings.attained = value

    def _cut_at_switch(self, piece: CompiledStratum, box: Box, view: BoxBounds) -> None:
        """Many undecided kinks would make exponentially many pieces, so shrink the box first."""
        crowded = not view.decided[0] and view.decided.count(False) > 3
        if crowded and self._is_improvable(piece, box):
            return
        early = len(box) >= _MANY_VARIABLES and piece.visits < _SHARED_CUTS and not view.decided[0]
        if not (crowded or early) or depth(box) > 12:
            for child in piece.children:
                self._offer(child, box)
        else:
            self._note(piece, tuple((middle, middle) for middle in centre(box)))
            self._halve(piece, box)

    def _isolate(self, piece: CompiledStratum, box: Box) -> bool:
        known = len(piece.roots)
        accounted = piece.isolate(box)
        for root in piece.roots[known:]:
            self._findings.points.append(CriticalPoint(piece.stratum, root))
            self._note(piece, as_box(root.enclosure))
        return accounted

    def _try_harder(self, piece: CompiledStratum, box: Box, view: BoxBounds) -> None:
        self._note(piece, tuple((middle, middle) for middle in centre(box)))
        # Without kinks or constraints, the equations have already tested the slopes.
        cornered = self._problem.objective.kinked or bool(self._problem.constraints)
        if cornered and len(box) < _MANY_VARIABLES and self._is_improvable(piece, box):
            return
        flat = piece.looks_flat(box)
        cancels = flat and view.inside and bool(piece.stratum.objective.symbols)
        order = TAYLOR_ORDER + cancels * min(self._bits // 2, 400)
        self._spend(4 + (order / 20) ** 2)
        if not flat and piece.is_empty(box, view):
            return
        upper = piece.sharp_upper(box, view, order)
        if self._is_beaten(upper):
            return
        if self._is_final(box, upper, flat and view.inside):
            self._leave(piece, box, upper)
        else:
            self._halve(piece, box, upper, piece.best_axis(box) if len(box) > 1 else 0)

    def _is_final(self, box: Box, upper: arb, flat: bool) -> bool:
        """Whether cutting the box further would improve neither the maximum nor its place."""
        attained = self._findings.attained
        negligible = power_of_two(-self._bits - 2) * abs(attained)
        size = max(high if flat else low for low, high in box)
        negligible = negligible.max(power_of_two(-2 * self._bits - 64) * size)
        if self._prune and not upper - attained <= negligible:
            return depth(box) > 2**32
        return flat or all(
            is_narrow(side, min(self._bits, 64) + 2) or log2(side[1]) < -1024 for side in box
        )
