"""A certified free energy, with its optimisers."""

from collections.abc import Iterator, Sequence

from ergmsym.engine.certified.number import Number
from ergmsym.model.hypotheses.checker import Hypotheses, Verdict
from ergmsym.model.models import Model
from ergmsym.render.document import Block, Cell, Facts, Note, Table
from ergmsym.render.views.model import describe_model
from ergmsym.sparse.free_energy import Solution
from ergmsym.sparse.limit_density import limit_density
from ergmsym.sparse.planted_problem import Optimizer, Status

_LONGEST_EXACT = 160

MEANINGS = {
    Status.CERTIFIED: "every optimiser is listed, and every digit is proved",
    Status.ENCLOSED: "every optimiser lies in a listed box, but is not isolated or told apart",
}


def describe(result: Solution) -> Iterator[Block]:
    yield describe_model(result.model)
    yield describe_densities(result.model)
    yield describe_hypotheses(result.hypotheses)
    name = "sup" if result.is_free_energy is False else "ψ"
    if result.psi is None:
        yield Note(f"{name} = +∞ (unbounded), along {result.unbounded_along}")
    else:
        yield Note((f"{name} = ", *with_exact(result.psi)))
        yield from describe_optimizers(result.optimizers, result.status)
    if result.local_maxima:
        rows = [[m.phase, *m.sizes.values(), m.value, m.gap] for m in result.local_maxima]
        yield Table(
            ["phase", *result.local_maxima[0].sizes, "value", "gap"], rows, "Losing local maxima"
        )
    elif result.local_maxima is not None:
        yield Note("No losing local maximum was found.")
    if result.is_free_energy is False:
        yield Note("A hypothesis fails: this supremum is NOT the free energy of the model.")
    elif result.is_free_energy is None:
        undecided = " and ".join(result.hypotheses.named(Verdict.UNDECIDED))
        yield Note(f"This supremum is the free energy only if the hypothesis {undecided} holds.")


def describe_densities(model: Model) -> Facts:
    rows = [(f"T_{m.name}", limit_density(m, model.degree)) for m in model.motifs]
    return Facts(rows, "Densities with a clique a and a hub b")


def describe_hypotheses(hypotheses: Hypotheses) -> Facts:
    rows = [(name, f"{hypotheses[name]}: {why}") for name, why in hypotheses.reasons.items()]
    return Facts(rows, "Hypotheses")


def describe_optimizers(optimizers: Sequence[Optimizer], status: Status) -> Iterator[Block]:
    for optimizer in optimizers:
        rows = [(name, with_exact(size)) for name, size in optimizer.sizes.items()]
        yield Facts(rows, f"Optimiser: {optimizer.phase}")
    yield Note(f"Status: {status} ({MEANINGS[status]})")


def with_exact(number: Number) -> tuple[Cell, ...]:
    """The digits, and the closed form where it says more."""
    exact = number.exact
    if exact is None:
        return (number,)
    text = str(exact)
    if len(text) > _LONGEST_EXACT:
        return number, " (its exact form is too long to show)"
    return (number, " (exact)") if text == str(number) else (number, " = ", exact)
