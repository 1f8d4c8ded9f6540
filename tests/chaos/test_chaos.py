import pytest

from tests.chaos.judge import violations
from tests.chaos.run import chaos


@pytest.mark.heavy
@pytest.mark.timeout(600)
async def test_nothing_is_lost_or_done_twice_when_each_kind_of_process_is_killed(tmp_path):
    record, faults = await chaos(tmp_path, kills=4, seed=1, environments=2)
    assert violations(record) == []
    assert {victim for victim, _ in faults.kills} == {"worker", "Temporal", "supervisor"}
    assert record.rehearsals >= 2
    assert any(len(row.marks) > 1 for row in record.rows)
    assert {table for table, _ in record.written} > {"shared"}
    assert {"deployed", "aborted"} <= {event.step for event in record.events if event.what == "closed"}
