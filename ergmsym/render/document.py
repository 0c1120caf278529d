"""A result laid out once, as a list of blocks, and then written as plain text or as HTML.

Text is never wrapped or cut, so numbers can be copied whole. HTML has its formulas in MathML, so
it needs no script.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from importlib import import_module
from types import ModuleType

from ergmsym.engine.expressions.algebra import Expr
from ergmsym.sparse.limit_density import LimitDensity
from ergmsym.sparse.tables.notation import TEXT, density_text
from ergmsym.support.result import Result
from ergmsym.support.text import printable

# Text, an int, a float, a Number, an Expr, a T_F or a sympy expression; a tuple joins several.
Cell = object

_SHORT = 40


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
    return import_module(result.view if "." in result.view else f"ergmsym.render.{result.view}")


def to_text(result: Result) -> str:
    return blocks_text(document(result))


def blocks_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block_text, blocks))


def cell_text(cell: Cell) -> str:
    if isinstance(cell, tuple):
        return "".join(map(cell_text, cell))
    if isinstance(cell, float):
        return f"{cell:.6g}"
    if isinstance(cell, LimitDensity):
        return density_text(cell, TEXT)
    if cell is None:
        return "–"
    # Formulas print in the syntax that h is typed in.
    return printable(cell if isinstance(cell, str) else str(cell).replace("**", "^"))


def _block_text(block: Block) -> str:
    if isinstance(block, Note):
        return cell_text(block.text)
    lines = _aligned(block.rows if isinstance(block, Facts) else [block.columns, *block.rows])
    if block.title:
        lines = [printable(block.title), *(f"  {line}" for line in lines)]
    return "\n".join(lines)


def _aligned(rows: Sequence[Sequence[Cell]]) -> list[str]:
    texts = [[cell_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in texts]


def to_html(result: Result) -> str:
    return blocks_html(document(result))


def blocks_html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block_html, blocks))


def cell_html(cell: Cell) -> str:
    import sympy

    from ergmsym.engine.expressions.symbolic import to_sympy

    if isinstance(cell, tuple):
        return "".join(map(cell_html, cell))
    if isinstance(cell, LimitDensity):
        cell = cell.expression
    if isinstance(cell, Expr):
        cell = to_sympy(cell)
    if isinstance(cell, sympy.Basic) and not cell.has(sympy.CRootOf, sympy.Piecewise):
        return f"<math>{sympy.mathml(cell, printer='presentation')}</math>"
    return escape(cell_text(cell))


def _block_html(block: Block) -> str:
    if isinstance(block, Note):
        return f"<p>{cell_html(block.text)}</p>"
    if isinstance(block, Facts):
        rows = [
            _tagged_cells("th", [label]) + _tagged_cells("td", [value])
            for label, value in block.rows
        ]
    else:
        rows = [
            _tagged_cells("th", block.columns),
            *(_tagged_cells("td", row) for row in block.rows),
        ]
    title = f"<p><strong>{escape(block.title)}</strong></p>" if block.title else ""
    return f"{title}<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _tagged_cells(tag: str, cells: Iterable[Cell]) -> str:
    return "".join(_tagged(tag, cell_html(cell)) for cell in cells)


def _tagged(tag: str, content: str) -> str:
    # A number of many digits must wrap, but a short one that did would read as two.
    wrap = ";overflow-wrap:anywhere" if len(content) > _SHORT else ""
    return f'<{tag} style="text-align:left;padding-right:1em{wrap}">{content}</{tag}>'
