"""The interface: seeds, graphs, statuses and refusals."""

import json
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import ergmsym as es
from ergmsym.cli.main import main
from ergmsym.sampling import draws, sampler
from ergmsym.sampling.windows import teams, weighing

TAMED = es.Model("K3", "pos(x-1)^(1/3)")
TWO_BASINS = es.DenseModel("K3", "2*x").at(alpha=2.95)


def command(arguments):
    return CliRunner().invoke(main, ["sample", *arguments.split()])


@pytest.mark.parametrize(
    ("model", "n"), [(TWO_BASINS, 8), (es.DenseModel("K3", "-20*x").at(alpha=-2), 20)]
)
def test_a_seed_gives_one_result_wherever_it_runs(model, n, monkeypatch):
    def run(**options):
        result = es.sample(model, n=n, chains=16, draws=8, **options)
        return result.to_dict(), result.trace.edges.tolist(), result.graphs[-1].pairs.tolist()

    monkeypatch.setattr(sampler, "_PARALLEL_SECONDS", 0)
    monkeypatch.setattr(weighing, "_PARALLEL_SECONDS", 0)
    monkeypatch.setattr(teams, "_SHARED_SECONDS", 0)
    serial = run(seed=5)
    assert run(seed=5, jobs=2) == serial
    with ThreadPoolExecutor(3) as executor:
        assert run(seed=5, executor=executor) == serial
    assert run(seed=6)[1] != serial[1]


def test_graphs_agree_with_the_trace():
    result = es.sample(TAMED, n=70, p=0.2, chains=3, draws=10, start="uniform")
    assert result.trace.x.shape == (3, 10, 1) and len(result.graphs) == 30
    for graph, place in zip(result.graphs, map(tuple, result.graphs.positions), strict=True):
        matrix = graph.to_numpy().astype(float)
        assert np.trace(matrix @ matrix @ matrix) / 14**3 == pytest.approx(result.trace.x[place][0])
        assert graph.to_sparse().nnz == 2 * result.trace.edges[place]
        assert graph.to_networkx().number_of_edges() == result.trace.edges[place]


def test_a_start_graph_lends_its_labels():
    start = nx.relabel_nodes(nx.cycle_graph(6), dict(enumerate("abcdef")))
    result = es.sample(TAMED, n=6, p=0.3, start=start, draws=8)
    assert sorted(result.graphs[0].to_networkx()) == list("abcdef")


@pytest.mark.parametrize("suffix", ["txt", "graphml"])
def test_a_saved_draw_reads_back_with_its_isolated_vertices(suffix, tmp_path):
    file = tmp_path / f"draw.{suffix}"
    assert command(f"K3 -H -x --n 50 --p 0.01 --start uniform --save {file}").exit_code == 0
    drawn = es.sample(es.Model("K3", "-x"), n=50, p=0.01, start="uniform").graphs[-1]
    assert drawn.degrees.min() == 0
    assert (es.read_graph(file).to_numpy() == drawn.to_numpy()).all()


def test_json_and_plot(tmp_path, saved_figures):
    outcome = command(f"K3 -H sqrt(x) --n 8 --p 0.3 --json --plot {tmp_path / 'draw.png'}")
    data = json.loads(outcome.stdout)
    assert outcome.exit_code == 0 and data["phase"] == "uniform"
    assert set(data["x"][0]) == set(data["edges"]) == {"mean", "stderr", "ess", "rhat"}
    assert set(data["log_partition"]) == {"mean", "stderr"}
    assert sum(basin["weight"] for basin in data["basins"]) == pytest.approx(1)
    panels = saved_figures[0].axes
    assert [ax.get_ylabel() for ax in panels if len(ax.lines) == 4] == ["$x$ (K3)", "edges"]
    assert [ax.get_title() for ax in panels if ax.images] == ["One draw: uniform"]


def test_a_frozen_run_has_status_1():
    outcome = command("K3 --dense -H 50*x --set alpha=0 --n 12 --start full")
    assert outcome.exit_code == 1 and "Frozen" in outcome.stdout


def test_a_measure_that_rests_on_one_graph_is_not_frozen():
    outcome = command("K3 --dense -H 30*x --set alpha=1 --n 20")
    assert outcome.exit_code == 0 and "Every draw is the same graph" in outcome.stdout


def test_a_degenerate_model_says_so():
    outcome = command("K3 --dense -H 1.111*x --set alpha=1.98 --n 34 --chains 16")
    assert outcome.exit_code == 0 and "of the weight is on nearly complete" in outcome.stdout
    empty = es.sample(es.DenseModel("K3", "x").at(alpha=9), n=12, chains=16).to_dict()
    assert empty["degenerate"] and empty["basins"][0]["extreme"] == "empty"
    assert not es.sample(TAMED, n=6, p=0.3, chains=16).degenerate


