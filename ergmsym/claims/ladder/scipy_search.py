"""The certified value, against a search in floats."""

import numpy as np

from ergmsym.claims.checks import (
    OBJECTIVE_TERMS,
    check,
    converged,
    enclosure,
    estimated,
    proved,
    rounding,
)
from ergmsym.claims.claim import Findings
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.claims.routes.search import (
    LARGEST,
    SMALLEST,
    best_constant,
    objective,
    search,
    vectorised,
)
from ergmsym.dense.free_energy import DenseSolution
from ergmsym.model.symbols import a, b
from ergmsym.sparse.free_energy import Solution


def findings(subject: Subject) -> Findings:
    solution = subject.solved()
    if isinstance(solution, DenseSolution):
        certified, value = solution.best_constant, best_constant(solution.model)
        name, accuracy = "the best constant's value", converged(value)
    else:
        solution, certified = subject.sparse("")
        _require_floats(solution)
        peak = search(solution.model)
        name, value, accuracy = "ψ", peak.value, peak.accuracy
        yield f"Found: {peak.phase}, a = {peak.a:.6g}, b = {peak.b:.6g}."
    floats = rounding(1 + abs(value), OBJECTIVE_TERMS)
    yield check(name, proved(certified), estimated(value), accuracy, floats, enclosure(certified))


def _require_floats(solution: Solution) -> None:
    gain = vectorised([a, b], objective(solution.model))
    for best in solution.optimizers:
        sizes = best.a.upper, best.b.upper
        within = all(not size or SMALLEST <= size <= LARGEST for size in sizes)
        if within and np.isfinite(gain(*(2 * float(size) for size in sizes))):
            return
    raise Inapplicable(
        f"Floats cannot resolve the optimiser: its sizes must be 0 or lie between {SMALLEST:g} and"
        f" {LARGEST:g}, and h must not overflow there."
    )


RUNG = Rung(
    "scipy",
    "A search in floats, given no hint, finds the certified value.",
    "A wide grid, whose best peaks are polished by scipy.",
    findings,
)
