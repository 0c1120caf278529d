"""The model as it was understood, which opens every result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmsym.model.constraint import Event
from ergmsym.model.models import BaseModel
from ergmsym.render.document import Cell, Facts

if TYPE_CHECKING:
    from ergmsym.model.measure import Measure


def describe_model(model: BaseModel, *settings: tuple[str, Cell]) -> Facts:
    """The motifs, h and the parameters, followed by a verb's own `settings` such as n and p."""
    rows: list[tuple[str, Cell]] = [
        (symbol.name, f"{motif.name} ({motif.vertices} vertices, {len(motif.edges)} edges)")
        for symbol, motif in zip(model.variables, model.motifs, strict=True)
    ]
    rows += [(f"columns of {m.name}", str(m.columns)) for m in model.motifs if m.columns]
    rows += [("h", model.template), *model.values.items(), *settings]
    return Facts(rows, model.scaling.title)


def describe_measure(measure: Measure, *settings: tuple[str, Cell]) -> Facts:
    """The model at finite p, with its n and, if it is sparse, its p."""
    size: list[tuple[str, Cell]] = [("n", measure.n or "∞")]
    if measure.scaling.takes_p:
        size.append(("p", measure.p))
    return describe_model(measure.model, *size, *settings)


def describe_tail(tail: Event, *settings: tuple[str, Cell]) -> Facts:
    """The motifs and their excesses, followed by a verb's own `settings`."""
    rows: list[tuple[str, Cell]] = [
        (x.name, (f"{motif.name}, with excess ", excess))
        for x, motif, excess in zip(tail.variables, tail.motifs, tail.excess, strict=True)
    ]
    degree = max(motif.max_degree for motif in tail.motifs)
    return Facts([*rows, *settings], f"Upper tail x ≥ 1 + s, Δ = {degree}")
