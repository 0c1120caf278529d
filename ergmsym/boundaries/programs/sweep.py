"""The proof that a range of one parameter holds no transition but those found.

The range is cut into slabs, and for each the places where a maximiser can be are boxed in. A
slab is settled when they fit in one box with one stationary point, which then moves smoothly,
or in two boxes whose points change places at most once.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from flint import arb

from ergmsym.boundaries.axes import Axis, Floats
from ergmsym.boundaries.problem import Branches
from ergmsym.boundaries.programs.cells import Cell, clusters, first_cells, hull_of
from ergmsym.boundaries.programs.onset import is_one_branch
from ergmsym.boundaries.programs.pruning import Pruner, Rival, radius_of
from ergmsym.boundaries.programs.sheets import Program, Sheet
from ergmsym.boundaries.programs.switches import Switch, only_switch
from ergmsym.certified.balls import constant_ball
from ergmsym.certified.intervals import Interval
from ergmsym.certified.precision import bits_for, working_precision
from ergmsym.certified.rationals import to_fraction
from ergmsym.expressions.nodes import Constant
from ergmsym.support.progress import progress

# Cells that one proof may look at, and what a look at a whole slab costs, in cells.
BUDGET = 40_000
SLAB_COST = 10
# Floats suggest rivals for this many halvings of the range; the cells alone do so after that.
FLOAT_LEVELS = 12
# The most digits to seek by bisection, where no equations locate a transition.
MOST_BISECTED = 100


class Gap(NamedTuple):
    """A part of the range that is not settled, and the sheets proved to win just beside it."""

    ends: Interval
    below: Sheet | None
    above: Sheet | None


@dataclass(frozen=True, eq=False)
class _Slab:
    """`cells` hold every maximiser; there are none until the maximisers are proved bounded."""

    ends: Interval
    cells: Sequence[Cell] = ()
    # The sheets that win at its two ends, once it is settled.
    winners: tuple[Sheet, Sheet] | None = None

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
    switches: list[Switch] = field(default_factory=list)
    pruner: Pruner = field(default_factory=lambda: Pruner(BUDGET))

    def run(self, digits: int) -> list[Gap]:
        """Collect the `switches`, halving the range until its parts have that many digits."""
        levels = bits_for(min(max(digits, 15), MOST_BISECTED)) + 12
        with working_precision(2 * levels), progress("Proving the scan complete", 1) as advance:
            whole = constant_ball(self.span.low).lower(), constant_ball(self.span.high).upper()
            slabs, settled = [_Slab(whole)], []
            for level in range(levels):
                guesses = self._guesses(slabs) if level < FLOAT_LEVELS else [[]] * len(slabs)
                seen = [self._examined(*pair, whole) for pair in zip(slabs, guesses, strict=True)]
                slabs = [half for slab in seen if not slab.winners for half in slab.halves()]
                for slab in filter(lambda slab: slab.winners, seen):
                    settled.append(slab)
                    advance(float((slab.ends[1] - slab.ends[0]) / (whole[1] - whole[0])))
                if not slabs or self.pruner.budget <= 0:
                    break
        return _gaps(sorted([*settled, *slabs], key=lambda slab: slab.ends[0]))

    def _guesses(self, slabs: Sequence[_Slab]) -> list[list[list[arb]]]:
        """The winners at each slab's middle and ends, moved a little into the feasible set."""
        ends = np.array([[float(end) for end in slab.ends] for slab in slabs])
        points = np.column_stack([ends.mean(axis=1), ends]).reshape(-1, 1)
        places = self.branches(points)["state"][:, 0, : len(self.program.variables)]
        return [
            [list(map(arb, place)) for place in three if all(map(math.isfinite, place))]
            for three in (places.reshape(len(slabs), 3, -1) * (1 + 1e-12)).tolist()
        ]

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
            return _Slab(ends, winners=(hulls[0].sheet,) * 2)
        if single == [True, True] and (switch := only_switch(hulls[0], hulls[1], ends)):
            known = any(switch.at.overlaps(earlier.at) for earlier in self.switches)
            if not (known or switch.at < ends[0] or switch.at > ends[1]):
                self.switches.append(switch)
            return _Slab(ends, winners=(switch.winner(ends[0]), switch.winner(ends[1])))
        for side, end in enumerate((self.span.low, self.span.high)):
            inside = Constant(to_fraction(ends[1 - side]))
            if ends[side] is whole[side] and is_one_branch(hulls, ends, end, inside):
                outer = max((cell.sheet for cell in hulls), key=lambda sheet: sheet.index)
                return _Slab(ends, winners=(outer, outer))
        parts = zip(hulls, groups, single, strict=True)
        return _Slab(ends, [c for one, many, alone in parts for c in ([one] if alone else many)])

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
        return first_cells(self.sheets, self.floors, radius)


def _gaps(slabs: Sequence[_Slab]) -> list[Gap]:
    gaps, start, below = [], None, None
    for slab in slabs:
        if slab.winners:
            if start is not None:
                gaps.append(Gap((start, slab.ends[0]), below, slab.winners[0]))
            start, below = None, slab.winners[1]
        elif start is None:
            start = slab.ends[0]
    return gaps if start is None else [*gaps, Gap((start, slabs[-1].ends[1]), below, None)]
