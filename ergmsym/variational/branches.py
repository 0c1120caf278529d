"""Ψ/r against p, for each phase that has a local optimum."""

from collections.abc import Sequence

import numpy as np

from ergmsym.model.measure import Measure
from ergmsym.model.models import BaseModel
from ergmsym.support.errors import InputError
from ergmsym.support.phase import Phase
from ergmsym.variational.entropy import Array
from ergmsym.variational.reduced import local_optima


def branches(model: BaseModel, ps: Sequence[float], blocks: int) -> dict[Phase, Array]:
    """The best value of each phase at n = ∞; nan where it has no optimum, or p is out of reach."""
    values: dict[Phase, Array] = {}
    for place, p in enumerate(ps):
        try:
            optima = local_optima(Measure.of(model, p=p), blocks=blocks)
        except InputError:
            continue
        for optimum in reversed(optima):
            values.setdefault(optimum.phase, np.full(len(ps), np.nan))[place] = optimum.value
    return values
