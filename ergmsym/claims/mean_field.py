"""Λ = Ψ + o(r): the mean-field approximation is right to leading order."""

from dataclasses import replace

import ergmsym as es
from ergmsym.claims.checks import estimated, extrapolates, range_caveat, sampled, theorem
from ergmsym.claims.evidence import Claim, Evidence, NamedFormula, Series, Trend
from ergmsym.claims.runs import (
    UNIFORM_MODEL,
    UNIFORM_P,
    UNIFORM_SIZES,
    unconverged,
    uniform_runs,
)
from ergmsym.sampling.result import Sample


def predict() -> tuple[list[float], float]:
    """Ψ/r at each size, and as n → ∞."""
    *finite, limit = (
        es.meanfield(UNIFORM_MODEL, n=n, p=UNIFORM_P).value for n in (*UNIFORM_SIZES, None)
    )
    return finite, limit


def compare(predicted: tuple[list[float], float], runs: list[Sample]) -> Evidence:
    finite, limit = predicted
    yield NamedFormula("h of K3", UNIFORM_MODEL.h)
    readings = tuple(sampled(run.log_partition, per=run.measure.speed) for run in runs)
    gaps = tuple(replace(r, value=r.value - psi) for r, psi in zip(readings, finite, strict=True))
    series = Series("(Λ − Ψ)/r", gaps, theorem(0)), Series("Λ/r", readings, estimated(limit))
    yield from (extrapolates(each, [1 / n for n in UNIFORM_SIZES], "1/n") for each in series)
    caveat = range_caveat([(n, UNIFORM_P) for n in UNIFORM_SIZES], UNIFORM_MODEL.degree)
    yield Trend(f"Free energies at p = {UNIFORM_P}", "n", UNIFORM_SIZES, series, caveat)
    yield from unconverged(runs)


CLAIM = Claim(
    "As n grows, Λ/r and the mean-field value Ψ/r have the same limit.",
    "Cook and Dembo, arXiv:2208.06397; Chatterjee and Dembo, arXiv:1401.3495",
    "Λ from `sample`, set against Ψ from `meanfield`.",
    predict,
    uniform_runs,
    compare,
)
