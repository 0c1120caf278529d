"""A table of motifs in a notebook."""

from collections.abc import Iterator

from ergmsym.render.document import Block, Facts, Table
from ergmsym.render.tables.cells import as_text
from ergmsym.render.tables.columns import columns_after_name, name_text
from ergmsym.tables.result import MotifTable


def describe(table: MotifTable) -> Iterator[Block]:
    if table.analysis.settings:
        yield Facts(list(table.analysis.settings.items()))
    columns = columns_after_name(table.analysis.keys)
    yield Table(
        ["motif", *(column.heading for column in columns)],
        [[name_text(row), *(as_text(column.value(row)) for column in columns)] for row in table],
    )
