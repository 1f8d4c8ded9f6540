from datetime import UTC, datetime, timedelta

from tests.support.samples import TICKET, pieces
from tests.support.stores import database, open_database
from twiceshy_core.runs.output import Transcript
from twiceshy_core.store.output import Outputs
from twiceshy_core.store.runs import Runs

__all__ = ["database", "open_database"]


def test_a_run_keeps_the_start_and_end_of_its_output_and_lists_every_command(database):
    run, _ = Runs(database).admit(TICKET, "lease")
    outputs = Outputs(database)
    for number in range(30):
        outputs.add(pieces(run.id, "x" * 99_999 + "\n", command=f"c{number}", ending="finished"))
    passages = list(Transcript().of(outputs.after(run.id, 0).pieces))
    cut = "about 100 KB of output was cut here"
    assert [each.text[:35] for each in passages[1::3]] == ["x" * 35] * 10 + [cut] * 10 + ["x" * 35] * 10
    latest = outputs.latest(run.id, 1000)
    assert (latest.more, [each.command for each in latest.pieces]) == (True, ["c29"] * 2)

    Runs(database).save(run.but(status="deployed"))
    outputs.prune(datetime.now(UTC) + timedelta(seconds=1))
    pruned = outputs.latest(run.id, 1000)
    assert (pruned.pieces, "pruned" in pruned.missing, outputs.open_runs()) == ((), True, {})


def test_a_reader_goes_on_where_it_left_off_while_commands_take_turns(database):
    run, _ = Runs(database).admit(TICKET, "lease")
    outputs = Outputs(database)
    outputs.add([*pieces(run.id, *["a\n"] * 200), *pieces(run.id, "b\n", command="c2")])
    transcript = Transcript()
    first = outputs.after(run.id, 0)
    assert (first.more, len(list(transcript.of(first.pieces)))) == (True, 201)
    outputs.add(pieces(run.id, "a\n", "last\n", first=199, offset=398))
    rest = outputs.after(run.id, first.cursor)
    said = ["trial 1: c2 (2026-01-01 00:00:00 UTC)", "b\n", "trial 1: c1 (continued)", "last\n"]
    assert (rest.more, [each.text for each in transcript.of(rest.pieces)]) == (False, said)
