"""Documents as HTML, with formulas in MathML so that no script is needed."""

from collections.abc import Iterable
from html import escape

import sympy

from ergmsym.engine.expressions.algebra import Expr
from ergmsym.engine.expressions.symbolic import to_sympy
from ergmsym.render.document import Block, Cell, Facts, Note, document
from ergmsym.render.text import cell_text
from ergmsym.sparse.limit_density import LimitDensity
from ergmsym.support.result import Result

_SHORT = 40


def to_html(result: Result) -> str:
    return blocks_html(document(result))


def blocks_html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def cell_html(cell: Cell) -> str:
    if isinstance(cell, tuple):
        return "".join(map(cell_html, cell))
    if isinstance(cell, LimitDensity):
        cell = cell.expression
    if isinstance(cell, Expr):
        cell = to_sympy(cell)
    if isinstance(cell, sympy.Basic) and not cell.has(sympy.CRootOf, sympy.Piecewise):
        return f"<math>{sympy.mathml(cell, printer='presentation')}</math>"
    return escape(cell_text(cell))


def _block(block: Block) -> str:
    if isinstance(block, Note):
        return f"<p>{cell_html(block.text)}</p>"
    if isinstance(block, Facts):
        rows = [_cells("th", [label]) + _cells("td", [value]) for label, value in block.rows]
    else:
        rows = [_cells("th", block.columns), *(_cells("td", row) for row in block.rows)]
    title = f"<p><strong>{escape(block.title)}</strong></p>" if block.title else ""
    return f"{title}<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _cells(tag: str, cells: Iterable[Cell]) -> str:
    return "".join(_cell(tag, cell_html(cell)) for cell in cells)


def _cell(tag: str, content: str) -> str:
    # A number of many digits must wrap, but a short one that did would read as two.
    wrap = ";overflow-wrap:anywhere" if len(content) > _SHORT else ""
    return f'<{tag} style="text-align:left;padding-right:1em{wrap}">{content}</{tag}>'
