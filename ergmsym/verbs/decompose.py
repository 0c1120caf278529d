"""The verb `decompose`."""

from ergmsym.graphs.files.read_write import as_graph
from ergmsym.graphs.observed.decomposition import Decomposition, decompose_graph
from ergmsym.graphs.scales import read_float, read_probability
from ergmsym.support.errors import InputError
from ergmsym.support.limits import whole_number


def decompose(
    graph: object,
    *,
    epsilon: object,
    n: int | None = None,
    p: object = None,
    degree: int = 2,
    max_cuts: int = 60,
) -> Decomposition:
    """Split A − p into a few cut matrices and a residual whose B* norm is at most εp.

    `graph`, `n`, `p` and `degree` are as in `structure`. The residual's norm is bracketed: below
    by a pair of sets, above by a proved bound. The `status` is "proved" if the bracket lies below
    εp, "not refuted" if it holds εp, and "not reached" if it is above εp after `max_cuts` cuts.

    Raises InputError unless 10⁻⁹ ≤ ε ≤ 10⁹, and LimitError past 10,000 vertices.

    >>> import ergmsym as es
    >>> result = es.decompose(es.planted_graph(900, 0.3, a=1), epsilon=0.5, p=0.3)
    >>> result.status, [(len(cut.rows), len(cut.columns)) for cut in result.cuts]
    ('proved', [(270, 270)])

    Each cut takes about a hundred products of A with a vector, and the proof takes n³ operations
    and two dense matrices. Reference: Cook, Dembo and Pham, arXiv:2102.09100.
    """
    if not 1e-9 <= (tolerance := read_float(epsilon, "epsilon")) <= 1e9:
        raise InputError(f"epsilon must be positive, from 1e-9 to 1e9, not {epsilon}; try 0.5")
    return decompose_graph(
        as_graph(graph, n),
        tolerance,
        None if p is None else read_probability(p),
        whole_number("degree", degree, least=2),
        whole_number("max_cuts", max_cuts, least=0),
    )
