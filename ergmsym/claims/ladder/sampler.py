"""The sampler at the user's n and p, against what must hold at every size."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, rel_entr

import ergmsym as es
from ergmsym.claims.checks import (
    averaged,
    check,
    estimated,
    observed,
    rounding,
    sampled,
    theorem,
)
from ergmsym.claims.claim import Findings
from ergmsym.claims.evidence import Reading
from ergmsym.claims.ladder.rung import Inapplicable, Rung, Subject
from ergmsym.claims.routes.runs import whole_sample
from ergmsym.claims.routes.search import Floats, variables, vectorised
from ergmsym.claims.trends import range_caveat
from ergmsym.graphs.graph import Graph
from ergmsym.graphs.observed.motif_counts import observed_x
from ergmsym.model.measure import Measure
from ergmsym.sampling import census
from ergmsym.sampling.chains.diagnostics import summarise
from ergmsym.sampling.result import Sample
from ergmsym.variational.mean_field import MeanField

# Graphs for Gibbs's bound: as many as hold this many pairs, within the range.
TRIAL_PAIRS, TRIAL_GRAPHS = 10**7, (32, 400)
LONGER = 4


def findings(subject: Subject) -> Findings:
    measure, model = subject.measure, subject.model
    if measure is None or measure.n is None:
        options = "--n and --p" if model.scaling.takes_p else "--n"
        raise Inapplicable(f"Sampling needs a size; give {options}.")
    n, p = measure.n, measure.p if model.scaling.takes_p else None
    draw = partial(whole_sample, model, n=n, p=p, seed=subject.seed, executor=subject.executor)
    run = draw()
    if not (run.converged or run.frozen):
        yield f"The chains had not converged after {run.draws} draws, so they were run for longer."
        run = draw(draws=LONGER * run.draws)
    field = es.meanfield(model, n=n, p=p, seed=subject.seed)
    name, log_partition = model.scaling.log_partition_name, sampled(run.log_partition)
    floats = rounding(1 + abs(log_partition.value), terms=n**2)
    if n <= census.VERTICES.most:
        exact = es.census(model, n=n, p=p)
        yield check(
            f"{name}, against the census", estimated(exact.log_partition), log_partition, floats
        )
    h = vectorised(variables(model), model.h)
    lower = _gibbs_bound(measure, field, h, np.random.default_rng(subject.seed))
    if lower is None:
        yield "h is −∞ for some graph drawn from the mean-field matrix, so Gibbs's bound is void."
    else:
        yield check(f"{name}, against Gibbs's bound", lower, log_partition, floats, relation="≥")
    upper = _entropy_bound(run, n, h)
    yield check(f"{name}, against the entropy bound", upper, log_partition, floats, relation="≤")
    state = observed("converged" if run.converged else "frozen" if run.frozen else "not converged")
    yield check("the chains", theorem("converged"), state)
    yield from _against_mean_field(run, field, n)
    yield run


def _gibbs_bound(
    measure: Measure, field: MeanField, h: Callable[..., Floats], rng: np.random.Generator
) -> Reading | None:
    """r·E h(x(G)) − Σ I_p(Q_ij), for graphs G with independent edges of probabilities Q."""
    block = np.repeat(range(len(field.sizes)), np.array(field.sizes, dtype=int))
    rows, columns = np.triu_indices(len(block), 1)
    q = np.array(field.densities)[block[rows], block[columns]]
    cost = _relative_entropy(q, measure).sum()
    draws = []
    for _ in range(np.clip(TRIAL_PAIRS // len(q), *TRIAL_GRAPHS)):
        kept = rng.random(len(q)) < q
        graph = Graph.of(rows[kept], columns[kept], range(len(block)))
        unit = math.exp(measure.log_unit)
        draws.append(h(*(observed_x(motif, graph, unit) for motif in measure.motifs)))
    if not np.isfinite(draws).all():
        return None
    return averaged(measure.speed * np.array(draws) - cost + measure.log_partition_offset)


def _entropy_bound(run: Sample, n: int, h: Callable[..., Floats]) -> Reading:
    """Λ is r·E h less the model's relative entropy, and no law of its density has less than G(n,q).

    The entropy is replaced by its tangent, which lies below it, to make the bound a plain mean.
    """
    measure, pairs = run.measure, math.comb(n, 2)
    q = (run.edges.mean + 0.5) / (pairs + 1)
    slope = math.log(q / (1 - q)) - measure.logit
    entropy = pairs * _relative_entropy(np.array(q), measure) + slope * (
        run.trace.edges - q * pairs
    )
    energy = measure.speed * h(*np.moveaxis(run.trace.x, -1, 0))
    return sampled(summarise(energy - entropy + measure.log_partition_offset))


def _relative_entropy(q: Floats, measure: Measure) -> Floats:
    return np.asarray(rel_entr(q, measure.p) + rel_entr(1 - q, expit(-measure.logit)))


def _against_mean_field(run: Sample, field: MeanField, n: int) -> Findings:
    measure, scaling = run.measure, run.measure.scaling
    reading = sampled(run.log_partition, per=measure.speed)
    yield (
        f"{scaling.log_partition_name}/{scaling.speed_name} is"
        f" {reading.value:.6g} ± {reading.stderr:.2g}"
        f" (sampled, {run.phase}); mean field at this size gives {field.value:.6g} (estimated,"
        f" {field.phase}). No theorem bounds their gap at a given n, so it is not judged."
    )
    if measure.scales and (caveat := range_caveat([(n, measure.p)], measure.scales.degree)):
        yield caveat


RUNG = Rung(
    "sampler",
    "The chains converge, and their free energy lies between two bounds that hold at every n.",
    "`sample`, against graphs drawn from the mean-field matrix and against its own mean energy.",
    findings,
)
