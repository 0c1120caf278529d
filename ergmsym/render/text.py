"""Documents as plain text. Lines are never wrapped or cut, so numbers can be copied whole."""

from collections.abc import Iterable, Sequence

from ergmsym.render.densities import TEXT, density_text
from ergmsym.render.document import Block, Cell, Facts, Note, document
from ergmsym.sparse.limit_density import LimitDensity
from ergmsym.support.result import Result
from ergmsym.support.text import printable


def to_text(result: Result) -> str:
    return blocks_text(document(result))


def blocks_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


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


def _block(block: Block) -> str:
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
