"""The certified value, against the bounds from convex programs."""

import ergmsym as es
from ergmsym.claims.checks import check, digits, enclosure, proved
from ergmsym.claims.claim import Findings
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.support.errors import UnresolvedError


def findings(subject: Subject) -> Findings:
    solution, psi = subject.sparse("Convex bounds are computed for sparse models only.")
    try:
        bounds = es.bounds(solution.model, outside_theorem=True)
    except UnresolvedError as error:
        raise Inapplicable(f"`bounds` says: {error}.") from None
    value = proved(psi)
    accuracy = digits(value.value), enclosure(psi)
    yield check("lower bound on ψ", value, proved(bounds.lower), *accuracy, relation="≤")
    yield check("upper bound on ψ", value, proved(bounds.upper), *accuracy, relation="≥")
    yield f"The bounds are {bounds.upper - bounds.lower:.2g} apart."


RUNG = Rung(
    "cvxpy",
    "The certified value lies between the bounds from convex programs.",
    "`bounds`, which shares no search with `solve`.",
    findings,
)
