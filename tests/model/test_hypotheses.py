import pytest

import ergmsym as es
from ergmsym.engine.formulas.parameter_box import ParameterBox, Side
from ergmsym.engine.formulas.reading import read_number
from ergmsym.model.hypotheses.checker import check_hypotheses


def over(h, **ranges):
    """The verdicts for ranges such as "(0, 2]" or "[1, )", where a missing end is infinite."""
    model = es.Model(["P3", "K3"] if "x1" in h else ["K3"], h)
    sides = {}
    for name, text in ranges.items():
        ends = (read_number(end, name) if end.strip() else None for end in text[1:-1].split(","))
        sides[model.parameter(name)] = Side(*ends, text[0] == "(", text[-1] == ")")
    return check_hypotheses(model, ParameterBox(sides))


@pytest.mark.parametrize(
    ("motifs", "h"),
    [
        (["K3"], "2*pos(x-1)^0.666"),
        (["K3"], "x^(2/3)/log(x+20)"),
        (["K3"], "log(x)*x^0.6"),
        (["K3"], "log(1+log(1+x))"),
        (["K3"], "min(x, 100)"),
        (["K3"], "x/(1+x)"),
        (["K3"], "tanh(x^2) - exp(-x)"),
        (["K3"], "max(log(x), sqrt(x) - 4)"),
        (["P3", "K3"], "x1^0.5*x2^0.33"),
        (["P3", "K3"], "min(x1^3, sqrt(x2))"),
        (["P3", "K3"], "(x1 + x2)^0.6"),
        (["K4", "petersen"], "log(x1 + x2) + pos(x1 - 2)^0.4"),
        (["P3", "K3"], "log(x1)^2*x1^0.1 + log(x2)^2*x2^0.1"),
        (["K3"], "sqrt(x - 1) + log(x)^2"),
        (["K3"], "sqrt(log(1 + exp(x - 5)))"),
        (["K3"], "log(x) - pos(5 - x)^(1/3)"),
        (["K3"], "x - sqrt((x - 3)^2)"),
        (["K3"], "tanh(x - 1)*x/(x + 0.1)"),
        (["P3", "K3"], "(x1*x2/(x1 + x2))^(1/2)"),
    ],
)
def test_models_within_the_theorem(motifs, h):
    assert check_hypotheses(es.Model(motifs, h)).hold


@pytest.mark.parametrize(
    ("motifs", "h", "name", "reason"),
    [
        (["K3"], "x^(2/3)", "growth", "limiting exponent is 2/3"),
        (["K3"], "x^(2/3)*log(1+x)", "growth", "limiting exponent is 2/3"),
        (["K3"], "exp(x)", "growth", "grows faster than"),
        (["P3", "K3"], "x1^0.5*x2^(1/3)", "growth", "along x1 = t^(1), x2 = t^(3/2)"),
        (["P3", "K3"], "max(log(x1), x2)", "growth", "grows at least like x2"),
        (["K3"], "sqrt(x) - x/1000000", "monotone", "decreases in x at x = "),
        (["P3", "K3"], "sqrt(x2) - 0.001*x1", "monotone", "decreases in x1"),
        (["K3"], "pos(x-5)^(1/3) + exp(-x)", "monotone", "decreases in x at x = 1"),
        (["K3"], "log(x) - pos(x - 1e40)^(1/3)", "monotone", "decreases in x"),
        (["K3"], "log(1 + exp(x))", "growth", "grows at least like x"),
        (["K3"], "min(2 - x, 0)^2/(1 - min(2 - x, 0))", "growth", "grows at least like x"),
        (["K3"], "log(x)^2", "continuous", "as x → 0"),
        (["K3"], "min(log(x), 0)^2/(1 - min(log(x), 0))", "continuous", "as x → 0"),
        (["P3", "K3"], "pos(-log(x2))*pos(x1 - 1e11)", "continuous", "as x2 → 0"),
        (["K3", "K4"], "log(x1) + log(x2)", "same_degree", "K3 has maximum degree 2"),
    ],
)
def test_each_failure_is_named_with_its_reason(motifs, h, name, reason):
    hypotheses = check_hypotheses(es.Model(motifs, h))
    assert [key for key in hypotheses.reasons if hypotheses[key] != "holds"] == [name]
    assert hypotheses[name] == "fails"
    assert reason in hypotheses.reasons[name]


