"""Arb's working precision, which all threads share."""

import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

from ergmsym.support.limits import Limit, whole_number

DIGITS = Limit("digits", 10_000, "ask for fewer")

# Enough for the search and for 30 digits, so that most work happens at one precision.
BASE_BITS = 192

_owner = threading.RLock()


def _release_in_child() -> None:
    global _owner
    _owner = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_in_child)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Hold Arb at `bits`, keeping other threads out meanwhile. All Arb arithmetic runs in one."""
    with _owner:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def bits_for(digits: int) -> int:
    """The relative accuracy, in bits, at which `digits` significant digits are all right."""
    DIGITS.check(whole_number("digits", digits))
    return math.ceil(digits * math.log2(10)) + 8
