"""The limit's two problems for the tracer: the free energy ψ, and the tail's rate φ."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

from ergmsym.engine.certified.balls import BASE_BITS, working_precision
from ergmsym.engine.expressions.algebra import Expr, UndefinedError
from ergmsym.engine.expressions.rewriting import is_affine
from ergmsym.engine.expressions.transform import substitute
from ergmsym.engine.formulas.parameter_box import ParameterBox, Side
from ergmsym.engine.tracer.axes import Axis, read_axes
from ergmsym.engine.tracer.family import ModelProblem, PhasePiece
from ergmsym.engine.tracer.programs.active_sets import Program, Sheet
from ergmsym.engine.tracer.programs.program_family import Optimum, ProgramProblem
from ergmsym.engine.tracer.results import Exclusion
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.constraint import Event
from ergmsym.model.hypotheses.checker import Checker, Verdict, check_hypotheses
from ergmsym.model.models import Model
from ergmsym.sparse.free_energy import Solution, escape_path, free_energy
from ergmsym.sparse.planted_problem import PlantedProblem
from ergmsym.sparse.tails import Tail, joint_tail, tail_problem
from ergmsym.support.errors import InputError, UnresolvedError
from ergmsym.support.limits import as_list

if TYPE_CHECKING:
    from ergmsym.engine.certified.number import Number

_FLOAT_DIGITS = 17


class FreeEnergyProblem(ProgramProblem, ModelProblem[Model]):
    def __init__(self, model: Model, axes: tuple[Axis, ...], *, outside_theorem: bool) -> None:
        self.model, self.outside_theorem = model, outside_theorem
        planted = PlantedProblem.of_model(model)
        self.planting, faces = planted.planting, [face.variables for face in planted.strata]
        super().__init__(_program(planted, axes), axes, faces)

    def describe(self, sheet: Sheet) -> PhasePiece:
        return PhasePiece(self.planting.phase(sheet.stratum.variables))

    def solve(self, values: Sequence[Expr]) -> Optimum | None:
        with suppress(InputError, UnresolvedError):
            found = free_energy(self.at(values), digits=_FLOAT_DIGITS, outside_theorem=True)
            return None if found.psi is None else _optimum(found.psi, found)
        return None

    def excluded(self, point: Sequence[float]) -> Exclusion | None:
        try:
            model = self.at(point)
            hypotheses = check_hypotheses(model)
        except InputError:
            return Exclusion.UNDEFINED
        with working_precision(BASE_BITS):
            if hypotheses.growth is not Verdict.HOLDS and escape_path(
                PlantedProblem.of_model(model)
            ):
                return Exclusion.UNBOUNDED
        fails = hypotheses.named(Verdict.FAILS) and not self.outside_theorem
        return Exclusion.OUTSIDE if fails else None

    def clears(self, low: Sequence[float], high: Sequence[float]) -> bool | None:
        if self._proves(low, high):
            return True
        # A proof that fails at a single point, such as this corner, fails on any box.
        return False if self._proves(high, high) or self._proves(low, low) else None

    def _proves(self, low: Sequence[float], high: Sequence[float]) -> bool:
        # The hypotheses survive mixing two functions h, so then the corners speak for the box.
        mixes = is_affine(self.model.expression, self.program.parameters)
        with suppress(InputError, UndefinedError):
            checker = self._checker(self.spans(low, high))
            return checker.is_defined and (mixes or checker.doubt() is None)
        return False

    def _checker(self, spans: Sequence[Axis]) -> Checker:
        box = ParameterBox({span.symbol: Side(span.low, span.high) for span in spans})
        return Checker(self.model, box.chart())

    def caveat(self) -> str | None:
        if self.outside_theorem:
            return "Wherever a hypothesis fails, this supremum is NOT the free energy of the model."
        undecided: set[str] = set()
        for point in product(*(axis.nodes(3).tolist() for axis in self.axes)):
            with suppress(InputError):
                hypotheses = check_hypotheses(self.at(point))
                if not hypotheses.named(Verdict.FAILS):
                    undecided.update(hypotheses.named(Verdict.UNDECIDED))
        names = " and ".join(sorted(undecided))
        return (
            f"This is the free energy only where the hypothesis {names} holds." if names else None
        )

    def check(self, values: Sequence[object]) -> None:
        hypotheses = check_hypotheses(self.at(values))
        if not self.outside_theorem:
            hypotheses.refuse_failure()

    def floors(self, spans: Sequence[Axis]) -> Sequence[int]:
        monotone = self._checker(spans).monotone.verdict is Verdict.HOLDS
        return self.planting.floors if monotone else super().floors(spans)


class TailProblem(ProgramProblem):
    """Each of `excess` is a constant, or the symbol of an axis."""

    optimum = "phi"
    sign = -1

    def __init__(
        self, motifs: Sequence[Motif], excess: dict[str, Expr], axes: tuple[Axis, ...]
    ) -> None:
        self.motifs, self.excess = motifs, list(excess.values())
        self.settings = [(name, value) for name, value in excess.items() if not value.symbols]
        planted = tail_problem(Event.upper_tail(motifs, self.excess))
        self.planting = planted.planting
        super().__init__(_program(planted, axes), axes)

    def describe(self, sheet: Sheet) -> PhasePiece:
        """With several motifs, a phase has a region for each set of those that bind."""
        on_face = dict.fromkeys(sheet.stratum.at_zero, 0)
        binding = [
            motif.name
            for motif, slack in zip(self.motifs, self.program.constraints, strict=True)
            if substitute(slack, on_face) in sheet.stratum.active
        ]
        return PhasePiece(
            self.planting.phase(sheet.stratum.variables),
            ", ".join(binding) if len(self.motifs) > 1 else "",
        )

    def solve(self, values: Sequence[Expr]) -> Optimum | None:
        point = dict(zip(self.program.parameters, values, strict=True))
        with suppress(UnresolvedError):
            excess = [substitute(s, point) for s in self.excess]
            found = joint_tail(Event.upper_tail(self.motifs, excess), digits=_FLOAT_DIGITS)
            return _optimum(found.phi, found)
        return None

    def clears(self, low: Sequence[float], high: Sequence[float]) -> bool:
        return True

    def floors(self, spans: Sequence[Axis]) -> Sequence[int]:
        return self.planting.floors


def _program(planted: PlantedProblem, axes: Sequence[Axis]) -> Program:
    parameters = tuple(axis.symbol for axis in axes)
    return Program(planted.objective, planted.variables, parameters, planted.slacks)


def _optimum(value: Number, found: Solution | Tail) -> Optimum:
    best, *others = found.optimizers
    return Optimum(
        value, tuple(best.sizes.values()), best.phase, found.status == "certified" and not others
    )


def read_varied_excess(
    motifs: Sequence[Motif], excess: object, vary: object
) -> tuple[dict[str, Expr], tuple[Axis, ...]]:
    """Each excess by name, as a constant or as the symbol of one of the axes.

    `excess` gives those that are not varied: by name, in order, or in a list of one a motif,
    whose varied entries are ignored.
    """
    count = len(motifs)
    names = ["s"] if count == 1 else [f"s{k}" for k in range(1, count + 1)]

    def known(name: object) -> str:
        text = str(name).replace("_", "")
        if text not in (*names, "s1"):
            raise InputError(f"the tail has no excess {name!r}; use {', '.join(names)}")
        return names[0] if text == "s1" else text

    axes = read_axes(vary, known)
    varied = {axis.name: axis for axis in axes}
    fixed = [name for name in names if name not in varied]
    if isinstance(excess, Mapping):
        given = {known(name): value for name, value in excess.items()}
        if both := given.keys() & varied.keys():
            raise InputError(f"{min(both)} is both set and varied; do only one")
    else:
        listed = [] if excess is None else as_list("the excesses", excess)
        if len(listed) not in (0, count, len(fixed)):
            raise InputError(f"{len(listed)} excesses fit no motifs here; give one for each motif")
        given = dict(zip(names if len(listed) == count else fixed, listed, strict=False))
    if missing := [name for name in fixed if name not in given]:
        raise InputError(
            f"no value for {', '.join(missing)}; give one with --excess or --set {missing[0]}=…"
        )
    starts = [varied[s].low if s in varied else given[s] for s in names]
    lowest = Event.read_tail(motifs, starts).excess
    pairs = zip(names, lowest, strict=True)
    return {s: varied[s].symbol if s in varied else value for s, value in pairs}, axes
