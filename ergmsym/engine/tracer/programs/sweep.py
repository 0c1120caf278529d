"""The proof that a range of one parameter holds no transition but those found.

The range is cut into slabs, and for each the places where a maximiser can be are boxed in. A
slab is settled when they fit in one box with one stationary point, which then moves smoothly,
or in two boxes whose points change places at most once. Nothing is claimed of any other slab.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import arb

from ergmsym.engine.certified.balls import bits_for, constant_ball, working_precision
from ergmsym.engine.certified.boxes import log2
from ergmsym.engine.certified.intervals import Interval
from ergmsym.engine.expressions.algebra import Constant
from ergmsym.engine.expressions.rationals import to_fraction
from ergmsym.engine.expressions.rewriting import is_affine
from ergmsym.engine.tracer.axes import Axis, Floats
from ergmsym.engine.tracer.family import Branches
from ergmsym.engine.tracer.programs.active_sets import Program, Sheet
from ergmsym.engine.tracer.programs.cells import (
    Cell,
    Pruner,
    Rival,
    clusters,
    first_cells,
    hull_of,
    radius_of,
)
from ergmsym.engine.tracer.programs.switches import Switch, is_one_branch, only_switch
from ergmsym.support.parallel import progress

# Cells that one proof may look at, and what a look at a whole slab costs, in cells.
BUDGET = 40_000
SLAB_COST = 10
# Floats suggest rivals in a slab wider than this share of its scale; its cells do so after that.
FLOAT_WIDTH = 2.0**-12
# The most digits to seek by bisection: where no equations locate a transition, and to part two.
MOST_BISECTED = 100


class Gap(NamedTuple):
    """A part of the range that is not settled, and the sheets proved to win just beside it."""

    ends: Interval
    below: Sheet | None
    above: Sheet | None

    @property
    def floats(self) -> tuple[float, float]:
        """Its ends, rounded outwards."""
        low, high = map(float, self.ends)
        return (
            math.nextafter(low, -math.inf) if low > self.ends[0] else low,
            math.nextafter(high, math.inf) if high < self.ends[1] else high,
        )


@dataclass(frozen=True, eq=False)
class _Slab:
    """`cells` hold every maximiser; there are none until the maximisers are proved bounded."""

    ends: Interval
    cells: Sequence[Cell] = ()
    # The sheets that win at its two ends, once it is settled, and the switch between them.
    winners: tuple[Sheet, Sheet] | None = None
    switch: Switch | None = None
    # Whether each group of cells holds a single branch, so that a thinner slab may rank them.
    separable: bool = False

    def halves(self) -> Iterator["_Slab"]:
        low, high = self.ends
        # Transitions often sit on round numbers, where a cut would leave them in two slabs.
        cut = (low + (high - low) * (math.pi - 2.65)).mid()
        return (_Slab(ends, self.cells) for ends in ((low, cut), (cut, high)))


@dataclass
class Sweep:
    """Every maximiser lies on one of `sheets`, with each positive variable at least its floor.

    `branches` estimates the winners; the proof uses it only to choose rivals. A `radius` that
    bounds the maximisers is derived from the objective's growth, unless it is given.
    """

    program: Program
    sheets: Sequence[Sheet]
    span: Axis
    branches: Callable[[Floats], Branches]
    floors: Sequence[int]
    radius: arb | None = None
    # Each slab with a single branch, and the cell in which that is the only stationary point.
    alone: list[tuple[Interval, Cell]] = field(default_factory=list)
    pruner: Pruner = field(default_factory=lambda: Pruner(BUDGET))

    def run(self, digits: int) -> list[Switch | Gap]:
        """The switches and the gaps, in the exact order of their slabs.

        A slab that is not settled is halved until its ends agree to that many digits, or to
        `MOST_BISECTED` if that may part two switches.
        """
        most = bits_for(MOST_BISECTED) + 12
        wanted = min(bits_for(max(digits, 15)) + 12, most)
        with working_precision(2 * most):
            whole = constant_ball(self.span.low).lower(), constant_ball(self.span.high).upper()
        slabs, finished = [_Slab(whole)], []
        with progress("Proving the scan complete", 1) as advance:
            while slabs and self.pruner.budget > 0:
                pending, slabs = zip(slabs, self._guesses(slabs), strict=True), []
                for slab, guesses in pending:
                    depth = -log2(relative_width(slab.ends, self.span))
                    with working_precision(2 * max(wanted, 64 * math.ceil(depth / 64))):
                        seen = self._examined(slab, guesses, whole)
                        if seen.winners or depth >= (most if seen.separable else wanted):
                            finished.append(seen)
                            advance(float((slab.ends[1] - slab.ends[0]) / (whole[1] - whole[0])))
                        else:
                            slabs += seen.halves()
        return list(_events(sorted([*finished, *slabs], key=lambda slab: slab.ends[0])))

    def _guesses(self, slabs: Sequence[_Slab]) -> list[list[list[arb]]]:
        """The winners at each slab's middle and ends, moved a little into the feasible set."""
        wide = [s for s in slabs if not s.cells or relative_width(s.ends, self.span) > FLOAT_WIDTH]
        guesses: dict[_Slab, list[list[arb]]] = {slab: [] for slab in slabs}
        if wide:
            ends = np.array([[float(end) for end in slab.ends] for slab in wide])
            points = np.column_stack([ends.mean(axis=1), ends]).reshape(-1, 1)
            places = self.branches(points)["state"][:, 0, : len(self.program.variables)]
            for slab, three in zip(wide, places.reshape(len(wide), 3, -1), strict=True):
                finite = three[np.isfinite(three).all(axis=1)] * (1 + 1e-12)
                guesses[slab] = [list(map(arb, place)) for place in finite.tolist()]
        return list(guesses.values())

    def _examined(self, slab: _Slab, guesses: list[list[arb]], whole: Interval) -> _Slab:
        """The slab with its winners, if it can be settled; else with its cells narrowed."""
        if self.pruner.budget <= 0:
            return slab
        self.pruner.budget -= SLAB_COST
        ends, rival = slab.ends, self._rival(slab, guesses)
        cells = slab.cells or (self._first_cells(ends, rival) if rival else [])
        groups = clusters(self.pruner.prune(cells, ends, rival))
        hulls = [hull_of(group) for group in groups]
        single = [outline.holds_one_point(ends) for outline in hulls]
        if single == [True]:
            self.alone.append((ends, hulls[0]))
            return _Slab(ends, winners=(hulls[0].sheet,) * 2)
        if single == [True, True] and (switch := only_switch(hulls[0], hulls[1], ends)):
            winners = switch.winner(ends[0]), switch.winner(ends[1])
            if switch.at < ends[0] or switch.at > ends[1]:
                return _Slab(ends, winners=winners)
            # A switch on a cut could not be told from one of the next slab's.
            if not any(switch.at.overlaps(end) for end in ends if all(end is not w for w in whole)):
                return _Slab(ends, winners=winners, switch=switch)
        for side, end in enumerate((self.span.low, self.span.high)):
            inside = Constant(to_fraction(ends[1 - side]))
            if ends[side] is whole[side] and is_one_branch(hulls, ends, end, inside):
                outer = max((cell.sheet for cell in hulls), key=lambda sheet: sheet.index)
                return _Slab(ends, winners=(outer, outer))
        parts = zip(hulls, groups, single, strict=True)
        cells = [c for one, many, alone in parts for c in ([one] if alone else many)]
        return _Slab(ends, cells, separable=bool(single) and all(single))

    def _rival(self, slab: _Slab, guesses: list[list[arb]]) -> Rival | None:
        if guesses:
            return next(filter(None, (Rival.at(self.program, p, slab.ends) for p in guesses)), None)
        places = [p for group in clusters(slab.cells) for p in hull_of(group).samples()]
        rivals = filter(None, (Rival.at(self.program, place, slab.ends) for place in places))
        return max(rivals, key=lambda rival: rival.at_middle[0].mid(), default=None)

    def _first_cells(self, slab: Interval, rival: Rival) -> list[Cell]:
        radius = self.radius or radius_of(self.program, [slab], rival)
        if radius is None:
            self.pruner.budget -= 20 * SLAB_COST
            return []
        return first_cells([s for s in self.sheets if not _is_ruled(s)], self.floors, radius)


def relative_width(ends: Interval, span: Axis) -> arb:
    """The width against the size of the ends; near 0, against 1, or the range if that is less."""
    unit = min(1.0, max(map(abs, span.ends)))
    return (ends[1] - ends[0]) / max(unit, *(abs(float(end)) for end in ends))


def _is_ruled(sheet: Sheet) -> bool:
    """Whether each of its points lies inside a segment on which the objective is affine.

    A maximiser there is then no extreme point of the set of maximisers. That set is compact, so
    it has extreme points, and is a single point if it has only one: the sheet can be left out.
    """
    stratum = sheet.stratum
    return not stratum.active and any(is_affine(stratum.objective, [x]) for x in stratum.variables)


def _events(slabs: Sequence[_Slab]) -> Iterator[Switch | Gap]:
    start, below = None, None
    for slab in slabs:
        if slab.winners:
            if start is not None:
                yield Gap((start, slab.ends[0]), below, slab.winners[0])
            if slab.switch:
                yield slab.switch
            start, below = None, slab.winners[1]
        elif start is None:
            start = slab.ends[0]
    if start is not None:
        yield Gap((start, slabs[-1].ends[1]), below, None)
