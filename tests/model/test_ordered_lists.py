"""Where the order matters, a set or a dict is refused."""

import numpy as np
import pytest

import ergmsym as es

MOTIFS = ["P3", "K3"]


@pytest.mark.parametrize("unordered", [{1: 5, 2: 24}, {5, 24}, frozenset({5, 24})])
@pytest.mark.parametrize(
    "call",
    [
        lambda values: es.tail(MOTIFS, excess=values),
        lambda values: es.tail(MOTIFS, excess=values, p=0.1),
        lambda values: es.bounds(MOTIFS, excess=values),
        lambda values: es.Model(values, "x1 + x2"),
        lambda values: es.structure([(0, 1)], motifs=values),
        lambda values: es.table(source=values),
    ],
)
def test_a_set_or_a_dict_is_refused(call, unordered):
    with pytest.raises(es.InputError, match="give a list, not a"):
        call(unordered)


def test_a_set_is_no_range_and_no_excess_beside_one():
    with pytest.raises(es.InputError, match="must be a pair"):
        es.tail(MOTIFS, excess=[5], vary={"s2": {1, 2}})
    with pytest.raises(es.InputError, match="give a list, not a set"):
        es.tail(MOTIFS, excess={5, 24}, vary={"s2": (1, 2)})


def test_whatever_has_an_order_is_read_in_it():
    listed = es.tail(MOTIFS, excess=[5, 24])
    for excess in [(5, 24), np.array([5, 24]), iter([5, 24]), {1: 5, 2: 24}.values()]:
        assert es.tail(MOTIFS, excess=excess) == listed
    assert es.tail("P3", excess=np.int64(5)).phi == 5
