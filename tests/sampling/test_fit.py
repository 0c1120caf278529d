import json
import math
import pickle

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp
from scipy.stats import binom

import ergmsym as es
from ergmsym.cli.main import main
from ergmsym.graphs.files.read_write import as_graph
from ergmsym.sampling.likelihood import fitting
from ergmsym.sampling.likelihood.block_graphs import BlockGraphs
from ergmsym.sampling.likelihood.family import Family, Statistics
from ergmsym.sampling.likelihood.surface import Surface

TERMS = "edges + triangle"
TAMED = es.Model("K3", "beta*pos(x-1)^(1/3)")
SMALL = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 2), (4, 5), (5, 6), (1, 3)])
FAR_GRAPH = nx.from_graph6_bytes(b"OkMGA@oiiET_FDa?gGHCC")
FAR_MODEL = es.Model("K3", "beta*pos(x-0.31)^(1/3)")


def census_likelihood(graph, **theta):
    triangles = sum(nx.triangles(graph).values()) / 3
    whole = es.census(es.TermsModel(TERMS, len(graph)).at(theta), n=len(graph))
    return theta["edges"] * graph.size() + theta["triangle"] * triangles - whole.log_partition


@pytest.fixture(scope="module")
def karate():
    return es.fit(nx.karate_club_graph(), terms=TERMS)


def test_the_karate_club_has_a_degenerate_maximum(karate):
    edges, triangle = karate.parameters.values()
    assert edges.estimate == pytest.approx(-1.98, abs=0.005 + 4 * edges.monte_carlo_error)
    assert triangle.estimate == pytest.approx(0.196, abs=0.0005 + 4 * triangle.monte_carlo_error)
    value = karate.log_likelihood
    assert value.mean == pytest.approx(-220.9, abs=0.05 + 4 * value.stderr) and value.stderr < 0.15
    assert karate.erdos_renyi.log_likelihood == pytest.approx(-226.2, abs=0.01)
    assert karate.aic == pytest.approx(4 - 2 * value.mean)
    home, far = karate.basins
    assert (home.observed, far.extreme) == (True, "nearly complete")
    assert far.weight == pytest.approx(0.0048, abs=0.0003)
    assert karate.exists and karate.converged and karate.degenerate and karate.runs <= 3
    # Chains with local moves fall into the complete graph before they match its triangles.
    assert karate.local_estimate is None
    assert karate.intervals == "profile"
    assert triangle.estimate - triangle.interval[0] > 5 * triangle.stderr


def test_goodness_sets_the_graph_against_the_fitted_model(karate, tmp_path):
    graph, goodness = nx.karate_club_graph(), karate.goodness
    observed = {row.of: row.observed for row in goodness.degrees if row.observed}
    assert observed == {k: count for k, count in enumerate(nx.degree_histogram(graph)) if count}
    partners = np.bincount([len(nx.common_neighbors(graph, *edge)) for edge in graph.edges])
    assert [row.observed for row in goodness.shared_partners[:6]] == partners[:6].tolist()
    assert [row.observed for row in goodness.distances[:5]] == [78, 265, 137, 73, 8]
    assert sum(row.mean for row in goodness.distances) == pytest.approx(561)
    edges, triangles = goodness.statistics
    assert edges.p_value > 0.3 and triangles.observed == 45 and triangles.p_value < 0.2
    assert "Degenerate" in str(karate) and "profile interval" in str(karate)
    labels = [ax.get_xlabel() for ax in karate.plot(tmp_path / "fit.png").axes]
    assert {"edges", "degree", "shared partners", "distance"} <= set(labels)


def test_the_fitted_model_goes_into_other_verbs(karate):
    model = pickle.loads(pickle.dumps(karate)).model
    assert es.meanfield(model).measure.n == 34
    (jump,) = es.phases(model, vary={"triangle": (0, 0.3)}, grid=5).transitions
    assert jump.kind == "first-order"
    sparse = es.fit(SMALL, es.Model("K3", "beta*x^(1/3)"))
    assert es.census(sparse.model).edges == pytest.approx(SMALL.size(), abs=0.5)


def test_the_estimate_that_ignores_other_basins_is_shown_where_it_differs():
    graph = nx.gnp_random_graph(60, 0.08, seed=1)
    graph.add_edges_from(
        (k + u, k + v) for k in range(0, 24, 3) for u, v in nx.cycle_graph(3).edges
    )
    found = es.fit(graph, terms=TERMS)
    assert (
        found.degenerate
        and found.local_estimate["triangle"] > 0.2 > found.parameters["triangle"].estimate
    )
    local = es.sample(es.TermsModel(TERMS, 60).at(found.local_estimate), start=graph)
    assert local.subgraph_counts[0].mean == pytest.approx(
        sum(nx.triangles(graph).values()) / 3, rel=0.1
    )


