"""The `tail` verb."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ergmsym.graphs.motifs.family import as_family
from ergmsym.model.constraint import Event
from ergmsym.sparse.tails import joint_tail
from ergmsym.support.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Mapping
    from concurrent.futures import Executor

    from ergmsym.dense.lubetzky_zhao.tails import TailSymmetry
    from ergmsym.engine.tracer.results import PhaseDiagram, PhaseScan
    from ergmsym.sparse.closed_forms.derivation import TailRate
    from ergmsym.sparse.tails import Tail
    from ergmsym.variational.constrained import FiniteTail


def tail(
    motifs: object,
    *,
    excess: object = None,
    p: object = None,
    n: int | None = None,
    vary: Mapping[str, tuple[object, object]] | None = None,
    grid: int | None = None,
    digits: int = 15,
    jobs: int = 1,
    executor: Executor | None = None,
) -> Tail | TailRate | PhaseScan | PhaseDiagram | FiniteTail | TailSymmetry:
    """The rate φ of the upper tail: P(x_k ≥ 1 + s_k for all k) = exp(−(φ + o(1))·n² p^Δ log(1/p)).

    `excess` holds the s_k. The rate φ = min {a/2 + b : T_k(a, b) ≥ 1 + s_k} and its optimisers
    are proved to `digits` digits. Without an excess, φ of one motif comes as a function of s.
    With `vary`, one or two of s1, s2, … are mapped as by `phases`, and `excess` gives the others.
    With `p`, and perhaps `n`, φ is a float, estimated over block matrices as by `meanfield`; one
    regular motif without `n` also gets its `symmetry`, which needs no excess.

    Raises InputError for a negative excess or a wrong number of them, and HypothesisError if the
    motifs' maximum degrees differ.

    >>> import ergmsym as es
    >>> es.tail(["P3", "K3", "C4"], excess=[2, 24, 100]).phi.exact
    2 + sqrt(21)

    Three motifs take a few milliseconds. See Cook and Dembo, arXiv:2208.06397.
    """
    family = as_family(motifs)
    if p is not None or n is not None:
        if vary:
            raise InputError("excesses can be mapped only in the limit; leave out --p and --n")
        from ergmsym.dense.lubetzky_zhao.tails import tail_at_finite_p

        return tail_at_finite_p(family, excess, p=p, n=n, digits=digits)
    if vary:
        from ergmsym.engine.tracer.tracer import trace
        from ergmsym.sparse.phases import TailProblem, read_varied_excess

        problem = TailProblem(family, *read_varied_excess(family, excess, vary))
        return trace(problem, grid=grid, digits=digits, jobs=jobs, executor=executor)
    if excess is not None:
        return joint_tail(Event.read_tail(family, excess), digits=digits)
    if len(family) > 1:
        raise InputError("several motifs need their excesses; give them with --excess S1,S2,…")
    from ergmsym.sparse.closed_forms.derivation import tail_rate

    return tail_rate(family[0], digits=digits)
