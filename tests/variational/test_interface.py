"""The command, the pictures, and bad input."""

import json
import pickle

import pytest
from click.testing import CliRunner

import ergmsym as es
from ergmsym.cli.main import main


def run(arguments):
    return CliRunner().invoke(main, arguments.split())


def test_the_command_prints_json():
    tamed = "meanfield K3 -H beta*pos(x-1)^(1/3) --set beta=3.5"
    data = json.loads(run(f"{tamed} --p 1/20 --n 60 --full --json").stdout)
    assert data["value"] <= data["upper_bound"]
    assert (data["phase"], sum(data["sizes"])) == ("clique", 60)
    assert data["candidates"][0]["densities"] == data["densities"]
    assert data["full"]["residual"] < 1e-7
    assert "matrix" not in data["full"]


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("meanfield K3 -H log(x) --p 0.1 --n 20 --full", "Eldan–Gross residual"),
        ("meanfield K3 -H x/5 --dense --set alpha=0.9", "0.1760237458"),
        ("meanfield K3 K4 -H log(x1*x2) --p 0.1", "theorem does not apply"),
        ("tail P3 --excess 2 --p 0.01", "hub"),
    ],
)
def test_the_command_says_that_it_estimates(arguments, shown):
    done = run(arguments)
    assert done.exit_code == 0
    assert "not certified" in done.stdout
    assert shown in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("K3 -H log(x)", "p is missing"),
        ("K3 -H log(x) --p 0", "between 0 and 1"),
        ("K3 -H log(x) --p 1", "between 0 and 1"),
        ("K3 -H log(x) --p 1e-200", "past the limit"),
        ("K4 -H log(x) --p 0.1 --n 3", "n ≥ 4"),
        ("K3 -H log(x) --p 0.1 --full", "give --n"),
        ("K3 -H log(x) --p 0.1 --n 100000 --full", "megabytes"),
        ("petersen -H log(x) --p 0.1 --n 500 --full", "multiplications"),
        ("K3 -H (x-1)^(1/3) --p 0.1", "pos(x - 1)"),
        ("K3 -H log(x)^2 --p 0.1", "+∞"),
        ("K3 -H exp(x) --p 0.01", "floating point"),
        ("K3 -H beta*log(x) --p 0.1", "beta"),
        ("K3 -H log(x) --p 0.1 --blocks 0", "at least 1"),
        ("K3 -H log(x) --p 0.1 --blocks 50", "past the limit"),
        ("C30 -H log(x) --p 0.1", "smaller motif"),
        ("K3 -H x --dense --set alpha=1 --p 0.1", "takes no p"),
    ],
)
def test_bad_input_is_refused_in_one_line(arguments, message):
    done = run(f"meanfield {arguments}")
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_result_survives_pickling():
    result = es.meanfield(es.Model("K3", "2*log(x)"), n=20, p=0.1, full=True)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_the_plot_shows_each_branch_beside_the_limit(tmp_path):
    result = es.meanfield(es.Model("K3", "2.25*pos(x-1)^(1/3)"), p=0.05, blocks=2)
    matrix, branches = result.plot(tmp_path / "meanfield.svg").axes
    curves = {line.get_label(): line.get_ydata() for line in branches.lines}
    assert matrix.get_title().startswith("hub")
    assert curves[r"limit $\psi$"][0] == pytest.approx(2.53125, rel=1e-5)
    assert (curves["clique"][0], curves["hub"][0]) == pytest.approx((2.53125, 2.25), rel=1e-3)


def test_dense_optima_and_tails_are_drawn_as_matrices(tmp_path):
    dense = es.meanfield(es.DenseModel("K3", "-20*x").at(alpha=0))
    for result, phase in [(dense, "blocks"), (es.tail("P3", excess=2, p=0.01), "hub")]:
        (matrix,) = result.plot(tmp_path / "blocks.svg").axes
        assert matrix.get_title().startswith(phase)
