"""`sample` with default options, against the sum over all graphs."""

import numpy as np
import pytest

import ergmsym as es
from ergmsym.model.measure import Measure
from ergmsym.sampling.chains.axis import Axis
from ergmsym.sampling.chains.target import Target
from ergmsym.sampling.windows import weighing
from ergmsym.sampling.windows.leads import find_leads
from ergmsym.sampling.windows.patterns import pattern_bound
from ergmsym.sampling.windows.plans import plans

TAMED = es.Model("K3", "pos(x-1)^(1/3)")
CASES = {
    "triangles": (TAMED, 6, 0.3),
    "stars": (es.Model("K1,3", "sqrt(x)"), 6, 0.3),
    "4-cycles": (es.Model("C4", "pos(x-1)^(1/4)"), 7, 0.3),
    "K4": (es.Model("K4", "log(1+x)"), 6, 0.4),
    "disconnected": (es.Model("K3+P3", "x^(1/4)"), 6, 0.3),
    "family": (es.Model(["P3", "K3"], "pos(x1-1)^(1/2) + pos(x2-1)^(1/3)"), 7, 0.25),
    "negative beta": (es.Model("K3", "-2*x"), 8, 0.5),
    "weight zero": (es.Model("K3", "log(x)"), 7, 0.2),
    "capped": (es.Model("P3", "3*min(x, 8)"), 8, 0.1),
    "two motifs, bipartite": (es.Model(["K3", "P3"], "-6*x1+3*x2"), 8, 0.3),
    "two motifs, rigid": (es.Model(["C4", "K3"], "x1-3*x2"), 8, 0.35),
    "rough gains": (es.Model(["K3", "C5"], "1.085*x1^(1/3)+0.018*min(x2,824)"), 7, 0.214),
    "a stuck window past the weight": (
        es.DenseModel(["K1,4", "K5"], "-15.5*x1+min(x2,0.001)").at(alpha=1.088),
        6,
        None,
    ),
    "dense": (es.DenseModel("K3", "x/2").at(alpha=1), 7, None),
    "dense, two basins": (es.DenseModel("K3", "2*x").at(alpha=2.95), 8, None),
}


def z_scores(model, n, p, **options):
    exact = es.census(model, n=n, p=p, given=options.get("given"))
    result = es.sample(model, n=n, p=p, **options)
    sampled = [*result.x, result.edges, result.log_partition, *result.subgraph_counts]
    truths = [*exact.x, exact.edges, exact.log_partition, *exact.subgraph_counts]
    if exact.event:
        sampled, truths = [*sampled, result.log_probability], [*truths, exact.log_probability]
    return result, np.array(
        [(s.mean - t) / (s.stderr + 1e-4) for s, t in zip(sampled, truths, strict=True)]
    )


@pytest.mark.parametrize("case", CASES)
def test_means_and_log_partition(case):
    result, z = z_scores(*CASES[case], chains=64)
    assert result.converged
    assert abs(z).max() < 4.5
    assert result.log_partition.stderr < 0.2
    assert result.edges.stderr < 0.05 * result.edges.mean


@pytest.mark.parametrize(
    ("model", "given"),
    [
        ("K3", "x >= 12"),
        (TAMED, "x = 0"),
        (es.Model(["P3", "K3"], "x1/4"), ["1 < x1 < 2", "x2 >= 2"]),
    ],
)
def test_events(model, given):
    result, z = z_scores(model, 7, 0.3, given=given, chains=64)
    assert result.converged and abs(z).max() < 4.5
    assert result.event.holds(result.trace.x).all()
    exact = es.census(model, n=7, p=0.3, given=given).transitivity
    assert abs(result.transitivity.mean - exact) <= 4.5 * result.transitivity.stderr


def test_standard_errors_are_neither_small_nor_large():
    z = np.array([z_scores(TAMED, 6, 0.3, seed=seed, chains=32)[1] for seed in range(12)])
    # The root mean square of twelve standard normals leaves this range once in 10,000 times.
    assert ((z.std(axis=0) > 0.25) & (np.sqrt((z**2).mean(axis=0)) < 1.9)).all()


def test_the_trace_holds_both_basins_in_proportion():
    model, n, _ = CASES["dense, two basins"]
    result, exact = es.sample(model, n=n), es.census(model, n=n)
    full = sum(exact.edges_distribution[18:])
    assert 0.1 < full < 0.9
    error = np.hypot(result.basins[0].weight_stderr, 0.5 / np.sqrt(result.trace.edges.size))
    assert (result.trace.edges >= 18).mean() == pytest.approx(full, abs=4.5 * error)


def test_a_mean_that_rare_copies_make_up_has_an_error_to_match():
    question = {"n": 7, "p": 0.083, "given": "x1>=7.2833"}
    sampled, exact = (verb(["K1,3", "K4"], **question).x[1] for verb in (es.sample, es.census))
    assert abs(sampled.mean - exact) < 4 * sampled.stderr


def test_a_motif_that_is_never_seen_has_the_error_of_one_copy():
    """Under G(n,p), x has the mean 10·9·8·7·6/10⁵ from its injective maps alone."""
    model = es.Model("tight-C5^3", "log(1+x)/1000")
    (own,) = es.sample(model, n=10, p=0.01, start="uniform", chains=16).x
    assert own.mean == 0 and own.stderr > 0.3


def test_windows_that_only_seem_to_overlap_do_not_hide_a_plateau():
    model = es.Model("K4", "10.445*min(pos(x-636910),106)")
    found = es.sample(model, n=8, p=0.085, seed=644594).log_partition
    assert abs(found.mean - es.census(model, n=8, p=0.085).log_partition) < 4 * found.stderr


def test_draws_that_miss_a_rare_mode_are_not_trusted_for_their_number():
    model = es.Model(["K3+K2", "P3"], "0.79851*pos(x2-1.4316)^(2/4)+0.0019272*x1^2")
    _, z = z_scores(model, 5, 0.299, seed=56002)
    assert abs(z).max() < 4


def test_a_run_that_misses_a_bipartite_graph_on_a_step_has_not_converged(monkeypatch):
    h = "11.732*min(pos(x3-40.263),4.05)-3.2785*x1+8.1235*min(x2,38.77)^(2/9)"
    model = es.Model(["K3", "P4", "P3"], h)
    measure, exact = Measure.of(model, n=7, p=0.067), es.census(model, n=7, p=0.067).log_partition
    assert exact - 2 < pattern_bound(Target.of(measure)) < exact
    monkeypatch.setattr(weighing, "plans", lambda target, brisk: [next(plans(target))])
    result = weighing.weigh(measure)
    own = result.sampled.log_partition
    assert not result.converged or abs(own.mean - exact) < 4.5 * own.stderr


def test_a_step_near_the_complete_graph_is_a_lead():
    measure = Measure.of(es.Model("K1,3", "19.376*min(pos(x-42.781),1.01)"), n=14, p=0.25)
    target = Target.of(measure)
    assert any(lead.model.density > 0.9 for lead in find_leads(target, [Axis.of(target, 1)]))


def test_windows_go_to_a_step_in_h():
    # From flat-histogram single flips: 70% of the weight lies on the step.
    model = es.Model("K3", "1.9581*tanh((x-32.247)/1.05)")
    found = es.sample(model, n=40, p=0.05, given="x<=0").log_probability
    assert abs(found.mean + 2.285) < 4 * found.stderr + 0.05
