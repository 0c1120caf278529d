"""The mean-field optimum, its rivals, and the check against the full matrix."""

from collections.abc import Iterator

from ergmsym.model.hypotheses.checker import Hypotheses, Verdict
from ergmsym.render.document import Block, Facts, Note, Table
from ergmsym.render.views.blocks import (
    block_table,
    optimum_facts,
    other_optima,
    precise,
    size_settings,
)
from ergmsym.render.views.model import describe_model
from ergmsym.variational.full_matrix import FullOptimum
from ergmsym.variational.mean_field import MeanField


def describe(result: MeanField) -> Iterator[Block]:
    measure, (best, *others) = result.measure, result.candidates
    label = measure.scaling.mean_field_name
    yield describe_model(measure.model, *size_settings(measure))
    rows = [(label, precise(result.value)), *optimum_facts(measure, best)]
    if result.upper_bound is not None:
        rows.insert(1, ("upper bound", precise(result.upper_bound)))
    yield Facts(rows, "Mean field (a numerical estimate, not certified)")
    yield block_table(best)
    if others:
        yield other_optima(label, others)
    if result.hypotheses is not None:
        yield from _caveats(result.hypotheses)
    if not best.converged:
        yield Note(
            "The best ascent had not converged; its value is attained, but may not be the top."
        )
    if not result.succeeded:
        yield Note("The value is above its proved upper bound, so it is wrong.")
    if (ascent := result.convex) is not None:
        facts = [
            (label, precise(ascent.value) + ("" if ascent.converged else " (not converged)")),
            ("phase", ascent.phase),
            ("gain over the blocks", f"{ascent.value - best.value:.2g}"),
        ]
        yield Facts(facts, "Convex–concave ascent")
    yield from map(Note, result.notes)
    if result.full is not None:
        yield from _describe_full(label, result.full)


def _caveats(hypotheses: Hypotheses) -> Iterator[Note]:
    for verdict, verb in (Verdict.FAILS, "does not apply"), (Verdict.UNDECIDED, "may not apply"):
        if reasons := [hypotheses.reasons[name] for name in hypotheses.named(verdict)]:
            yield Note(f"The limit theorem {verb}: {'; '.join(reasons)}.")
            return


def _describe_full(label: str, full: FullOptimum) -> Iterator[Block]:
    facts = [
        (label, precise(full.value)),
        ("gain over the blocks", f"{full.gain:.2g}"),
        ("Eldan–Gross residual", f"{full.residual:.2g}"),
        (
            "L² distance",
            f"{full.distance:.4g}, to a clique of {full.clique} and a hub of {full.hub}",
        ),
    ]
    yield Facts(facts, "Full matrix")
    rows = [
        [
            run.start,
            precise(run.value),
            f"{run.residual:.2g}" + ("" if run.converged else " (not converged)"),
            f"{run.distance:.4g}",
            run.iterations,
        ]
        for run in full.runs
    ]
    yield Table(["start", label, "residual", "distance", "steps"], rows, "Ascents")
