import math
import pickle

import numpy as np
import pytest

from ergmsym import DenseModel, InputError, Model, meanfield
from ergmsym.model.measure import Measure


def test_sparse_scale_and_normalisers():
    measure = Measure.of(Model(["P3", "K3"], "x1*log(x2)"), n=100, p="1/10")
    assert measure.speed == pytest.approx(100 * math.log(10))
    assert measure.normalisers == pytest.approx([1e-2, 1e-3])
    assert measure.log_partition_offset == 0
    assert measure.h([[2, math.e], [1, 0]]).tolist() == [2, -math.inf]
    assert pickle.loads(pickle.dumps(measure)).gradient([2, math.e]) == pytest.approx([1, 2 / np.e])


def test_dense_offset_is_the_partition_function_of_independent_edges():
    measure = Measure.of(DenseModel("K3", "0").at(alpha=2), n=4)
    assert (measure.speed, measure.p) == (16, pytest.approx(1 / (1 + math.e**2)))
    assert measure.log_partition_offset == pytest.approx(6 * math.log(1 + math.exp(-2)))
    assert measure.h(np.ones((5, 1))).shape == (5,)


def test_a_limit_at_zero_is_a_value():
    assert Measure.of(Model("K3", "x*log(x)"), p=0.5).h([0]) == pytest.approx(0)


@pytest.mark.parametrize(
    ("h", "options", "message"),
    [
        ("x", {"p": 0}, "between 0 and 1"),
        ("x", {"p": 1}, "between 0 and 1"),
        ("x", {"p": "-0.1"}, "between 0 and 1"),
        ("x", {}, "p is missing"),
        ("x", {"p": 1e-200}, "past the limit"),
        ("x", {"p": 0.1, "n": 2}, "n ≥ 3"),
        ("x", {"p": 0.1, "n": 2.5}, "whole number"),
        ("beta*x", {"p": 0.1}, "no value for beta"),
        ("(x-1)^(1/3)", {"p": 0.1}, r"write pos\(x - 1\)"),
        ("sqrt(x-1/2)^2", {"p": 0.1}, "undefined"),
        ("log(x-1)", {"p": 0.1}, "pos"),
        ("log(10-x)", {"p": 0.1}, "undefined"),
        ("1/(x-0.3)", {"p": 0.1}, "divisor"),
        ("log(x)^2", {"p": 0.1}, "bounded above"),
    ],
)
def test_bad_input_names_its_cause(h, options, message):
    with pytest.raises(InputError, match=message):
        Measure.of(Model("K3", h), **options)


def test_a_dense_model_takes_no_p():
    with pytest.raises(InputError, match="alpha"):
        Measure.of(DenseModel("K3", "x").at(alpha=1), p=0.1)


def test_a_radicand_that_rounds_below_zero_is_zero():
    measure = Measure.of(Model("K3", "(0.3-0.1*min(x,3))^1.5"), p=0.1)
    assert measure.h([[2], [3], [5]]).tolist() == pytest.approx([0.1**1.5, 0, 0])
    assert measure.gradient([[5]]).tolist() == [[0]]
    with pytest.raises(InputError, match="undefined"):
        Measure.of(Model("K3", "(0.3-0.1*min(x,3.000001))^1.5"), p=0.1)


def test_mean_field_reaches_past_a_cap_that_rounds():
    rounding, whole = (
        meanfield(Model("K3", f"log(x) - 30*{root}"), n=300, p=0.2)
        for root in ("sqrt(0.3-0.1*min(x,3))", "sqrt(3-min(x,3))/sqrt(10)")
    )
    assert rounding.x[0] > 3
    assert rounding.value == pytest.approx(whole.value, rel=1e-9)
