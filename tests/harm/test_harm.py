import pytest

from tests.harm.run import measure


@pytest.mark.exhaustive
@pytest.mark.timeout(900)
def test_the_script_loses_writes_and_restarts_a_real_host_where_twiceshy_does_neither(tmp_path):
    harms = measure(tmp_path, ["script", "full"], ["crash-at-start", "one-host"])
    crashed, reversed_ = harms["script"]
    assert crashed.reached
    assert 0 < reversed_.lost < reversed_.writes
    rehearsed, kept = harms["full"]
    assert not rehearsed.reached
    assert kept.reached
    assert kept.writes
    assert not kept.lost
