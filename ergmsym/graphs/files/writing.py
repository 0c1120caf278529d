"""Writing a graph so that it reads back with the same edges and the same number of vertices."""

import io
import os
import re
from pathlib import Path
from typing import IO, Any

import numpy as np

from ergmsym.graphs.files.formats import READERS
from ergmsym.graphs.files.reading import FOREIGN_SUFFIXES, OPENERS, format_suffix
from ergmsym.graphs.files.saved_lists import saved_text
from ergmsym.graphs.graph import Graph, as_graph
from ergmsym.support.errors import InputError
from ergmsym.support.files import check_writable, whole_file
from ergmsym.support.limits import Limit

_KEEP_SPARSE = "save it as .csv, .mtx or .npz"
EVERY_PAIR = {
    ".npy": Limit("vertices in a .npy file", 20_000, _KEEP_SPARSE),
    **dict.fromkeys((".g6", ".graph6"), Limit("vertices in a graph6 file", 5_000, _KEEP_SPARSE)),
}
# XML has no way to write these characters, and networkx gives these words a meaning in GML.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_GML = re.compile(r"\A(\(\)|\[\]|_networkx_list_start)\Z")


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
        stream.write(saved_text(graph, {".csv": ",", ".tsv": "\t"}.get(suffix, " ")).encode())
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

    if suffix in (".gml", ".graphml", ".xml"):
        names = list(map(str, graph.labels))
        for name in filter((_NOT_GML if suffix == ".gml" else _NOT_XML).search, names):
            raise InputError(f"{suffix} cannot hold the name {name!r}; rename it, or save as .csv")
        write: Any = nx.write_gml if suffix == ".gml" else nx.write_graphml
        write(Graph(names, graph.pairs).to_networkx(), stream)
    else:
        write = nx.write_sparse6 if suffix == ".s6" else nx.write_graph6
        write(Graph(range(graph.vertices), graph.pairs).to_networkx(), stream, header=False)
