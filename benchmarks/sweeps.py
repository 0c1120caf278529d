"""The CPU time of one sweep of the sampler, beside the nominal time that steers its budgets.

Usage: python benchmarks/sweeps.py
"""

import numpy as np
from threadpoolctl import threadpool_limits
from timing import timed

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.labelling import Labelling
from ergmsym.sampling.chains.law import Law
from ergmsym.sampling.chains.runs import Run
from ergmsym.sampling.chains.state import BlockModel
from ergmsym.sampling.chains.target import Target

# Motif, n, p and chains.
CASES = [
    ("K3", 8, 0.3, 256),
    ("K3", 30, 0.3, 256),
    ("K3", 60, 0.15, 120),
    ("K3", 200, 0.1, 32),
    ("K3", 1000, 0.05, 4),
    ("K3", 5000, 0.01, 1),
    ("K1,3", 30, 0.2, 256),
    ("C4", 24, 0.15, 200),
    ("K4", 12, 0.3, 256),
    ("K4", 60, 0.15, 32),
    ("K5", 60, 0.3, 32),
    ("K4", 150, 0.1, 16),
    ("C5", 10, 0.3, 256),
    ("C5", 200, 0.06, 4),
    ("P4", 200, 0.06, 4),
    ("diamond", 200, 0.1, 4),
    ("K2,3", 200, 0.1, 4),
    ("K4^3", 20, 0.3, 64),
]


def tuned_run(motif, n, p, number):
    """Chains in a gentle model, whose graphs are much like G(n,p)."""
    target = Target.of(Measure.read(es.Model(motif, "log(1+x)/8"), n=n, p=p))
    random = np.random.default_rng(0)
    chains = BlockModel.constant(n, p, target.uniformity).chains(target, number, random)
    run = Run.of(Law.around(target, chains, Labelling.single()), chains, random)
    run.tune(6)
    return run


def measure(run, sweeps=8):
    """The least seconds of a sweep, and the mean number of pairs that it changed."""
    seconds, flips = [], 0
    for _ in range(sweeps):
        before = run.chains.rows.copy()
        seconds.append(timed(run.sweep)[0])
        flips += np.bitwise_count(before ^ run.chains.rows).sum() / run.law.target.edge_gain
    return min(seconds), flips / sweeps


if __name__ == "__main__":
    print(f"{'motif':8}{'n':>5}{'p':>6}{'chains':>7}{'ms':>8}{'nominal':>9}{'ns a flip':>11}")
    with threadpool_limits(1):
        for motif, n, p, chains in CASES:
            run = tuned_run(motif, n, p, chains)
            seconds, flips = measure(run)
            print(
                f"{motif:8}{n:5}{p:6}{chains:7}{1e3 * seconds:8.2f}{1e3 * run.seconds():9.2f}"
                f"{1e9 * seconds / flips:11.0f}"
            )
