import pytest

from activities.presets import numbered
from activities.presets.migrator import MigrationFile
from activities.presets.tool import Failed
from twiceshy_core.runs.migrations import Inspection, Migration, Recorded


def files(*names, **fields):
    return [MigrationFile(name, **fields) for name in names]


def test_a_row_with_no_file_is_ahead_if_it_is_newer_or_if_twiceshy_applied_it():
    survey = numbered.survey(files("10", "20", "40"), {"5", "10", "14", "15", "20", "30"})
    records = {name: Recorded(migration=Migration(name=name)) for name in ("5", "15")}
    found = Inspection(
        ahead=[{"name": each} for each in survey.ahead], leftovers=survey.leftovers, strays=survey.strays
    )

    assert [each.name for each in survey.pending] == ["40"]
    assert [each.name for each in found.with_records(records).ahead] == ["30", "15"]


@pytest.mark.parametrize(
    ("before", "since"), [([], ["9", "2"]), (["2", "9"], ["10"]), (["2", "9"], ["10", "5", "1"]), (["2"], [])]
)
def test_a_version_shows_what_was_applied_since_even_out_of_order(before, since):
    rows = {*before, *since}
    assert numbered.to_reverse(files(*rows), rows, numbered.version(before)) == since


@pytest.mark.parametrize(
    ("present", "earlier", "why"),
    [
        (files("3") + files("2", reversible=False), ["1"], "2 is not reversible"),
        (files("3"), ["1"], "2 has no file"),
        (files("1", "2", "3"), ["0", "1"], "does not show which"),
    ],
)
def test_nothing_is_reversed_unless_all_can_be(present, earlier, why):
    with pytest.raises(Failed, match=why):
        numbered.to_reverse(present, {"1", "2", "3"}, numbered.version(earlier))
