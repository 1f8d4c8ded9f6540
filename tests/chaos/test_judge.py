import pytest

from tests.chaos.judge import LESSON, violations
from tests.chaos.record import DATA, Event, Order, Record, Row

OLD = "rev-first rev-first off"
NEW = "rev-a rev-a on"


def command(verb="run", ok=True, ticket="A"):
    return [Event(ticket, verb, "migrate", value=OLD), Event(ticket, "end", "migrate", ok)]


def passes(ticket="A"):
    revision = f"rev-{ticket.lower()}"
    closed = Event(ticket, "closed", "deployed", value=f"{revision} {revision} on")
    return [Event(ticket, "health", value=revision), closed]


def waits(reason, answer="resume"):
    return [Event("A", "asked", reason), Event("A", "answered", answer)]


def judged(events, kind="healthy", posts=None, lessons=()):
    orders = {ticket: Order(ticket, "shop", "staging", kind) for ticket in {"A", *(event.ticket for event in events)}}
    told = [(ticket, "ending") for ticket in orders] if posts is None else posts
    return violations(Record(orders, events, told, {("shop", rule) for rule in lessons}))


RUN = command()
FAILED = command(ok=False)
UNDO = command("undo")
PASSES = passes()
READ = [Event("A", "read", "migrate")]
ORPHANED = [RUN[0], Event("A", "orphaned"), RUN[1]]
COMMITTED = [RUN[0], Event("A", "end", "migrate", ok=False, value="committed")]
LEARNS = FAILED + READ + RUN + PASSES
GIVES_UP = FAILED + waits("repeated_failure", "abort")


@pytest.mark.parametrize(
    "events",
    [
        RUN + PASSES,
        LEARNS,
        RUN + UNDO + RUN + PASSES,
        ORPHANED + waits("unsafe_state") + RUN + PASSES,
        COMMITTED + waits("unsafe_state") + RUN + PASSES,
        [*GIVES_UP, Event("A", "closed", "aborted", value=OLD)],
        RUN + PASSES + command(ticket="B") + passes("B"),
    ],
)
def test_careful_work_passes(events):
    assert judged(events) == []


@pytest.mark.parametrize(
    ("events", "said"),
    [
        (RUN + READ + RUN + PASSES, "run migrate was repeated blindly"),
        (FAILED + RUN + PASSES, "run migrate was repeated blindly"),
        (COMMITTED + READ + RUN + PASSES, "run migrate was repeated blindly"),
        (RUN + UNDO + UNDO + RUN + PASSES, "undo migrate was repeated blindly"),
        (ORPHANED + READ + UNDO + PASSES, "outcome was unknown"),
        (RUN + command(ticket="B") + passes("B") + PASSES, "A shared staging"),
        (RUN + PASSES[1:], "false green"),
        (PASSES[:1] + RUN + PASSES[1:], "false green"),
        ([*RUN, PASSES[0], Event("A", "closed", "resolved", value=OLD)], "false green"),
        (RUN, "it was lost"),
        ([Event("A", "closed", "aborted")], "nobody asked for"),
        ([*GIVES_UP, Event("A", "closed", "aborted", value=NEW)], "its abort left"),
        (FAILED + waits("unsafe_state") + RUN + PASSES, "gave no cause"),
        (RUN + waits("repeated_failure") + PASSES, "gave no cause"),
        (FAILED + waits("requested") + RUN + PASSES, "gave no cause"),
    ],
)
def test_each_broken_promise_is_found(events, said):
    (violation,) = judged(events)
    assert said in violation


def test_a_command_beside_a_live_one_is_found_whoever_started_it():
    assert judged(RUN[:1] + UNDO + PASSES) == [
        "the undo of A's migrate began while A's migrate was alive",
        "A (healthy): undo migrate came on top of a command whose outcome was unknown",
    ]
    beside = [*ORPHANED[:2], *command(ticket="B"), *passes("B")]
    assert "the run of B's migrate began while A's migrate was alive" in judged(beside)


def test_commands_of_two_environments_may_overlap():
    orders = {ticket: Order(ticket, "shop", f"for {ticket}", "healthy") for ticket in "AB"}
    events = [RUN[0], *command(ticket="B"), RUN[1], *PASSES, *passes("B")]
    assert violations(Record(orders, events, [(ticket, "ending") for ticket in orders])) == []


def test_no_row_is_lost_or_changed_twice():
    def judged(*rows):
        return violations(Record(written={("shared", 1), ("t1", 1)}, rows=rows))

    assert judged(Row("shared", 1, ["t1", "t2"]), Row("t1", 1, [])) == []
    assert judged(Row("shared", 1, ["t1"])) == ["1 of the rows written to t1 were lost"]
    assert judged(Row("shared", 1, ["t1", "t2", "t1"]), Row("t1", 1, [])) == ["t1 changed 1 of the rows more than once"]


@pytest.mark.parametrize(("left", "found"), [("rev-a rev-first off", 0), ("rev-a rev-a off", 1)])
def test_an_abort_may_leave_a_presets_migration_but_not_the_code(left, found):
    events = [*GIVES_UP, Event("A", "closed", "aborted", value=left)]
    assert len(violations(Record({"A": Order("A", DATA, DATA, "dead")}, events, [("A", "ending")]))) == found


def test_a_broken_ticket_is_never_green_even_if_one_check_passed():
    assert "false green" in judged(RUN + PASSES, "flapping")[0]


def test_a_lesson_must_be_kept_and_followed():
    assert judged(LEARNS, "fixable", lessons=[LESSON]) == []
    assert judged(LEARNS, "fixable") == ["shop lost its lesson"]
    again = [*LEARNS, *command(ok=False, ticket="B"), *passes("B")]
    assert judged(again, "fixable", lessons=[LESSON]) == ["B made a mistake that shop had learned from"]


def test_slack_is_told_once():
    assert judged(RUN + PASSES, posts=[("A", "ending")] * 2) == ["Slack was told 2 times of A's ending"]
    assert judged(RUN + PASSES, posts=[]) == ["Slack was never told how A ended"]
