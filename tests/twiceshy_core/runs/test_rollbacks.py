import pytest

from tests.support.samples import NOW, PLAYBOOK, TICKET, failure
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.runs import rollbacks, urgency
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Question, Report, Risk, Run, Trial

RUN = Run(id="run", ticket=TICKET, lock="lock", requester="oncall")


def deployment(word):
    """`<r1` went back to r1, and `r1!` failed and left its deploy."""
    ticket = TICKET.but(revision=word.strip("<!"), rollback=word.startswith("<"))
    return RUN.but(ticket=ticket, status="aborted" if word.endswith("!") else "deployed")


@pytest.mark.parametrize(
    ("history", "target"),
    [
        ("r1", None),
        ("r1 r2", "r1"),
        ("r1 r2 r2", "r1"),
        ("r1 bad r3", "r1"),
        ("r1 r2!", "r1"),
        ("r1 r2! r3", "r1"),
        ("r1 r2 r3 <r2", "r1"),
        ("r1 r2 r3 <r2 <r1", None),
        ("r1 r2 r3 r4 <r2", "r1"),
        ("r1 r2 r3 <r2!", "r1"),
        ("r1 r2 r3 <r2 r4", "r2"),
        ("r1 r2 r3 <r2 r4 <r2", "r1"),
        ("r0 r2 r1 r2 <r1", "r0"),
        ("r1 r2 <r1 r2 r3", "r2"),
        ("r1 abc1234def abc1234", "r1"),
        ("r1 abc1234def r3 <abc1234", "r1"),
    ],
)
def test_it_goes_back_to_the_last_good_revision_and_never_to_one_that_was_left(history, target):
    newest_first = [deployment(word) for word in reversed(history.split())]
    found = rollbacks.last_good(newest_first[0].ticket.revision, newest_first, lambda revision: revision == "bad")
    assert (found and found.ticket.revision) == target


def test_it_runs_the_plan_that_passed_without_what_belongs_to_the_schema():
    steps = {
        "fetch": {"before": ["deploy"]},
        "backup": {"before": ["deploy"]},
        "pause": {},
        "replicated": {"after": ["migrate"]},
        "contract": {"about": "Runs the post-deploy migrations"},
        "purge": {"approval": True},
        "restart": {},
        "warm": {},
    }
    runbook = ("fetch", "backup", "pause", "migrate", "replicated", "deploy", "contract", "purge", "restart", "flags")
    commands = {name: {"run": [name], **more} for name, more in steps.items()}
    playbook = Playbook.model_validate(PLAYBOOK.model_dump() | {"steps": commands, "plan": runbook})
    passed = Plan(steps=(*runbook, "warm"), params={"wait": 60})
    assert rollbacks.plan(playbook, TICKET, passed) == passed.but(steps=("fetch", "deploy", "restart", "warm"))
    outdated = passed.but(steps=(*runbook, "removed"))
    assert rollbacks.plan(playbook, TICKET, outdated) == Plan(steps=("fetch", "deploy", "restart"))


@pytest.mark.parametrize(
    ("then", "now", "said"),
    [("7", "9", "is newer than the code"), (None, None, "may be newer"), ("7", "unreadable", "may be newer")],
)
def test_it_warns_unless_the_schema_is_known_to_be_as_it_was(then, now, said):
    assert said in rollbacks.warning(PLAYBOOK, "r1", then, now)
    assert rollbacks.warning(PLAYBOOK, "r1", "7", "7") == ""
    assert rollbacks.warning(PLAYBOOK.but(migrate=None), "r1", then, now) == ""


def test_it_asks_first_only_about_newer_migrations_that_are_not_additive():
    added = Migration(name="0002_add", kind="additive")
    dropped = Migration(name="0003_drop", kind="destructive")
    assert "has 0003_drop, which r1 lacks" in rollbacks.why_approval(
        "r1", Risk(database=Schema(ahead=(added, dropped)))
    )
    for database in (None, Schema(ahead=(added,)), Schema(unreadable="down"), Schema(half_applied=("0002_add",))):
        assert rollbacks.why_approval("r1", Risk(database=database)) == ""


FAILED = Trial(number=1, plan=Plan(steps=("migrate", "deploy")), started_at=NOW, failure=failure())
UNDONE = FAILED.but(rolled_back=True, undone=("deploy",))


def holder(reason, trial=None, taken_by=None, **run):
    questions = (Question(id="q1", reason=reason, why="", at=NOW),) if reason else ()
    decisions = (Decision(id="1", verb="takeover", by=taken_by, at=NOW),) if taken_by else ()
    held = RUN.but(status="needs_human" if reason else "running", questions=questions, **run)
    return Report(run=held, trials=(trial,) if trial else (), decisions=decisions)


@pytest.mark.parametrize(
    ("report", "why"),
    [
        (holder("trial_cap", UNDONE, applied=("migrate",)), None),
        (holder(None, UNDONE), None),
        (holder("no_fix"), None),
        (holder("requested", UNDONE, taken_by="oncall"), None),
        (holder("trial_cap", UNDONE, taken_by="dba"), "dba is working on it by hand"),
        (holder(None, UNDONE, taken_by="dba"), "dba is working on it by hand"),  # it has yet to stop
        (holder("unsafe_state", UNDONE), "its state is unsafe"),
        (holder(None), "it is under way"),
        (holder(None, FAILED, applied=("deploy",)), "it is under way"),
        (holder("no_fix", FAILED, applied=("migrate",)), "it has steps that have not been undone"),
        (holder("no_fix", UNDONE, undoable=("pause",)), "it has steps that have not been undone"),
    ],
)
def test_only_a_holder_with_nothing_in_doubt_or_to_undo_gives_way(report, why):
    assert urgency.obstacle(report, RUN) == why
