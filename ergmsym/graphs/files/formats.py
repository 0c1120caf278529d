"""The formats that networkx, scipy and numpy read, with the checks that they leave out."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ergmsym.graphs.files.names import INTEGER
from ergmsym.graphs.graph import VERTICES, Graph, from_array, from_networkx
from ergmsym.support.errors import InputError
from ergmsym.support.files import decode

_ONE_GRAPH = "graphs; save the one to read in a file of its own"
_MARKET_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"


def read_graphml(data: bytes) -> Graph:
    from networkx.readwrite.graphml import GraphMLReader

    reader: Any = GraphMLReader(force_multigraph=True)
    text = re.sub(r"<graphml\s*>", f'<graphml xmlns="{reader.NS_GRAPHML}">', decode(data).strip())
    networks = list(reader(string=text))
    # networkx passes over nested graphs in silence.
    if (graphs := len(reader.xml.findall(".//{*}graph"))) != 1:
        raise InputError(f"the file holds {graphs} {_ONE_GRAPH}")
    network = networks[0]
    declared = {node.get("id") for node in reader.xml.iterfind(".//{*}node")}
    for vertex in network.nodes - declared:
        raise InputError(f"an edge ends at {vertex!r}, which is not a node; correct its name")
    for *_, attributes in network.edges.data():
        attributes.update(network.graph["edge_default"] | attributes)
    return _named(network)


def read_gml(data: bytes) -> Graph:
    import networkx as nx

    # networkx refuses a repeated edge unless the file declares a multigraph.
    text = re.sub(r'("[^"]*")|\bmultigraph\s+[01]\b', r"\1", decode(data))
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _named(nx.parse_gml(text.splitlines(), label="id"))


def read_graph6(data: bytes) -> Graph:
    import networkx as nx

    codes = decode(data).split()
    if len(codes) != 1:
        raise InputError(f"the file holds {len(codes)} {_ONE_GRAPH}")
    code = re.sub(r"^>>(graph|sparse)6<<", "", codes[0])
    if not re.fullmatch(r":?[?-~]+", code):
        raise InputError("graph6 uses only the characters from ? to ~; save the graph again")
    if code.startswith(":~~"):
        VERTICES.check(sum((ord(digit) - 63) << 6 * k for k, digit in enumerate(code[8:2:-1])))
    read: Any = nx.from_sparse6_bytes if code.startswith(":") else nx.from_graph6_bytes
    return from_networkx(read(code.encode()))


def read_matrix_market(data: bytes) -> Graph:
    from scipy.io import mminfo, mmread

    text = decode(data).strip() + "\n"
    *_, entries, _, field, _ = mminfo(io.BytesIO(text.encode()))
    if entries > 2 * len(text):
        raise InputError(f"the file is too short for its {entries:,} entries; save it again")
    # scipy reads a number up to its first odd character: 0,5 would be 0, and so no edge.
    number = r"[-+]?\d+" if field in ("integer", "pattern") else _MARKET_NUMBER
    most = 3 if field != "pattern" else 2
    body = re.compile(r"^[ \t]*[^%\s].*\n", re.MULTILINE).search(text)
    line = rf"^(?![ \t]*(?:{number}(?:[ \t]+{number}){{0,{most - 1}}})?[ \t]*$).+"
    if body and (odd := re.compile(line, re.MULTILINE).search(text, body.end())):
        raise InputError(
            f"line {text.count(chr(10), 0, odd.start()) + 1}: {odd[0][:60]!r} is not an entry of "
            f"a matrix of the kind {field!r}; correct it"
        )
    return from_array(mmread(io.BytesIO(text.encode()), spmatrix=False))


def read_npy(data: bytes) -> Graph:
    return from_array(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False))


def read_npz(data: bytes) -> Graph:
    from scipy.sparse import load_npz

    with np.load(io.BytesIO(data)) as arrays:
        # scipy would round such an index, and so move an entry.
        for name in {"indices", "indptr", "row", "col", "coords", "offsets"} & {*arrays}:
            if arrays[name].dtype.kind not in "iu":
                raise ValueError(f"{name} must hold integers")
    return from_array(load_npz(io.BytesIO(data)))


def _named(network: Any) -> Graph:
    """Take the nodes' names or labels in place of their ids, if each has its own."""
    graph = from_networkx(network)
    for attribute in ("name", "label"):
        names = tuple(name for _, name in network.nodes.data(attribute))
        if all(isinstance(name, str | int) for name in names) and len(set(names)) == len(names):
            graph = replace(graph, labels=names)
            break
    if all(INTEGER.fullmatch(str(label)) for label in graph.labels):
        return replace(graph, labels=tuple(int(str(label)) for label in graph.labels))
    return graph


READERS: dict[str, tuple[str, Callable[[bytes], Graph]]] = {
    ".graphml": ("GraphML", read_graphml),
    ".xml": ("GraphML", read_graphml),
    ".gml": ("GML", read_gml),
    ".g6": ("graph6", read_graph6),
    ".graph6": ("graph6", read_graph6),
    ".s6": ("sparse6", read_graph6),
    ".mtx": ("Matrix Market", read_matrix_market),
    ".mm": ("Matrix Market", read_matrix_market),
    ".npy": ("a numpy array", read_npy),
    ".npz": ("a scipy sparse matrix", read_npz),
}
