"""The best constant densities of a dense model, by the certified search.

The free energy of the constant graphon u is (Chatterjee and Diaconis, arXiv:1102.2650)

    h(u^e(F_1), …, u^e(F_m)) − αu/2 + S(u)/2,

where S is the binary entropy. The first two terms are the *energy*. The maximum over u is a lower
bound on the free energy of the model, and equals it where the model is symmetric.

The search encloses a coordinate to relative accuracy, and a maximiser may be within e^−400 of
either end. So [0, 1] is covered by two halves: one in u, and one in 1 − u.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING

from flint import arb

from ergmsym.engine.certified.balls import BASE_BITS, NAN, ONE, ZERO, bits_for, working_precision
from ergmsym.engine.certified.boxes import power_of_two
from ergmsym.engine.certified.branch_and_bound import Leftover, SearchResult, search
from ergmsym.engine.certified.intervals import Interval, interval_function
from ergmsym.engine.certified.maximization import CriticalPoint, Maximization, never_equal
from ergmsym.engine.certified.maximum import Maximum, refine_maximum
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions.algebra import Expr, Symbol, call
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.model.models import DenseModel
from ergmsym.support.errors import UnresolvedError

if TYPE_CHECKING:
    from mpmath import mpf

# The logit of u, and u itself. No parameter can have these names.
LOGIT, _U = Symbol("logit(u)", False), Symbol("u'", True)
DENSITY = 1 / (1 + call("exp", -LOGIT))
# The distance of u from its own end of [0, 1].
DISTANCE = Symbol("w'", True)
# The halves meet where no maximiser is likely to be.
_SEAM = 1 / 2 + 3 / 4096
# The precision up to which the best values of the two halves are compared.
_TIE_BITS = 4096
# Nearer than this to an end of [0, 1], the search gives way to `_cover_the_end`.
_END = power_of_two(-(2**32))


def energy(model: DenseModel, u: Expr) -> Expr:
    """h(u^e(F_1), …) − αu/2."""
    pairs = zip(model.variables, model.motifs, strict=True)
    h = substitute(model.expression, {x: u ** len(motif.edges) for x, motif in pairs})
    return h - model.alpha * u / 2


def entropy(u: Expr) -> Expr:
    """The binary entropy S(u)."""
    return -u * call("log", u) - (1 - u) * call("log", 1 - u)


def objective(model: DenseModel) -> Expr:
    """The energy plus half the entropy, in `LOGIT`."""
    return energy(model, DENSITY) + (call("log", 1 + call("exp", LOGIT)) - LOGIT * DENSITY) / 2


def field(model: DenseModel) -> Expr:
    """The log-odds of an edge among others of density u, in `LOGIT`.

    The objective's derivative is u(1 − u)/2 times `field − LOGIT`. That difference has the same
    zeros and signs, and unlike the derivative it does not vanish as u nears 0 or 1.
    """
    return 2 * substitute(derivative(energy(model, _U), _U), {_U: DENSITY})


@dataclass(frozen=True)
class Density:
    """A constant `density` u. Its `complement`, 1 − u, keeps its digits when u is near 1."""

    density: Number
    complement: Number


@dataclass(frozen=True)
class Half:
    """One half of [0, 1], searched. `mirrored` says that its variable, `DISTANCE`, is 1 − u."""

    mirrored: bool
    energy: Expr
    problem: Maximization
    findings: SearchResult

    @classmethod
    def of(cls, model: DenseModel, bits: int, *, mirrored: bool, prune: bool) -> Half:
        own = energy(model, 1 - DISTANCE if mirrored else DISTANCE)
        problem = Maximization(own + entropy(DISTANCE) / 2, (DISTANCE,))
        # The seam is no end of [0, 1], so it needs no stratum of its own.
        radius = arb(1 - _SEAM if mirrored else _SEAM)
        found = search(
            problem, [Stratum(problem.objective, (DISTANCE,))], radius, bits, prune=prune
        )
        with working_precision(BASE_BITS):
            found.points = [point for point in found.points if _may_lie_within(point, radius)]
            if model.formula.restrictions:
                _cover_the_end(problem, found)
            found.leftovers = [_bounded(leftover, own) for leftover in found.leftovers]
        return cls(mirrored, own, problem, found)

    def maximum(self, bits: int, attained: arb) -> Maximum | None:
        """The best stationary points here, or None if a value `attained` elsewhere beats them."""
        findings = replace(self.findings, attained=attained)
        try:
            return refine_maximum(self.problem, findings, bits, never_equal)
        except UnresolvedError:
            # Either nothing is left here, or something here has no bound.
            uppers = [leftover.upper for leftover in findings.leftovers]
            if self.energy.kinked:
                with working_precision(BASE_BITS):
                    ranges = (point.bounds([point.stratum.objective]) for point in findings.points)
                    uppers += [high for ((_, high),) in ranges if not high.is_finite()]
            if not all(upper < attained for upper in uppers):
                raise
            return None

    def density(self, side: Interval, digits: int) -> Density:
        """The density whose `DISTANCE` lies in this interval."""
        low, high = side
        near = Number.enclosing(low, high, digits=digits)
        far = Number.enclosing(ONE - high, ONE - low, digits=digits)
        return Density(far, near) if self.mirrored else Density(near, far)


@dataclass(frozen=True)
class BestConstants:
    """An enclosure of the largest `value` of a constant, and of the densities that attain it.

    If `isolated`, each of the `maximizers` is proved to be one. If not, they enclose all there are.
    """

    value: Interval
    maximizers: tuple[Density, ...]
    isolated: bool


def search_halves(model: DenseModel, digits: int, *, prune: bool) -> list[Half]:
    """Both halves, searched. Without `prune`, their findings hold every stationary point."""
    bits = bits_for(digits)
    return [Half.of(model, bits, mirrored=mirrored, prune=prune) for mirrored in (False, True)]


def best_constants(halves: Sequence[Half], digits: int) -> BestConstants:
    """The better half wins. A tie needs a proof, and without one the result is not isolated."""
    bits = bits_for(digits)
    leaders = _leaders(halves, bits)
    tied = len(leaders) > 1 and _is_mirror_image(*halves)
    while len(leaders) > 1 and not tied and bits < _TIE_BITS:
        bits *= 4
        leaders = _leaders(halves, bits)
    with working_precision(bits + 64):
        found = [
            half.density(side, digits)
            for half, best in leaders
            for (side,) in (*best.boxes, *best.regions)
        ]
        low = max(best.value[0].lower() for _, best in leaders)
        high = max(best.value[1].upper() for _, best in leaders)
    isolated = all(best.isolated for _, best in leaders) and (len(leaders) == 1 or tied)
    return BestConstants((low, high), tuple(sorted(found, key=by_density)), isolated)


def by_density(point: Density) -> tuple[mpf, mpf]:
    """A sort key that also separates densities that round to 1."""
    return point.density.lower, -point.complement.upper


def _leaders(halves: Sequence[Half], bits: int) -> list[tuple[Half, Maximum]]:
    """The halves that may hold a maximiser."""
    values = [half.findings.attained for half in halves]
    attained = max(filter(arb.is_finite, values), default=NAN)
    maxima = [(half, best) for half in halves if (best := half.maximum(bits, attained))]
    if not maxima:
        raise UnresolvedError("the search found no best constant density; simplify h")
    return [
        (half, best)
        for half, best in maxima
        if not any(best.value[1] < other.value[0] for _, other in maxima)
    ]


def _is_mirror_image(first: Half, second: Half) -> bool:
    """Whether the objective is symmetric about u = 1/2, which proves that the halves tie.

    That is so for two-stars on their line of transition.
    """
    from ergmsym.engine.expressions.symbolic import to_sympy

    return bool(to_sympy(first.energy - second.energy).expand() == 0)


def _may_lie_within(point: CriticalPoint, radius: arb) -> bool:
    """False only for a point that is proved to lie past the seam, or at the very end of [0, 1].

    A kink of h can lie at the end, as that of pos(x − 1) does at u = 1.
    """
    (distance,) = point.root.enclosure
    at_end = distance.contains(0) and point.refined().rationals == {DISTANCE: Fraction(0)}
    return not (at_end or distance > radius)


def _cover_the_end(problem: Maximization, found: SearchResult) -> None:
    """Prove that the objective rises on [0, `_END`], or else leave that interval undecided.

    If it rises, no maximiser lies at the end itself. The entropy's slope is infinite there, but a
    root or a logarithm in h can outweigh it.
    """
    box = ((ZERO, _END),)
    slope = derivative(problem.objective, DISTANCE)
    if not interval_function([slope], [DISTANCE])(box)[0][0] > 0:
        found.leftovers.append(Leftover(box, NAN))
        value = problem.attained_in(((_END, _END),)).lower()
        found.attained = max(filter(arb.is_finite, (found.attained, value)), default=NAN)


def _bounded(leftover: Leftover, own_energy: Expr) -> Leftover:
    """The leftover, with an upper bound where intervals gave none, as for w·log w at 0.

    S(w) ≤ w(1 − log w), which rises with w, so its value at the right end bounds the entropy.
    """
    ((_, high),) = leftover.box
    if leftover.upper.is_finite() or not high < 0.5:
        return leftover
    ((_, most),) = interval_function([own_energy], [DISTANCE])(leftover.box)
    return leftover._replace(upper=most + high * (1 - high.log()) / 2)
