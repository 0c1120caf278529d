"""Where h is defined."""

from collections.abc import Sequence

from ergmsym.expressions.nodes import Symbol
from ergmsym.model.formula import Formula


def check_defined(formula: Formula, variables: Sequence[Symbol]) -> bool:
    return False
