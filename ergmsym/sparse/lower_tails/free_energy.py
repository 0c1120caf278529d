"""The free energy of an antiferro model: a sharp number where symmetry is shown, else a bracket.

For a continuous, non-increasing h, the logarithm of E exp(n²p·h(x)), over n²p, tends to

    ψ = max over 0 ≤ W ≤ 1 of h(t(F_1, W), …) − ∫ℓ(W)/2.

For the copies of one motif, that follows from its lower tail by Varadhan's lemma. For several
motifs, ψ is only the mean-field value.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import numpy as np
from flint import arb

from ergmsym.engine.certified.balls import BASE_BITS, NAN, ZERO, bits_for, working_precision
from ergmsym.engine.certified.boxes import power_of_two
from ergmsym.engine.certified.branch_and_bound import Leftover, search
from ergmsym.engine.certified.intervals import interval_function
from ergmsym.engine.certified.maximization import Maximization, never_equal
from ergmsym.engine.certified.maximum import Maximum, refine_maximum
from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.ranges import positive_on
from ergmsym.engine.certified.strata import Stratum
from ergmsym.engine.expressions.algebra import Expr, call
from ergmsym.engine.expressions.transform import derivative, substitute
from ergmsym.engine.formulas.parameter_box import Chart
from ergmsym.engine.formulas.shape import FALLS, FLAT, Shape
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.graphs.motifs.sidorenko import is_odd_cycle, is_sidorenko
from ergmsym.model.hypotheses.checker import Verdict, failure
from ergmsym.model.measure import Measure, check_finite_domain
from ergmsym.model.models import AntiferroModel
from ergmsym.sparse.lower_tails.rate import (
    BROKEN_REASON,
    OPEN_REASON,
    SIDORENKO,
    SPEED,
    ZHAO,
    connected_demand,
)
from ergmsym.sparse.lower_tails.witnesses import TINY_P, trials
from ergmsym.sparse.lower_tails.zhao import bound_past_constants, ell, uniform_from
from ergmsym.support.errors import UnresolvedError
from ergmsym.support.result import PYTHON_ONLY, Symmetry
from ergmsym.variational.mean_field import MeanFieldObjective
from ergmsym.variational.solution import GraphonSolution
from ergmsym.variational.variance_bound import POISSON, VarianceBound, Y
from ergmsym.variational.witness import Witness

# Nearer than this to 0, the search over constants gives way to a bound.
_END = power_of_two(-(2**32))
_MOST_CUTS = 200
# The values of q at which the tail of an odd cycle is bounded.
_CYCLE_STAIRS = (0.1, 0.15, 0.18, 0.2, 0.22, 0.235, 0.25)


@dataclass(frozen=True)
class Constant:
    """The graph G(n, `density`·p)."""

    density: Number


@dataclass(frozen=True)
class AntiferroSolution(GraphonSolution[Constant]):
    """`psi` is the limit of Λ over the `speed`, and `monotone` says whether h is non-increasing.

    `is_free_energy` is True by a theorem, False if h increases somewhere, and otherwise None.
    """

    view = "antiferro_solution"

    speed: str
    monotone: Verdict
    is_free_energy: bool | None
    model: AntiferroModel = field(metadata=PYTHON_ONLY, repr=False)

    def __json__(self) -> dict[str, Any]:
        """The speed stands beside ψ, whose unit it is."""
        shown = (each.name for each in fields(self) if each.metadata.get("json", True))
        return {name: getattr(self, name) for name in ("psi", "speed", *shown)}

    def latex(self) -> str:
        return " ".join([r"\psi", *self.psi.latex_relation()])


def antiferro_free_energy(
    model: AntiferroModel, *, digits: int = 15, outside_theorem: bool = False
) -> AntiferroSolution:
    """ψ to `digits` digits if the model is shown to be symmetric, and otherwise a bracket."""
    problem = AntiferroProblem(model, digits)
    if problem.monotone is Verdict.FAILS and not outside_theorem:
        raise failure({"monotone": "h increases somewhere, and an antiferro model's h may not"})
    constants, witness = problem.constants, None
    (low, high), (upper, reason) = constants.value, problem.upper_bound()
    symmetry = Symmetry.SYMMETRIC
    if not upper < low:
        if not upper.is_finite():
            raise UnresolvedError("h was not shown to be bounded above on [0, 1]; simplify h")
        high, symmetry, reason = max(upper, high), Symmetry.UNDECIDED, OPEN_REASON
        if witness := problem.witness(thorough=True):
            symmetry, reason = Symmetry.BROKEN, BROKEN_REASON
    with working_precision(problem.bits):
        psi = Number.enclosing(witness.value.ball if witness else low, high, digits=digits)
        sides = sorted(side for (side,) in (*constants.boxes, *constants.regions))
        optimizers = tuple(Constant(Number.enclosing(*side, digits=digits)) for side in sides)
    by_theorem = problem.monotone is Verdict.HOLDS and len(model.motifs) == 1
    return AntiferroSolution(
        psi=psi,
        speed=SPEED,
        symmetry=symmetry,
        reason=reason,
        optimizers=optimizers,
        status="certified" if constants.isolated and upper < low else "enclosed",
        best_constant=Number.enclosing(*constants.value, digits=digits),
        witness=witness,
        monotone=problem.monotone,
        is_free_energy=False if problem.monotone is Verdict.FAILS else by_theorem or None,
        model=model,
    )


def gain_of_constant(model: AntiferroModel, u: Expr) -> Expr:
    """h(u^e(F_1), …)."""
    pairs = zip(model.variables, model.motifs, strict=True)
    return substitute(model.expression, {x: u ** len(motif.edges) for x, motif in pairs})


class AntiferroProblem:
    """A model's best `constants`, to `digits` digits, and the two ways to judge them."""

    def __init__(self, model: AntiferroModel, digits: int) -> None:
        model.require_values()
        if model.formula.restrictions:
            check_finite_domain(model, np.zeros(len(model.motifs)))
        self.model, self._digits, self.bits = model, digits, bits_for(digits) + BASE_BITS
        self.monotone = _is_non_increasing(model)
        self.constants = self._best_constants()

    def upper_bound(self, tolerance: float = 1e-3) -> tuple[arb, str]:
        """A bound on the graphons that may beat every constant, and why if there are none."""
        model, (low, _), upper = self.model, self.constants.value, arb("inf")
        falls = self.monotone is Verdict.HOLDS
        if falls and all(map(is_sidorenko, model.motifs)):
            return -upper, SIDORENKO
        with working_precision(BASE_BITS):
            if falls and (upper := bound_past_constants(model, low, tolerance)) < low:
                return upper, ZHAO
            if (upper := min(upper, VarianceBound(model, POISSON).past(low, tolerance))) < low:
                return upper, "closed gap: the variance bound is attained by a constant"
            upper = min(upper, self._by_tails()) if falls else upper
        return upper, "closed gap: only tails that are symmetric are worth their cost"

    def witness(self, *, thorough: bool) -> Witness | None:
        """A block matrix that provably beats every constant, if one is found."""
        model, found = self.model, None
        h = interval_function([model.expression], model.variables)
        _, best = self.constants.value

        def objective() -> MeanFieldObjective:
            return MeanFieldObjective(Measure.of(model, p=TINY_P))

        with working_precision(self.bits):
            for trial in trials(model.motifs, objective, thorough=thorough):
                densities = map(trial.density, model.motifs)
                ((least, most),) = h([(max(t.lower(), ZERO), t.upper()) for t in densities])
                if (value := least.union(most) - trial.cost) > best:
                    best, found = value, trial.witness(value, self._digits)
        return found

    def _by_tails(self) -> arb:
        """The same bound, for a non-increasing h, from what each lower tail costs.

        Let q be the least t(F, W)^(1/e(F)) among the components of the motifs. Then h is no larger
        than at the constant q. So W can beat that constant only if that component's tail is not
        symmetric at q, and then q lies on one of its `_stairs`.
        """
        gain = interval_function([gain_of_constant(self.model, Y)], [Y])
        parts = (part for motif in self.model.motifs for part in motif.components())
        steps = (step for part in parts if not is_sidorenko(part) for step in _stairs(part))
        bounds = [gain([(q, q)])[0][1] - cost / 2 for q, cost in steps]
        return max(each.upper() if each.is_finite() else arb("inf") for each in bounds)

    def _best_constants(self) -> Maximum:
        """The search runs a little past 1, where a constant gains nothing more and costs more."""
        gain = gain_of_constant(
            self.model, Y if self.monotone is Verdict.HOLDS else call("min", Y, 1)
        )
        problem, bits = Maximization(gain - POISSON.value / 2, (Y,)), bits_for(self._digits)
        found = search(problem, [Stratum(problem.objective, (Y,))], arb(9 / 8), bits)
        gains = interval_function([gain], [Y])
        with working_precision(self.bits):
            # The search sees only stationary points, and intervals do not bound u log u at 0.
            for k, (box, upper, _) in enumerate(found.leftovers):
                if not upper.is_finite() and box[0][1] < 1:
                    found.leftovers[k] = Leftover(box, gains(box)[0][1] - ell(box[0][1]) / 2)
            end = ((ZERO, _END),)
            found.leftovers.append(Leftover(end, gains(end)[0][1] - ell(_END) / 2))
            values = found.attained, problem.attained_in(((_END, _END),)).lower()
            found.attained = max(filter(arb.is_finite, values), default=NAN)
        return refine_maximum(problem, found, bits, never_equal)


