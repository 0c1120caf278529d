"""The best constant densities, by the certified search.

The search is relatively accurate near 0, so [0, 1] is covered by two halves: one in u, and one
in 1 − u.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from ergmsym.certified.balls import ONE
from ergmsym.certified.intervals import Interval, interval_function
from ergmsym.certified.maximum import Maximum, settle
from ergmsym.certified.number import Number
from ergmsym.certified.precision import bits_for, working_precision
from ergmsym.certified.problem import Problem
from ergmsym.certified.search import Findings, Leftover, search
from ergmsym.certified.strata import Stratum
from ergmsym.dense.objective import energy, entropy
from ergmsym.expressions.nodes import Expr, Symbol
from ergmsym.model.models import DenseModel

# The distance of u from its own end of [0, 1].
_W = Symbol("w'", True)
# The halves meet where no maximiser is likely to be.
_SEAM = Fraction(509, 1009)
_RADIUS = 0.5625
_TIE_BITS = 4096


@dataclass(frozen=True)
class Density:
    """A constant `density` u. Its `complement`, 1 − u, keeps its digits when u is near 1."""

    density: Number
    complement: Number


@dataclass(frozen=True)
class Half:
    """One half of [0, 1], searched. `mirrored` says that its variable is 1 − u."""

    mirrored: bool
    energy: Expr
    problem: Problem
    findings: Findings

    @classmethod
    def of(cls, model: DenseModel, bits: int, *, mirrored: bool, prune: bool) -> Half:
        own = energy(model, 1 - _W if mirrored else _W)
        inside = (1 - _SEAM if mirrored else _SEAM) - _W
        problem = Problem(own + entropy(_W) / 2, (_W,), (inside,))
        stratum = Stratum(problem.objective, (_W,), pending=(inside,))
        findings = search(problem, [stratum], arb(_RADIUS), bits, prune=prune)
        with working_precision(bits + 64):
            findings.leftovers = [_bounded(leftover, own) for leftover in findings.leftovers]
        return cls(mirrored, own, problem, findings)

    def maximum(self, bits: int) -> Maximum:
        return settle(self.problem, self.findings, bits, lambda *_: False)

    def density(self, side: Interval, digits: int) -> Density:
        low, high = side
        near = Number.enclosing(low, high, digits=digits)
        far = Number.enclosing(ONE - high, ONE - low, digits=digits)
        return Density(far, near) if self.mirrored else Density(near, far)


@dataclass(frozen=True)
class BestConstants:
    """If `isolated`, the `maximizers` are all there are; if not, they hold all there are."""

    value: Interval
    maximizers: tuple[Density, ...]
    isolated: bool


def search_halves(model: DenseModel, digits: int, *, prune: bool) -> list[Half]:
    """Without `prune`, the findings hold every stationary point."""
    bits = bits_for(digits)
    return [Half.of(model, bits, mirrored=mirrored, prune=prune) for mirrored in (False, True)]


def best_constants(halves: Sequence[Half], digits: int) -> BestConstants:
    bits = bits_for(digits)
    maxima = [half.maximum(bits) for half in halves]
    tied = len(_leaders(maxima)) > 1 and _is_mirror_image(*halves)
    while len(_leaders(maxima)) > 1 and not tied and bits < _TIE_BITS:
        bits *= 4
        maxima = [half.maximum(bits) for half in halves]
    leaders = _leaders(maxima)
    with working_precision(bits + 64):
        found = [
            halves[k].density(side, digits)
            for k in leaders
            for (side,) in (*maxima[k].boxes, *maxima[k].regions)
        ]
        low = max(maxima[k].value[0].lower() for k in leaders)
        high = max(maxima[k].value[1].upper() for k in leaders)
    isolated = all(maxima[k].isolated for k in leaders) and (len(leaders) == 1 or tied)
    return BestConstants((low, high), tuple(sorted(found, key=by_density)), isolated)


def by_density(point: Density) -> tuple[object, object]:
    return point.density.lower, -point.complement.upper


def _leaders(maxima: Sequence[Maximum]) -> list[int]:
    return [k for k, own in enumerate(maxima) if not own.value[1] < maxima[1 - k].value[0]]


def _is_mirror_image(first: Half, second: Half) -> bool:
    """The objective is symmetric about u = 1/2, as for two-stars on their line of transition."""
    from ergmsym.expressions.symbolic import to_sympy

    return bool(to_sympy(first.energy - second.energy).expand() == 0)


def _bounded(leftover: Leftover, own_energy: Expr) -> Leftover:
    """Intervals cannot bound w·log w at 0, but the entropy rises there."""
    ((_, high),) = leftover.box
    if leftover.upper.is_finite() or not high < 0.5:
        return leftover
    ((_, most),) = interval_function([own_energy], [_W])(leftover.box)
    return leftover._replace(upper=most + high * (1 - high.log()) / 2)