def test_a_small_graph_gets_the_maximum_of_the_census():
    found = es.fit(SMALL, terms=TERMS)
    theta = {name: each.estimate for name, each in found.parameters.items()}
    assert found.exact and found.log_likelihood.mean == pytest.approx(
        census_likelihood(SMALL, **theta)
    )
    moments = es.census(found.model)
    assert (moments.edges, *moments.subgraph_counts) == pytest.approx((9, 3), abs=1e-5)
    covariance = np.array(moments.x_covariance) * (7**3 / 6) ** 2
    alone = es.fit(SMALL, es.TermsModel(TERMS, 7).at(edges=theta["edges"])).parameters["triangle"]
    assert alone.stderr == pytest.approx(covariance.item() ** -0.5, rel=1e-4)
    for end in found.parameters["triangle"].interval:
        top = minimize_scalar(lambda edges: -census_likelihood(SMALL, edges=edges, triangle=end))  # noqa: B023
        assert found.log_likelihood.mean + top.fun == pytest.approx(1.9207, abs=1e-3)


def test_an_exponent_is_fitted_like_any_parameter():
    model = es.Model("K3", "pos(x-0.5)^gamma")
    found = es.fit(SMALL, model, p=0.3)

    def likelihood(gamma):
        own = 49 * 0.09 * math.log(1 / 0.3) * (18 / 2.1**3 - 0.5) ** gamma
        whole = es.census(model.at(gamma=gamma), n=7, p=0.3).log_partition
        return 9 * math.log(0.3) + 12 * math.log(0.7) + own - whole

    best = minimize_scalar(lambda gamma: -likelihood(gamma), bounds=(0.01, 1), method="bounded")
    assert found.parameters["gamma"].estimate == pytest.approx(best.x, abs=1e-4)
    assert found.log_likelihood.mean == pytest.approx(-best.fun)


def test_a_cap_is_no_coefficient_though_its_second_derivative_is_zero():
    found = es.fit(SMALL, es.Model("K3", "min(x, kappa)"), p=0.3)
    # Up to the observed x a higher cap rewards the graph, and past it only its rivals.
    assert found.parameters["kappa"].estimate == pytest.approx(18 / 2.1**3, abs=1e-5)
    assert found.optimality == "scanned" and es.fit(SMALL, terms=TERMS).optimality == "concave"


def test_the_scan_keeps_each_coefficient_to_the_sign_that_h_allows():
    found = es.fit(SMALL, es.Model(["K3", "P3"], "b1*log(x1) + b2/x2"))
    b1, b2, _ = (each.estimate for each in found.parameters.values())
    assert found.optimality == "scanned" and b1 > 0 > b2


def test_a_narrow_maximum_is_found_beside_a_plateau_and_the_interval_spans_both():
    found = es.fit(nx.from_graph6_bytes(b"E}~W"), es.Model("C4", "beta*pos(x-2.89)^(1/3)"))
    beta, p = found.parameters.values()
    assert (beta.estimate, p.estimate) == pytest.approx((1.05912, 0.51330), abs=1e-4)
    assert found.log_likelihood.mean == pytest.approx(-5.506072, abs=1e-6)
    plateau = found.peaks[1]
    assert plateau.log_likelihood.mean == pytest.approx(found.erdos_renyi.log_likelihood)
    assert not plateau.attained and p.interval[1] > 13 / 15


def test_a_local_maximum_is_no_estimate_if_the_likelihood_is_higher_at_infinity():
    found = es.fit(FAR_GRAPH, FAR_MODEL)
    data = found.to_dict()
    assert (data["exists"], data["optimality"], data["parameters"]) == (None, "scanned", {})
    # Both heights are from a flat histogram of single flips, whose error is 0.05.
    far = found.peaks[0]
    assert far.log_likelihood.mean == pytest.approx(-72.49, abs=0.25)
    assert not far.attained and far.parameters["beta"] < -10 and 0.4 < far.parameters["p"] < 0.42
    near = next(peak for peak in found.peaks if peak.attained)
    assert near.log_likelihood.mean == pytest.approx(-74.12, abs=0.25)
    assert all(words in str(found) for words in ("not attained", "a maximum", "not proof"))


