"""The T_F on which every other rung of a sparse model rests."""

import ergmsym as es
from ergmsym.claims import planted_limit
from ergmsym.claims.claim import Findings
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.claims.routes.planted import MOST_VERTICES, component_graphs
from ergmsym.model.models import Model


def findings(subject: Subject) -> Findings:
    model = subject.model
    if not isinstance(model, Model):
        raise Inapplicable("A dense model has no T_F: at a constant density u, x is u^e(F).")
    small = [
        m for m in model.motifs if max(map(len, component_graphs(m)), default=0) <= MOST_VERTICES
    ]
    too_large = f"The sum over all maps takes components of at most {MOST_VERTICES} vertices"
    if not small:
        raise Inapplicable(f"{too_large}.")
    formulas = [es.formula(motif, degree=model.degree) for motif in small]
    measured = [planted_limit.planted_densities(motif, model.degree) for motif in small]
    yield from planted_limit.compare(formulas, measured, small)
    if left_out := [motif.name for motif in model.motifs if motif not in small]:
        yield f"{too_large}, so it leaves out {', '.join(left_out)}."


RUNG = Rung(
    "densities",
    "Each T_F is the limit of x(F) when a clique and a hub are planted.",
    planted_limit.CLAIM.route,
    findings,
)