@cache
def _stairs(connected: Motif) -> list[tuple[arb, arb]]:
    """Ranges of q up to where the tail is symmetric: the start of each, and the cost at its end."""
    start, steps = ZERO, []
    ends = _CYCLE_STAIRS if is_odd_cycle(connected) else ()
    for end in map(arb, (*ends, math.nextafter(uniform_from(len(connected.edges)), 1))):
        cost, theorem = connected_demand(connected, end, tolerance=0.02)
        steps.append((start, cost.lower()))
        if theorem:
            break
        start = end
    return steps


@working_precision(BASE_BITS)
def _is_non_increasing(model: AntiferroModel) -> Verdict:
    """Whether h is continuous on x ≥ 0 and never increases: by its form, or else by its slopes."""
    h, variables = model.expression, model.variables
    shape = Shape(variables, Chart())
    if shape.trend(h) in (FLAT, FALLS):
        return Verdict.HOLDS
    signs = [
        positive_on(-derivative(h, x), variables, shape.box, strictly=False, budget=_MOST_CUTS)
        for x in variables
    ]
    if any(sign.witness for sign in signs):
        return Verdict.FAILS
    proved = shape.is_continuous(h) and all(sign.proved for sign in signs)
    return Verdict.HOLDS if proved else Verdict.UNDECIDED