def test_chains_that_leave_their_start_say_so():
    left = es.sample(TAMED, n=40, p=0.2, start="hub", chains=8)
    assert left.left_start and left.to_dict()["left_start"] and "left the basin" in str(left)
    assert es.sample(TAMED, n=40, p=0.2, start="uniform", chains=8).left_start is False


def test_a_tail_and_its_plot(tmp_path, saved_figures):
    outcome = command(f"K3 --excess 3 --n 10 --p 0.3 --json --plot {tmp_path / 'rate.png'}")
    data = json.loads(outcome.stdout)
    assert outcome.exit_code == 0 and data["x"][0]["mean"] > 4 and data["event"] == ["x ≥ 4"]
    assert data["log_probability"] == data["log_partition"]
    curves = dict(zip(*reversed(saved_figures[0].axes[0].get_legend_handles_labels()), strict=True))
    rate = -data["log_probability"]["mean"] / (10**2 * 0.3**2 * np.log(1 / 0.3))
    assert curves["sampled"].lines[0].get_xydata()[0] == pytest.approx([3, rate])
    assert curves["limit, p → 0"].get_xydata()[-1] == pytest.approx([3, 1], abs=1e-3)


def test_chains_that_disagree_have_status_1(monkeypatch):
    advance = draws._advance

    def apart(task):
        batch = advance(task)
        for counts in batch.counts:
            counts[0] += 1000
        return batch

    monkeypatch.setattr(draws, "_advance", apart)
    monkeypatch.setattr(sampler, "_PATIENCE_ALONE", 0)
    outcome = command("K3 -H sqrt(x) --n 8 --p 0.3 --start uniform --chains 4")
    assert outcome.exit_code == 1 and "Not converged" in outcome.stdout


def test_an_interruption_keeps_the_draws_so_far(monkeypatch):
    advance, calls = draws._advance, iter(range(100))

    def interrupted(task):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return advance(task)

    monkeypatch.setattr(draws, "_advance", interrupted)
    monkeypatch.setattr(draws, "_SEGMENT_SECONDS", 0.02)
    result = es.sample(TAMED, n=8, p=0.3, chains=4, draws=500, start="uniform")
    assert result.interrupted and not result.succeeded
    assert 0 < result.draws == result.trace.edges.shape[1] < 500
    assert result.graphs[-1].edges == result.trace.edges[-1, -1]
    assert "Interrupted" in str(result)


@pytest.mark.parametrize("size", [{"draws": 1}, {"chains": 1}, {"draws": 1, "chains": 1}])
def test_the_smallest_requests(size):
    result = es.sample(TAMED, n=6, p=0.3, **size)
    assert len(result.graphs) == result.chains * result.draws
    assert abs(result.x[0].mean - 3.741037) < 4.5 * result.x[0].stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("K3 -H x --p 0.3", "n is missing"),
        ("K3 -H x --n 10", "p is missing"),
        ("K3 -H x --n 10 --p 1", "strictly between"),
        ("K4 -H x --n 3 --p 0.3", "too small"),
        ("K3 -H beta*x --n 10 --p 0.3", "beta"),
        ("K3 --dense -H x --set alpha=1 --n 10 --p 0.3", "takes no p"),
        ("K3 -H x --n 10 --p 0.3 --draws 0", "draws must be"),
        ("K3 -H x --n 10 --p 0.3 --chains 0", "chains must be"),
        ("K3 -H x --n 10 --p 0.3 --seed -1", "seed must be"),
        ("K3 -H x --n 10 --p 0.3 --jobs 0", "jobs must be"),
        ("K3 -H x --n 10 --p 0.3 --start cliqe", "neither a file nor"),
        ("K3 -H (x-1)^(1/3) --n 10 --p 0.3", "undefined"),
        ("K3 -H 1/x --n 10 --p 0.3", "+∞"),
        ("K3 -H exp(exp(x)) --n 6 --p 0.1", "beyond floating point"),
        ("K3 --excess 40 --n 10 --p 0.3", "no graph has"),
        ("K3 -H x --n 100000 --p 0.01", "past the limit"),
        ("K3 -H x --n 30000 --p 0.4 --start uniform", "estimated megabytes"),
        ("K6 -H x --n 3000 --p 0.4 --start uniform", "estimated CPU seconds"),
        ("K3 -H x --n 10 --p 0.3 --draws 1000000000", "estimated"),
    ],
)
def test_bad_input(arguments, message):
    outcome = command(arguments)
    assert outcome.exit_code == 2
    assert message in outcome.stderr and len(outcome.stderr.splitlines()) == 1
