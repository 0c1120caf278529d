"""What scans and diagrams share: checks of values, of phases, and of where the optimiser changes.

Doubles cannot see a hub of 1e−20, or tell a flat optimum from a tie. So where the oracle disputes
a phase or a boundary, and not a value, a certified optimiser at that point may overrule it, if
the oracle's own objective finds it no worse. A map is wrong only if both contradict it.
"""

import re
from fractions import Fraction

import numpy as np

import ergmsym as es

from .cases import GaveUp, Wrong, check_optimum, place
from .free_energy import columns, phase_of
from .hypotheses import failed_hypothesis

TOLERANCE = 1e-6
STENCIL = np.array([-3, -1, 1, 3])


def phase_in(label):
    """The phase that a label names, or None where the map leaves a point out."""
    match = re.match("uniform|hub|clique|mixed", label)
    return match and match[0]


def distance(first, second):
    """The distance between sizes (a, b), which run along the last axis."""
    return abs(np.subtract(first, second)) @ [0.5, 1]


class Map:
    """The oracle over a case's ranges. A position is an array of the parameters that vary."""

    def __init__(self, case):
        self.case, self.objective = case, case.objective
        self.low, self.high = np.array(list(case.ranges.values()), dtype=float).T

    def point(self, position):
        return self.case.fixed | dict(zip(self.case.ranges, map(Fraction, position), strict=True))

    def optimisers(self, positions):
        """The oracle's (a, b) at each position."""
        positions = np.asarray(positions)
        flat = positions.reshape(-1, len(self.low))
        if not len(flat):
            return np.empty((*positions.shape[:-1], 2))
        best = self.objective.maximise(columns([self.point(position) for position in flat]))
        return np.stack([best.a, best.b], axis=-1).reshape(*positions.shape[:-1], 2)

    def certified(self, position, rival):
        """The only optimiser that ergmsym proves at a position, checked against the oracle's."""
        point = self.point(position)
        try:
            answer = self.case.solve_at(point)
            if answer.status != "certified" or len(answer.optimizers) > 1:
                return None
            a, b = (size.value for size in (answer.optimizers[0].a, answer.optimizers[0].b))
        except es.ErgmsymError:
            return None
        claim = (self.objective.precise(point, a * (1 + 1e-14), b * (1 + 1e-14)), a, b)
        check_optimum(self.objective, point, claim, rival, TOLERANCE, blur=1e-13)
        return np.array([a and max(float(a), 1e-300), b and max(float(b), 1e-300)], dtype=float)

    def check_phase(self, position, found, claimed):
        """Raise Wrong unless the phase at a position is among those claimed."""
        if phase_of(*found) not in claimed:
            proved = self.certified(position, found)
            if proved is not None and phase_of(*proved) not in claimed:
                truth, said = phase_of(*proved), " or ".join(claimed)
                raise Wrong(f"at {place(self.point(position))}: the phase is {truth}, not {said}")

    def check_nodes(self, result, indices):
        """Check the grid at these indices, and return their positions and optimisers."""
        grid = result.grid
        axes = list(grid.axes.values())
        positions = np.array(
            [[axis[i] for axis, i in zip(axes, at, strict=True)] for at in indices]
        )
        found = self.optimisers(positions)
        values = grid.psi if self.case.h else -grid.phi
        for k, at in enumerate(indices):
            point = self.point(positions[k])
            if not phase_in(grid.phase[at]):
                continue
            claim = (values[at], grid.a[at], grid.b[at])
            if np.isfinite(claim).all():
                check_optimum(self.objective, point, claim, found[k], TOLERANCE, blur=1e-9)
            if k % 7 == 0 and self.case.h and not result.caveat:
                failed = failed_hypothesis(self.objective, point)
                if failed and not self._left_to_chance(result, positions[k]):
                    raise Wrong(f"at {place(point)}: {failed} fails, and the point is mapped")
        return positions, found

    @staticmethod
    def _left_to_chance(result, position):
        return any(low <= position[0] <= high for low, high in getattr(result, "unchecked", []))

    def _is_smooth(self, positions, sizes, crest):
        """Whether optimisers on a STENCIL keep their phase and side of each kink, with no jump."""
        parameters = columns([self.point(position) for position in positions])
        past = [self.objective.past_kink(k, parameters, *sizes.T) for k in self.objective.kinks]
        sides = [phase_of(*sizes.T), *(np.sign(p) * (abs(p) > crest) for p in past)]
        left, middle, right = distance(sizes[1:], sizes[:-1])
        steady = middle <= 2 * max(left, right) + 100 * crest * sizes.max()
        return steady and all(len(set(np.ravel(side))) == 1 for side in sides)

    def check_real(self, centres, steps):
        """Raise Wrong if nothing changes at a centre, along any of its steps."""
        stencils = centres[:, None, None] + steps[:, :, None] * STENCIL[:, None]
        for centre, lines, found in zip(centres, stencils, self.optimisers(stencils), strict=True):
            if not all(map(self._is_smooth, lines, found, [1e-7] * len(lines))):
                continue
            proved = [list(map(self.certified, *pair)) for pair in zip(lines, found, strict=True)]
            if all(sizes is not None for line in proved for sizes in line) and all(
                map(self._is_smooth, lines, np.array(proved), [1e-14] * len(lines))
            ):
                raise Wrong(f"at {place(self.point(centre))}: nothing changes at this boundary")

    def check_no_jump(self, lines):
        """Raise Wrong if the optimiser jumps where the map shows no jump.

        Each line has its positions, the optimisers there, and whether each gap between them is
        said to be free of jumps. The gaps that are steepest beside their neighbours are searched.
        """
        suspects = []
        for positions, sizes, free in lines:
            steps = distance(sizes[1:], sizes[:-1])
            slopes = np.pad(steps / abs(np.diff(positions, axis=0)).sum(axis=1), 1, "reflect")
            spikes = slopes[1:-1] / (np.minimum(slopes[:-2], slopes[2:]) + 1e-300)
            for k in np.flatnonzero(free & (spikes > 2) & (steps > 1e-3 * sizes[1:].sum(axis=1))):
                spike = slopes[k + 1] / (max(slopes[k], slopes[k + 2]) + 1e-300)
                if spike > 1.3:
                    suspects.append((spike, steps[k], positions[k : k + 2]))
        suspects = sorted(suspects, key=lambda suspect: -suspect[0])[:3]
        for _ in range(5):
            cuts = np.array([np.linspace(*ends, 9) for *_, ends in suspects])
            narrowed = []
            for (_, whole, _), line, sizes in zip(
                suspects, cuts, self.optimisers(cuts) if suspects else [], strict=True
            ):
                steps = distance(sizes[1:], sizes[:-1])
                k = steps.argmax()
                if steps[k] > whole / 3:
                    narrowed.append((sizes[k : k + 2], whole, line[k : k + 2]))
            suspects = narrowed
        for sizes, whole, ends in suspects:
            # An end may be the tie itself.
            ends = ends + (ends - ends[::-1]) / 7
            before, after = map(self.certified, ends, sizes)
            if before is not None and after is not None and distance(before, after) > whole / 3:
                where = place(self.point(ends[0]))
                raise Wrong(
                    f"at {where}: (a, b) jumps from {before} to {after}, which is not shown"
                )


def check_resolved(grid):
    if (count := (grid.phase == "unresolved").sum()) > 0:
        raise GaveUp(f"{count} nodes are unresolved")


def ask(case):
    return es.phases(case.model(), vary=case.ranges, **case.options)


def refusable(case, random):
    chart = Map(case)
    positions = np.linspace(chart.low, chart.high, 7)[1:-1]
    return all(failed_hypothesis(case.objective, chart.point(at)) for at in positions)
