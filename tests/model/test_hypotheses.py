import pytest

import ergmsym as es
from ergmsym.model.hypotheses import check_hypotheses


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
        (["K3"], "log(x)^2", "continuous", "as x → 0"),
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
