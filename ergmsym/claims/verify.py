"""The `verify` verb."""

import math
import sys

import ergmsym as es
from ergmsym.render.evidence import Check, Verification


def verify() -> Verification:
    """Check that h = 0 gives the mean number of edges of G(n,p)."""
    n, p = 6, 0.3
    predicted = math.comb(n, 2) * p
    measured = es.census(es.Model(["K3"], "0"), n=n, p=p).edges
    rounding = 2 ** math.comb(n, 2) * sys.float_info.epsilon * predicted
    passed = abs(predicted - measured) <= rounding
    return Verification((Check("erdos-renyi", predicted, measured, rounding, passed),))
