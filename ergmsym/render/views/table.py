"""A table of motifs in a notebook."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Note, Table
from ergmsym.render.tables.cells import as_text
from ergmsym.render.tables.columns import columns_after_name, legend, name_text
from ergmsym.sparse.tables.result import MotifTable


def describe(table: MotifTable) -> Iterator[Block]:
    if entries := legend(table.analysis):
        yield Note(", ".join(text for text, _ in entries))
    columns = columns_after_name(table.analysis.keys)
    yield Table(
        ["motif", *(column.heading for column in columns)],
        [[name_text(row), *(as_text(column.value(row)) for column in columns)] for row in table],
    )
