"""Which of a tail's excesses are varied, and the values of the others."""

from collections.abc import Mapping, Sequence

from ergmsym.engine.expressions.nodes import Expr
from ergmsym.engine.tracer.axes import Axis, read_axes
from ergmsym.graphs.motifs.motif import Motif
from ergmsym.model.excess import read_excess
from ergmsym.support.errors import InputError
from ergmsym.support.limits import as_list


def read_varied_excess(
    motifs: Sequence[Motif], excess: object, vary: object
) -> tuple[dict[str, Expr], tuple[Axis, ...]]:
    """Each excess by name, as a constant or as the symbol of one of the axes.

    `excess` gives those that are not varied: by name, in order, or in a list of one a motif,
    whose varied entries are ignored.
    """
    count = len(motifs)
    names = ["s"] if count == 1 else [f"s{k}" for k in range(1, count + 1)]

    def known(name: object) -> str:
        text = str(name).replace("_", "")
        if text not in (*names, "s1"):
            raise InputError(f"the tail has no excess {name!r}; use {', '.join(names)}")
        return names[0] if text == "s1" else text

    axes = read_axes(vary, known)
    varied = {axis.name: axis for axis in axes}
    fixed = [name for name in names if name not in varied]
    if isinstance(excess, Mapping):
        given = {known(name): value for name, value in excess.items()}
        if both := given.keys() & varied.keys():
            raise InputError(f"{min(both)} is both set and varied; do only one")
    else:
        listed = [] if excess is None else as_list("the excesses", excess)
        if len(listed) not in (0, count, len(fixed)):
            raise InputError(f"{len(listed)} excesses fit no motifs here; give one for each motif")
        given = dict(zip(names if len(listed) == count else fixed, listed, strict=False))
    if missing := [name for name in fixed if name not in given]:
        raise InputError(
            f"no value for {', '.join(missing)}; give one with --excess or --set {missing[0]}=…"
        )
    lowest = read_excess([varied[s].low if s in varied else given[s] for s in names], motifs)
    pairs = zip(names, lowest, strict=True)
    return {s: varied[s].symbol if s in varied else value for s, value in pairs}, axes
