"""The edge lists that `write_graph` saves. Every name is quoted, so they read back verbatim."""

import re
from numbers import Integral
from urllib.parse import quote, unquote

import numpy as np

from ergmsym.graphs.files.names import INTEGER
from ergmsym.graphs.graph import Columns, Graph
from ergmsym.support.text import CONTROL, is_formula

_ESCAPES = "# a name after ' is percent-encoded\n"
_COLUMNS = Columns.at([0, 1], ["source", "target"])
_NAME = r'-?[0-9]++|True|False|"(?:[^"]++|"")*+"'
_HEAD = re.compile(rf"# vertices: ([0-9]{{1,18}})\n({_ESCAPES})?(?:# )?source([,\t ])target\n")


def saved_text(graph: Graph, separator: str) -> str:
    names = np.array([_quoted(label) for label in graph.labels], dtype=object)
    escapes = _ESCAPES * any(name.startswith("\"'") for name in names)
    # Readers of CSV expect a header, and readers of plain edge lists expect none.
    header = f"{escapes}{'# ' * (separator == ' ')}source{separator}target"
    edges = map(separator.join, zip(*names[graph.pairs.T], strict=True))
    return "\n".join([f"# vertices: {graph.vertices}", header, *edges, ""])


def read_saved(data: bytes) -> Graph | None:
    """The graph, if the file is in just the form that `saved_text` gives."""
    text = data.decode(errors="surrogateescape") if data.startswith(b"# vertices: ") else ""
    if not (head := _HEAD.match(text)) or text.encode(errors="replace") != data:
        return None
    body = text[head.end() :]
    if not re.fullmatch(rf"(?:(?:{_NAME}){head[3]}(?:{_NAME})\n)*+", body):
        return None
    fields = re.findall(_NAME, body)
    name = {field: _unquoted(field, bool(head[2])) for field in dict.fromkeys(fields)}
    numbered = all(map(INTEGER.fullmatch, name.values()))
    names = sorted({*name.values()}, key=int) if numbered else list(dict.fromkeys(name.values()))
    rank = {label: k for k, label in enumerate(names)}
    ends = list(map({field: rank[label] for field, label in name.items()}.__getitem__, fields))
    labels = tuple(map(int, names) if numbered else names)
    graph = Graph.of(ends[::2], ends[1::2], labels, columns=_COLUMNS)
    return graph.with_vertices(int(head[1])) if len(labels) <= int(head[1]) else None


def _quoted(label: object) -> str:
    if INTEGER.fullmatch(text := str(label)) and isinstance(label, Integral):
        return text
    # After an apostrophe, a spreadsheet takes a cell for text.
    if is_formula(text) or text.startswith("'") or CONTROL.search(text):
        text = "'" + quote(text, safe=" =+@'()", errors="surrogatepass")
    return '"' + text.replace('"', '""') + '"'


def _unquoted(field: str, escaped: bool) -> str:
    text = field[1:-1].replace('""', '"') if field[0] == '"' else field
    return unquote(text[1:], errors="surrogatepass") if escaped and text[:1] == "'" else text