def test_a_fit_that_could_not_look_where_it_may_be_higher_does_not_succeed(monkeypatch):
    monkeypatch.setattr(fitting, "_SCANNING_RUNS", 0)
    found = es.fit(FAR_GRAPH, FAR_MODEL)
    assert found.optimality == "local" and found.unexplored["p"] > 0.4 and not found.succeeded


def test_block_graphs_stay_below_the_census_and_near_it():
    family = Family(es.Model(["K3", "P3"], "b1*x1^(1/3) + b2*x2"), 7, None)
    landmarks = Statistics.landmarks(family.model.motifs, as_graph(SMALL, None))
    blocks, census = BlockGraphs.around(family, 0), Surface.of_census(family, landmarks)
    for theta in np.random.default_rng(0).normal(0, 1, (100, 3)):
        bound, whole = (
            logsumexp(each.log_numbers + family.log_weights(theta, each.graphs))
            for each in (blocks, census)
        )
        assert whole - 12 < bound < whole


def test_a_sampled_fit_of_the_edges_alone_is_the_binomial_one():
    graph = nx.gnp_random_graph(50, 0.2, seed=2)
    found, p = es.fit(graph, terms="edges"), graph.size() / 1225
    (edges,) = found.parameters.values()
    assert edges.estimate == pytest.approx(math.log(p / (1 - p)), abs=4 * edges.monte_carlo_error)
    assert edges.stderr == pytest.approx(1 / binom.std(1225, p), rel=0.1)
    assert found.intervals == "wald" and not found.bimodal
    value = found.log_likelihood
    assert value.mean == pytest.approx(
        found.erdos_renyi.log_likelihood, abs=4 * value.stderr + 0.01
    )


@pytest.mark.parametrize(
    ("graph", "model", "reason"),
    [
        (nx.cycle_graph(300), es.TermsModel(TERMS, 5), "no triangle"),
        (nx.cycle_graph(300), TAMED, "beta → −∞"),
        (nx.complete_graph(300), es.TermsModel(TERMS, 5), "is complete"),
        (nx.empty_graph(20), es.DenseModel("K3", "beta*x"), "is empty"),
        (nx.cycle_graph(6), es.TermsModel("edges + kstar(2)", 5), "keeps rising"),
        (nx.from_graph6_bytes(b"F~dQ?"), es.DenseModel("P3", "beta*x^gamma"), "keeps rising"),
        (nx.karate_club_graph(), es.TermsModel("edges + kstar(1)", 5), "edges and kstar1"),
        (nx.karate_club_graph(), es.Model("K3", "b1*b2*x^(1/3)"), "b1 and b2 give the same"),
    ],
)
def test_without_a_maximum_there_is_a_reason_and_no_estimate(graph, model, reason):
    found = es.fit(graph, model)
    assert reason in found.reason and reason in str(found)
    assert not (found.exists or found.parameters or found.model or found.succeeded)
    assert (found.exists is None) == ("gamma" in repr(model))
    assert found.identified == (" and kstar1" not in reason and "same" not in reason)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "give one model"),
        ({"model": TAMED, "terms": TERMS}, "give one model"),
        ({"model": TAMED.at(beta=1), "p": 0.3}, "nothing to fit"),
        ({"terms": TERMS, "p": 0.3}, "takes no p"),
        ({"model": TAMED, "p": 2}, "between 0 and 1"),
        ({"model": es.Model("K4^3", "beta*x")}, "hypergraph"),
        ({"model": es.Model("K3", "beta*log(x-100)"), "p": 0.5}, "undefined"),
        ({"terms": TERMS, "n": 100_000}, "limit"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(es.InputError, match=cause):
        es.fit(SMALL, **options)


def test_the_command(tmp_path):
    es.write_graph(SMALL, file := tmp_path / "g.csv")
    printed = CliRunner().invoke(main, ["fit", str(file), "--terms", TERMS, "--json"])
    data, found = json.loads(printed.stdout), es.fit(SMALL, terms=TERMS)
    assert data["parameters"] == found.to_dict()["parameters"] and data["goodness"]["degrees"]
    assert data["model"]["terms"] == TERMS and printed.exit_code == 0
    assert list(found.to_dataframe()["estimate"]) == [p.estimate for p in found.parameters.values()]
    absent = CliRunner().invoke(main, ["fit", str(file), "K4", "-H", "beta*x", "--dense"])
    assert absent.exit_code == 1 and "No estimate" in absent.stdout
