"""Writing a graph so that it reads back with the same edges and the same number of vertices."""

import io
import os
from numbers import Integral
from pathlib import Path
from typing import IO, Any

import numpy as np

from ergmsym.support.errors import InputError
from ergmsym.support.graph_files.formats import READERS
from ergmsym.support.graph_files.reading import FOREIGN_SUFFIXES, OPENERS, format_suffix
from ergmsym.support.graphs import Graph, as_graph
from ergmsym.support.limits import Limit
from ergmsym.support.output import check_writable, whole_file

_KEEP_SPARSE = "save it as .csv, .mtx or .npz"
EVERY_PAIR = {
    ".npy": Limit("vertices in a .npy file", 20_000, _KEEP_SPARSE),
    **dict.fromkeys((".g6", ".graph6"), Limit("vertices in a graph6 file", 5_000, _KEEP_SPARSE)),
}


def check_graph_path(path: str | os.PathLike[str], n: int | None = None) -> Path:
    """Refuse a path that cannot take a graph on `n` vertices, before work is spent on one."""
    suffix = format_suffix(Path(path))
    if suffix in FOREIGN_SUFFIXES:
        raise InputError(f"cannot write {path}: end its name in .csv, .txt, {', '.join(READERS)}")
    if n is not None and suffix in EVERY_PAIR:
        EVERY_PAIR[suffix].check(n)
    return check_writable(path)


def write_graph(graph: object, path: str | os.PathLike[str]) -> None:
    """Write a graph in the format that the end of `path` names; by default, as an edge list.

    Every format keeps isolated vertices. GraphML and GML keep all labels, edge lists those of
    the vertices that have an edge, and the other formats none.
    """
    check_writable(path, [graph])
    simple = as_graph(graph)
    file = check_graph_path(path, simple.vertices)
    if len(set(map(str, simple.labels))) < simple.vertices:
        raise InputError("two vertices would be written alike, as 1 and '1' are; rename one")
    opener = OPENERS.get(file.suffix.lower(), open)
    content = io.BytesIO()
    _write(simple, format_suffix(file), content)
    with whole_file(file) as draft, opener(draft, "wb") as stream:
        stream.write(content.getvalue())


def _write(graph: Graph, suffix: str, stream: IO[bytes]) -> None:
    if suffix not in READERS:
        stream.write(_edge_list(graph, {".csv": ",", ".tsv": "\t"}.get(suffix, " ")).encode())
    elif suffix == ".npy":
        np.save(stream, graph.to_numpy().view(np.uint8))
    elif suffix == ".npz":
        from scipy.sparse import save_npz

        save_npz(stream, graph.to_sparse())
    elif suffix in (".mtx", ".mm"):
        from scipy.io import mmwrite

        mmwrite(stream, graph.to_sparse(), field="pattern", symmetry="symmetric")
    else:
        _write_with_networkx(graph, suffix, stream)


def _write_with_networkx(graph: Graph, suffix: str, stream: Any) -> None:
    import networkx as nx

    if suffix == ".gml":
        nx.write_gml(graph.to_networkx(), stream, stringizer=str)
    elif suffix in (".graphml", ".xml"):
        nx.write_graphml(graph.to_networkx(), stream)
    else:
        write = nx.write_sparse6 if suffix == ".s6" else nx.write_graph6
        write(Graph(range(graph.vertices), graph.pairs).to_networkx(), stream, header=False)


def _edge_list(graph: Graph, separator: str) -> str:
    names = np.array([_quoted(label) for label in graph.labels], dtype=object)
    # Readers of CSV expect a header, and readers of plain edge lists expect none.
    header = f"{'# ' * (separator == ' ')}source{separator}target"
    edges = map(separator.join, zip(*names[graph.pairs.T], strict=True))
    return "\n".join([f"# vertices: {graph.vertices}", header, *edges, ""])


def _quoted(label: object) -> str:
    return str(label) if isinstance(label, Integral) else '"' + str(label).replace('"', '""') + '"'
