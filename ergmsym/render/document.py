"""A result laid out once, for the terminal and for HTML alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from ergmsym.support.result import Result

# Text, an int, a float, a Number, an Expr, a T_F or a sympy expression; a tuple joins several.
Cell = object


@dataclass(frozen=True)
class Facts:
    """Labelled values, one a line."""

    rows: Sequence[tuple[str, Cell]]
    title: str = ""


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""


@dataclass(frozen=True)
class Note:
    text: Cell


Block = Facts | Table | Note


def document(result: Result) -> Iterable[Block]:
    blocks: Iterable[Block] = view_of(result).describe(result)
    return blocks


def view_of(result: Result) -> ModuleType:
    """The module that describes and draws a result."""
    return import_module(
        result.view if "." in result.view else f"ergmsym.render.views.{result.view}"
    )
