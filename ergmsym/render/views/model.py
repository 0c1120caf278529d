"""The model as it was understood, which opens every result."""

from ergmsym.model.models import BaseModel, DenseModel
from ergmsym.render.document import Cell, Facts


def describe_model(model: BaseModel, *settings: tuple[str, Cell]) -> Facts:
    """The motifs, h and the parameters, followed by a verb's own `settings` such as n and p."""
    rows: list[tuple[str, Cell]] = [
        (symbol.name, f"{motif.name} ({motif.vertices} vertices, {len(motif.edges)} edges)")
        for symbol, motif in zip(model.variables, model.motifs, strict=True)
    ]
    rows += [("h", model.template), *model.values.items(), *settings]
    title = "Dense model" if isinstance(model, DenseModel) else f"Sparse model, Δ = {model.degree}"
    return Facts(rows, title)