def test_a_narrow_dip_is_never_called_monotone():
    model = es.Model(["K3"], "log(x) - 1e-6*exp(-1e16*(x - 7.3)^2)")
    assert check_hypotheses(model).monotone != "holds"


@pytest.mark.parametrize("far", ["1e11", "1e300", "exp(1e6)"])
def test_a_blow_up_at_zero_is_seen_however_large_the_other_density_must_be(far):
    assert over(f"log(x2)*min(1, {far}/x1 - 1)").continuous == "fails"


@pytest.mark.parametrize(
    ("h", "ranges"),
    [
        ("4.7*x/(c + x)", {"c": "[0.1, 8]"}),
        ("x/(c + x)", {"c": "[0, )"}),
        ("c/(1 + exp(g - x))", {"c": "(0, )", "g": "(, )"}),
        ("c*exp(x)/(g + exp(x))", {"c": "(0, )", "g": "(0, )"}),
        ("1 - c^(-x)", {"c": "[1, )"}),
        ("-c*exp(-1/x)", {"c": "(, 0]"}),
        ("c*log(1 + (x - 1)^g)", {"c": "[0, )", "g": "(0, )"}),
        ("c*pos(x - 1)^g", {"c": "[0, 1e100]", "g": "(0, 2/3)"}),
        ("(c - 0.1)*min(x, g)^3", {"c": "[0.1, 0.3]", "g": "(0, )"}),
        ("log(x)^g", {"g": "(2, 4)"}),
        ("c*log(x)^2*x^g", {"c": "(0, )", "g": "(0, 0.5]"}),
        ("c*x^(2/3)/log(x + 20)", {"c": "[1, 2]"}),
        ("x1^c*x2^g", {"c": "[0, 0.5)", "g": "[0, 1/3]"}),
        ("c*log(x1)^2*x1^0.1*x2^0.1", {"c": "(0, )"}),
    ],
)
def test_a_whole_box_is_proved(h, ranges):
    assert over(h, **ranges).hold


@pytest.mark.parametrize(
    ("h", "ranges", "name", "where"),
    [
        ("pos(x - 1)^g", {"g": "(0, 2/3]"}, "growth", "at g = 2/3,"),
        ("c/tanh(x)/x", {"c": "(0, 2)"}, "continuous", "at c = 1,"),
        ("log(x)/c", {"c": "[0, 1]"}, "continuous", "at c = 0,"),
        ("log(x)/c", {"c": "(, 0)"}, "monotone", "at c = -2,"),
        ("log(x)^g", {"g": "[1, 3]"}, "continuous", "at g = 2,"),
        ("c*log(x)", {"c": "(, )"}, "monotone", "at c = -2,"),
        ("x^c", {"c": "[0.1, )"}, "growth", "at c = 21/10,"),
    ],
)
def test_a_failure_in_a_box_names_its_point(h, ranges, name, where):
    hypotheses = over(h, **ranges)
    assert hypotheses[name] == "fails"
    assert hypotheses.reasons[name].startswith(where)


