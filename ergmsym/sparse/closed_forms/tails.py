"""One motif's upper tail rate φ, as a function of the excess s."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from ergmsym.engine.certified.number import Number
from ergmsym.engine.certified.strata import faces
from ergmsym.engine.exact.numbers import number_of
from ergmsym.engine.exact.values import ImplicitValue
from ergmsym.engine.expressions.algebra import ONE, ZERO
from ergmsym.engine.expressions.nodes import Constant, Symbol
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.engine.expressions.transform import substitute
from ergmsym.graphs.motifs.family import sparse_degree
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.constraint import Event
from ergmsym.sparse.closed_forms.branches import branches_of
from ergmsym.sparse.closed_forms.comparison import Outcome, compare, phase_of
from ergmsym.sparse.closed_forms.confirmation import DIGITS, Optimum, confirm
from ergmsym.sparse.closed_forms.formulas import Formulas
from ergmsym.sparse.closed_forms.inequalities import Inequality
from ergmsym.sparse.closed_forms.pieces import TailPiece
from ergmsym.sparse.closed_forms.region import Region
from ergmsym.sparse.closed_forms.statement import cases_latex
from ergmsym.sparse.closed_forms.switch import SIZE, hub_to_clique
from ergmsym.sparse.limit_density import A, B, LimitDensity, limit_density
from ergmsym.sparse.planting import CliqueHub
from ergmsym.sparse.tails import joint_tail
from ergmsym.support.errors import LimitError, UnresolvedError
from ergmsym.support.phase import Phase
from ergmsym.support.result import PYTHON_ONLY, Result

_EXCESS, _THRESHOLD = Symbol("s", True), Symbol("#threshold", True)


@dataclass(frozen=True)
class TailRate(Result):
    """φ(s) for s > 0. The hub is optimal up to `threshold`, and the clique from there on."""

    view = "tail_rate"

    motif: Motif = field(metadata=PYTHON_ONLY)
    pieces: tuple[TailPiece, ...]
    threshold: Number | None

    def latex(self) -> str:
        """φ(s) as a `cases` environment of amsmath."""
        return cases_latex(r"\varphi(s)", r"\min", self.pieces)


def tail_rate(motif: Motif, *, digits: int = 15) -> TailRate:
    """Derive the pieces. Raises `UnresolvedError` if the certified search does not confirm them."""
    problem = _Problem(limit_density(motif, sparse_degree([motif])), motif)
    try:
        return TailRate(motif, *_confirmed(problem, digits))
    except (UnresolvedError, ArithmeticError, LimitError) as error:
        raise UnresolvedError(f"no closed form in s: {error}; give a value with --excess") from None


@dataclass(frozen=True)
class _Problem:
    """Many motifs of a table have one density, and share a derivation."""

    density: LimitDensity
    motif: Motif = field(compare=False)


@lru_cache(maxsize=256)
def _confirmed(problem: _Problem, digits: int) -> tuple[tuple[TailPiece, ...], Number | None]:
    def searched(values: dict[str, Fraction]) -> Optimum:
        tail = Event.upper_tail([problem.motif], [Constant(values[_EXCESS.name])])
        found = joint_tail(tail, digits=DIGITS)
        return Optimum(found.phi, found.optimizers)

    pieces, threshold = _derived(problem.density, digits)
    confirm(pieces, to_sympy(_EXCESS) > 0, [_EXCESS.name], searched, sense=-1, digits=digits)
    return pieces, threshold


def _derived(density: LimitDensity, digits: int) -> tuple[tuple[TailPiece, ...], Number | None]:
    region = Region()
    first, count = density.factors[0], len(density.factors)
    alike = set(density.factors) == {first}
    level = density.expression - 1 - _EXCESS
    if alike:
        level = first.expression - (1 + _EXCESS) ** (ONE / count)
    # One convex density is always reached most cheaply on an axis.
    strata = [
        leaf
        for face in faces(-CliqueHub.cost, (B, A), [level])
        for leaf in face.leaves()
        if leaf.crests and (len(leaf.variables) == 1 or (not alike and A in level.symbols))
    ]
    branches, threshold = branches_of(strata, region), None
    if alike and first.clique:
        root = hub_to_clique(first)
        excess = substitute(density.expression, {A: SIZE**2, B: ZERO}) - 1
        threshold = number_of(ImplicitValue(excess, root.system.equations, [SIZE], root.at), digits)
        sides = {branch: 1 if phase_of(branch) is Phase.CLIQUE else -1 for branch in branches}
        conditions = {
            branch: [(Inequality(_EXCESS, side, _THRESHOLD, False),), *((n,) for n in branch.needs)]
            for branch, side in sides.items()
        }
        outcome = Outcome(conditions, thresholds={_THRESHOLD: threshold})
    else:
        outcome = compare(branches, region)
    formulas = Formulas(outcome, region)
    pieces = tuple(
        TailPiece(*formulas.piece(b), formulas.of(-b.value, b)) for b in outcome.conditions
    )
    return pieces, threshold
