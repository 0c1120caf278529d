"""With triangles and 2-stars together, a clique and a hub can coexist."""

import math
from functools import partial

import numpy as np

import ergmsym as es
from ergmsym.claims.checks import check, estimated, proved
from ergmsym.claims.evidence import Claim, Findings, Formula
from ergmsym.claims.float_search import Switch, find_switches, kind_of_change, search, succession
from ergmsym.engine.tracer.results import PhaseScan
from ergmsym.model.models import Model

MODELS = {
    "logs": es.Model(["P3", "K3"], "0.7*log(x1) + beta*log(x2)"),
    "roots": es.Model(["P3", "K3"], "pos(x1-1)^(1/2) + beta*pos(x2-1)^(1/3)"),
}
RANGE = (0.02, 6.0)
# A continuous transition gains only the square of the distance from it, which floats resolve
# from a distance of about 1e-4.
WIDTH = 1e-3

# Each change of phase, with its kind.
Changes = list[tuple[Switch, str]]


def predict() -> list[PhaseScan]:
    scans = [es.phases(model, vary={"beta": RANGE}) for model in MODELS.values()]
    return [scan for scan in scans if isinstance(scan, PhaseScan)]


def measure(seed: int) -> list[Changes]:
    nodes = np.linspace(*RANGE, 12).tolist()
    return [
        [(s, _kind(model, s)) for s in find_switches(partial(_phase, model), nodes, WIDTH)]
        for model in MODELS.values()
    ]


def _phase(model: Model, beta: float) -> str:
    return search(model.at(beta=beta)).phase


def _kind(model: Model, switch: Switch) -> str:
    def step(margin: float) -> float:
        ends = (search(model.at(beta=beta)) for beta in (switch.low - margin, switch.high + margin))
        return math.dist(*((peak.a, peak.b) for peak in ends))

    return kind_of_change(step(0), step(16 * WIDTH))


def compare(scans: list[PhaseScan], measured: list[Changes]) -> Findings:
    for name, scan, changes in zip(MODELS, scans, measured, strict=True):
        yield Formula(f"h of P3, K3, with {name}", MODELS[name].h)
        for transition, (switch, kind) in zip(scan.transitions, changes, strict=False):
            which = f"{transition.below} → {transition.above}, {name}"
            place = proved(transition.at["beta"])
            yield check(f"β at {which}", place, switch.place, switch.bracket)
            yield check(f"kind of {which}", proved(transition.kind), estimated(kind))
        yield check(
            f"phases, {name}",
            proved(succession([(t.below, t.above) for t in scan.transitions])),
            estimated(succession([(s.below, s.above) for s, _ in changes])),
        )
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
