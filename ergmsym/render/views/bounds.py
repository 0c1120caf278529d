"""Convex bounds on ψ or φ."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Cell, Facts, Note
from ergmsym.render.views.model import describe_model
from ergmsym.variational.convex.result import Bounds


def describe(result: Bounds) -> Iterator[Block]:
    stated = describe_model(result.model)
    if result.excess is not None:
        pairs = zip(stated.rows, result.excess, strict=False)
        tails = [(x, (motif, ", excess ", excess)) for (x, motif), excess in pairs]
        stated = Facts(tails, f"Upper tail, Δ = {result.model.degree}")
    yield stated
    symbol, attained = ("ψ", "lower") if result.quantity == "psi" else ("φ", "upper")
    # A shorter decimal could be rounded to the wrong side.
    rows: list[tuple[str, Cell]] = [
        ("lower", repr(result.lower)),
        ("upper", repr(result.upper)),
        ("gap", f"{result.upper - result.lower:.2g}"),
        (f"{attained} attained at", ("a = ", result.a, ", b = ", result.b)),
        ("convex programs", result.programs),
    ]
    yield Facts(rows, f"Bounds on {symbol}")
    if result.hypotheses and not result.hypotheses.hold:
        yield Note("Not every hypothesis is known to hold, so ψ may not be the free energy.")
