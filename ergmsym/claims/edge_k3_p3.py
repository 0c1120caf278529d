"""With triangles and 2-stars together, a clique and a hub can coexist."""

import math
from functools import partial
from typing import cast

import numpy as np

import ergmsym as es
from ergmsym.claims.checks import check, estimated, proved, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula
from ergmsym.claims.float_search import (
    Change,
    best_planting,
    find_changes,
    kind_of_change,
    succession,
)
from ergmsym.engine.tracer.results import PhaseScan
from ergmsym.model.models import Model
from ergmsym.support.result import Phase

MODELS = {
    "logs": es.Model(["P3", "K3"], "0.7*log(x1) + beta*log(x2)"),
    "roots": es.Model(["P3", "K3"], "pos(x1-1)^(1/2) + beta*pos(x2-1)^(1/3)"),
}
RANGE = (0.02, 6.0)
# A continuous transition gains only the square of the distance from it, which floats resolve
# from a distance of about 1e-4.
WIDTH = 1e-3

# Each change of phase, with its kind.
Changes = list[tuple[Change, str]]


def predict() -> list[PhaseScan]:
    scans = [es.phases(model, vary={"beta": RANGE}) for model in MODELS.values()]
    return cast(list[PhaseScan], scans)


def measure(seed: int) -> list[Changes]:
    nodes = np.linspace(*RANGE, 12).tolist()
    return [
        [(s, _kind(model, s)) for s in find_changes(partial(_phase, model), nodes, WIDTH)]
        for model in MODELS.values()
    ]


def _phase(model: Model, beta: float) -> str:
    return best_planting(model.at(beta=beta)).phase


def _kind(model: Model, change: Change) -> str:
    def step(margin: float) -> float:
        ends = (
            best_planting(model.at(beta=beta))
            for beta in (change.low - margin, change.high + margin)
        )
        return math.dist(*((peak.a, peak.b) for peak in ends))

    return kind_of_change(step(0), step(16 * WIDTH))


def compare(scans: list[PhaseScan], measured: list[Changes]) -> Evidence:
    for name, scan, changes in zip(MODELS, scans, measured, strict=True):
        yield NamedFormula(f"h of P3, K3, with {name}", MODELS[name].h)
        # If the two lists differ in length, the check of the phases fails.
        for transition, (change, kind) in zip(scan.transitions, changes, strict=False):
            which = f"{transition.below} → {transition.above}, {name}"
            place = proved(transition.at["beta"])
            yield check(f"β at {which}", place, change.place, change.bracket)
            yield check(f"kind of {which}", proved(transition.kind), estimated(kind))
        yield check(
            f"phases, {name}",
            proved(succession([(t.below, t.above) for t in scan.transitions])),
            estimated(succession([(s.below, s.above) for s, _ in changes])),
        )
        # The two routes could agree on phases among which the mixed one is missing.
        found = any(Phase.MIXED in (change.below, change.above) for change, _ in changes)
        mixed = estimated("occurs" if found else "is missing")
        yield check(f"a mixed phase, {name}", theorem("occurs"), mixed)
        yield scan


CLAIM = Claim(
    "The edge-K3-P3 models have a mixed phase, with a clique and a hub at once, and pass between"
    " phases where `phases` says.",
    "Cook and Dembo, arXiv:2208.06397",
    "Bisection on the phase that scipy finds.",
    predict,
    measure,
    compare,
)
