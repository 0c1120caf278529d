"""The verb `structure`."""

from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.motifs.family import as_family, as_specs
from ergmsym.graphs.observed.typical_structure import Structure, find_structure
from ergmsym.graphs.scales import read_probability
from ergmsym.support.limits import whole_number


def structure(
    graph: object,
    *,
    motifs: object = (),
    n: int | None = None,
    p: object = None,
    degree: int | None = None,
) -> Structure:
    """Find a graph's almost-clique I and almost-hub J, and measure it against them.

    `graph` is a Graph, a path, a networkx graph, an adjacency matrix or a list of pairs, and `n`
    adds isolated vertices. The sizes are |I| = √a·p^(Δ/2)·n and |J| = b·p^Δ·n. Unless given, p is
    the density of the background, and Δ, the `degree`, is that of the `motifs`, or else 2.

    The result holds the least ε for which I and J witness membership in 𝒢(a, b, ε), the spectral
    distance to their block matrix, and the observed x of each motif. A set is reported only if
    G(n,p) would hold its like with probability below 10⁻⁴. The search is local, so a small or
    faint clique can be missed.

    Raises InputError for what is not a graph, and LimitError if a motif is too costly to count.

    >>> import ergmsym as es
    >>> graph = es.planted_graph(400, 0.1, a=1, b=1)
    >>> found = es.structure(graph, p=0.1)
    >>> found.phase, found.clique == list(graph.clique), found.hub == list(graph.hub)
    ('mixed', True, True)

    The search takes time about linear in the m edges. So does x for a tree; a triangle or C4
    takes at most m^(3/2). Reference: Cook and Dembo, arXiv:2208.06397.
    """
    named = [] if motifs is None else as_specs(motifs)
    family = as_family(named) if named else ()
    if degree is None:
        degree = max([2, *(motif.max_degree for motif in family)])
    degree = whole_number("degree", degree, least=2)
    given = None if p is None else read_probability(p)
    return find_structure(as_graph(graph, n), family, given, degree)
