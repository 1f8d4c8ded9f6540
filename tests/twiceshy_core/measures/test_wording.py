import pytest

from twiceshy_core.measures import wording
from twiceshy_core.measures.statistics import Estimate


@pytest.mark.parametrize(
    ("measure", "low", "high", "reads"),
    [
        (wording.FIRST_TRY, 0, 1, "0-100%"),
        (wording.FIRST_TRY, 0.0001, 0.9999, "<0.1->99.9%"),
        (wording.WAIT, 120, 3000, "2-50 min"),
        (wording.WAIT, 45, 9000, "45 s-2.5 h"),
        (wording.COST, 0.01201, 0.01202, "$0.012-$0.012"),
        (wording.COST, 0.00001, 1234.5, "<$0.0001-$1,234.50"),
    ],
)
def test_an_interval_names_a_shared_unit_once_and_rounds_nothing_to_nothing(measure, low, high, reads):
    assert measure.interval(Estimate(of=2, value=low, low=low, high=high)) == reads.replace("-", "\N{EN DASH}")