@pytest.mark.parametrize(
    ("h", "ranges", "name"),
    [
        # A pole, on each side of which the slope is positive.
        ("-1/(x - c)", {"c": "[0, 1.001]"}, "monotone"),
        ("1/(c - x)^2", {"c": "[0, 1.001]"}, "continuous"),
        ("tanh(1/(x - c))", {"c": "[0, 1.001]"}, "continuous"),
        ("tanh(pos(x - 1)^g)", {"g": "[-0.001, 0.5]"}, "continuous"),
        ("1/(x1 - 1 + c)^2 + log(x2)", {"c": "[0, 1]"}, "growth"),
        ("log(x - c)", {"c": "[0, 1]"}, "continuous"),
        # A negative base has a power at one whole exponent in the range.
        ("log(x)^g", {"g": "[1.5, 2.1]"}, "continuous"),
        ("log(x)^g", {"g": "[3.5, 4.1]"}, "continuous"),
        ("-log(x)^g", {"g": "[0.5, 1.1]"}, "continuous"),
        ("log(x)^2 + (x - 1)^g", {"g": "[0.5, 1.1]"}, "continuous"),
        ("(1 + (x - 1)^g)*log(x)", {"g": "[0.5, 1.1]"}, "continuous"),
        ("log(x)^max(2, x)", {}, "continuous"),
        ("g*log(x)^2 + sqrt((x - 0.9)^g - 0.001)", {"g": "[1.5, 2.1]"}, "continuous"),
        ("-(5 - x)^g", {"g": "[2.5, 3.1]"}, "growth"),
        # Unbounded as a density falls.
        ("x^g", {"g": "[-0.001, 0.5]"}, "continuous"),
        ("x^g*log(x)^2", {"g": "[0, 0.5]"}, "continuous"),
        ("1/(c + x)", {"c": "[0, 1]"}, "continuous"),
        ("log(x)^2 + sqrt(x - c)", {"c": "[0, 1]"}, "continuous"),
        ("log(x)*(c - 5)", {"c": "[4.999, )"}, "continuous"),
        ("log(x)^2*pos(c - 500)", {"c": "[0, )"}, "continuous"),
        ("pos((c - 500)*log(x)^2)", {"c": "[0, )"}, "continuous"),
        ("log(x)^2 + 1/(-1 - x)", {}, "continuous"),
        ("log(x1)*log(x2)", {}, "continuous"),
        ("log(x1)*tanh(x2 - 1)", {}, "continuous"),
        ("x1/x2", {}, "continuous"),
        ("x2/x1", {}, "continuous"),
        ("exp(1/x)", {}, "continuous"),
        ("exp(-x)/x", {}, "continuous"),
        ("1/tanh(x)", {}, "continuous"),
        ("1/min(x, 1)", {}, "continuous"),
        ("1/log(1 + x)", {}, "continuous"),
        ("1/exp(-1/x)", {}, "continuous"),
        ("1/(x - 0.7)", {}, "continuous"),
        ("x/(x - 0.7)", {}, "continuous"),
        ("-1/(x - 0.7)^3", {}, "continuous"),
        ("max(1, 1/x)", {}, "continuous"),
        # Too fast.
        ("c*x^(2/3)", {"c": "[0, )"}, "growth"),
        ("x^(1/2) + pos(c - 500)*x", {"c": "[0, )"}, "growth"),
        ("x^2/(c + x)", {"c": "(0, 1]"}, "growth"),
        ("max(x^g, 5)", {"g": "(0, 0.667]"}, "growth"),
        ("-min(-x, 5) + log(x)", {}, "growth"),
        ("2*x - pos(x - 5)", {}, "growth"),
        ("x1/x2", {}, "growth"),
        ("x1 - x2^(2/3)", {}, "growth"),
        ("x1^2/(1 + x2)", {}, "growth"),
        ("x*exp(-1/x)", {}, "growth"),
        ("exp(log(x)^2)", {}, "growth"),
        ("log(2 + x*exp(x))", {}, "growth"),
        ("(2 - x)^2", {}, "growth"),
        ("1/(1 - tanh(x))", {}, "growth"),
    ],
)
def test_what_fails_somewhere_in_a_box_never_holds(h, ranges, name):
    assert over(h, **ranges)[name] != "holds"


@pytest.mark.parametrize(
    ("h", "ranges"),
    [
        # Each is wrong only on an open end, or where h is not defined.
        ("tanh(1/(x - 1 + c))", {"c": "(0, 1]"}),
        ("log(tanh(c)*x + x - 1 - c^3/9)", {"c": "(0, 1]"}),
        ("log(x1)^2 + sqrt(x1*x2 - 0.5)", {}),
        ("log(x)^2*pos(x - 0.5)/pos(x - 0.5)", {}),
    ],
)
def test_no_failure_is_found_outside_the_box_or_the_domain_of_h(h, ranges):
    assert over(h, **ranges).continuous != "fails"


def test_a_loose_lower_bound_is_no_failure_of_growth():
    assert over("x*tanh(x) - x*tanh(x - 1) + exp(sqrt(log(x)))").growth != "fails"
    assert over("x*exp(1/x) - x*exp(1/(2*x))").growth != "fails"


def test_a_pole_is_placed_no_earlier_than_it_lies():
    with pytest.raises(es.InputError, match="at or before x = ") as error:
        over("1/(3 - x)")
    assert float(str(error.value).split("x = ")[1].split(";")[0]) >= 3


def test_a_fall_on_an_open_end_is_no_failure():
    assert over("(c - 1e-9)*log(x)", c="(0, 1]").reasons["monotone"].startswith("the sign")
