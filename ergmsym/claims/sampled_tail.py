"""−log P(tail) is mean field's least cost, to leading order."""

from dataclasses import replace

import ergmsym as es
from ergmsym.claims.checks import estimated, extrapolates, range_caveat, sampled, theorem
from ergmsym.claims.evidence import Claim, Evidence, Series, Trend
from ergmsym.claims.runs import unconverged, whole_sample
from ergmsym.sampling.result import Sample

TRIANGLES, EXCESS, P, SIZES = es.Model(["K3"], 0), 1, 0.4, (14, 20, 28)


def predict() -> tuple[list[float], float]:
    """Mean field's rate at each size, and as n → ∞."""
    fields = (es.meanfield(TRIANGLES, excess=EXCESS, n=n, p=P, blocks=2) for n in (*SIZES, None))
    *finite, limit = (field.rate or 0.0 for field in fields)
    return finite, limit


def measure(seed: int) -> list[Sample]:
    return [
        whole_sample(TRIANGLES, excess=EXCESS, n=n, p=P, draws=400, chains=128, seed=seed)
        for n in SIZES
    ]


def compare(predicted: tuple[list[float], float], runs: list[Sample]) -> Evidence:
    finite, limit = predicted
    logs = (sampled(run.log_probability, per=run.measure.speed) for run in runs)
    rates = tuple(replace(each, value=-each.value) for each in logs)
    gaps = tuple(replace(r, value=r.value - own) for r, own in zip(rates, finite, strict=True))
    series = (
        Series("−log P/r", rates, estimated(limit)),
        Series("−log P/r less mean field's rate", gaps, theorem(0)),
    )
    # What mean field leaves out of log P grows only as log n, since this optimum is uniform.
    yield extrapolates(series[1], [1 / n**2 for n in SIZES], "1/n²")
    caveat = range_caveat([(n, P) for n in SIZES], TRIANGLES.degree)
    yield Trend(f"Triangles with the excess {EXCESS}, at p = {P}", "n", SIZES, series, caveat)
    yield from unconverged(runs)


CLAIM = Claim(
    "As n grows, −log P/r for an upper tail has the same limit as mean field's least cost.",
    "Chatterjee and Varadhan, arXiv:1008.1946; Chatterjee and Dembo, arXiv:1401.3495",
    "log P from `sample` with `--excess`, set against the rate from `meanfield`.",
    predict,
    measure,
    compare,
)
