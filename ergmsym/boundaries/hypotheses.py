"""The hypotheses of the limit theorem, proved for whole ranges of the parameters at once."""

from collections.abc import Sequence
from fractions import Fraction

from flint import arb

from ergmsym.boundaries.axes import Axis
from ergmsym.certified.balls import NAN, ONE, ZERO
from ergmsym.certified.envelopes import LINEAR, NOTHING, UNIT
from ergmsym.certified.growth import envelope, like
from ergmsym.certified.intervals import interval_function
from ergmsym.certified.precision import BASE_BITS, working_precision
from ergmsym.certified.signs import positive_on
from ergmsym.expressions.fractions import numerator
from ergmsym.expressions.nodes import Expr, Symbol
from ergmsym.expressions.transform import derivative, substitute, terms_of
from ergmsym.model.domain import in_excess, positive_above_one
from ergmsym.model.formula import Restriction
from ergmsym.model.models import Model

# Boxes that the proof of one sign may look at.
BUDGET = 30
# h must be bounded above for x up to this; past it, the growth condition speaks.
MODERATE = arb(2) ** 32


class Throughout:
    """Each answer is true only if it is proved for every value of the parameters in `spans`."""

    def __init__(self, model: Model, spans: Sequence[Axis]) -> None:
        self._model = model
        # Measured in fractions of its range, a parameter is exact at both ends.
        self._fractions = [Symbol(f"(fraction of {span.name})", True) for span in spans]
        self._values = {
            span.symbol: span.low + (span.high - span.low) * fraction
            for span, fraction in zip(spans, self._fractions, strict=True)
        }
        self._h = substitute(model.expression, self._values)
        self._inputs = (*model.variables, *self._fractions)

    def is_defined(self) -> bool:
        return all(map(self._meets, self._model.formula.restrictions))

    def is_monotone(self) -> bool:
        h = self._model.expression
        return all(self._rises(term * weight) for term, weight in terms_of(h)) or self._rises(h)

    def meets_hypotheses(self) -> bool:
        """Those on h, that is; the motifs' degrees do not vary."""
        return self._grows_slowly() and self._is_bounded_above() and self.is_monotone()

    def _rises(self, part: Expr) -> bool:
        """Over one denominator, the slope of x/(1 + x) is plainly positive."""
        slopes = (derivative(part, x) for x in self._model.variables)
        return all(
            any(self._is_positive(form, strictly=False) for form in (slope, numerator(slope)))
            for slope in slopes
        )

    def _grows_slowly(self) -> bool:
        """If h is monotone, its growth is greatest where every x_k is t^(e_k/Δ)."""
        model = self._model
        reach = (like(Fraction(len(motif.edges), model.degree)) for motif in model.motifs)
        sides = [*reach, *[(NOTHING, UNIT)] * len(self._fractions)]
        with working_precision(BASE_BITS):
            _, upper = envelope(self._h, dict(zip(self._inputs, sides, strict=True)))
        return upper is not None and upper.scale < LINEAR

    def _is_bounded_above(self) -> bool:
        with working_precision(BASE_BITS):
            ((_, highest),) = interval_function([self._h], self._inputs)(self._box(MODERATE))
        return bool(highest.is_finite())

    def _meets(self, restriction: Restriction) -> bool:
        base, exponent = restriction.base, restriction.exponent
        if self._is_positive(base, strictly=True):
            return True
        if not restriction.needs_sign:
            return self._is_positive(-base, strictly=True)
        is_root = restriction.kind == "pow" and self._is_positive(exponent, strictly=True)
        return is_root and self._is_positive(base, strictly=False)

    def _is_positive(self, expression: Expr, *, strictly: bool) -> bool:
        """On x ≥ 1. The first try goes by form alone, which holds past the ranges' upper ends."""
        shifted = in_excess(substitute(expression, self._values), self._model.variables)
        if positive_above_one(shifted, self._inputs, strictly=strictly, budget=0).proved:
            return True
        with working_precision(BASE_BITS):
            box = self._box(NAN)
            return positive_on(shifted, self._inputs, box, strictly=strictly, budget=BUDGET).proved

    def _box(self, highest: arb) -> tuple[tuple[arb, arb], ...]:
        sides = [(ZERO, highest)] * len(self._model.variables)
        return (*sides, *[(ZERO, ONE)] * len(self._fractions))
