"""The excesses s_k of a joint upper tail, x_k ≥ 1 + s_k."""

from collections.abc import Sequence

from ergmsym.engine.certified.signs import constant_sign
from ergmsym.engine.expressions.nodes import Expr
from ergmsym.engine.formulas.reading import read_number
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.support.errors import InputError
from ergmsym.support.limits import as_list


def read_excess(excess: object, motifs: Sequence[Motif]) -> tuple[Expr, ...]:
    """One exact number ≥ 0 for each motif, from a sequence, or from one number for one motif."""
    given = as_list("the excesses", excess)
    if len(given) != len(motifs):
        names = ", ".join(motif.name for motif in motifs)
        raise InputError(f"the number of excesses, {len(given)}, must be one a motif: {names}")
    values = tuple(read_number(s, f"s{k}") for k, s in enumerate(given, 1))
    for k, value in enumerate(values, 1):
        if constant_sign(value) in (-1, None):
            raise InputError(f"s{k} = {value} must be at least 0; lower tails are not covered")
    return values
