import pytest

from tests.support.samples import NOW, PLAYBOOK
from twiceshy_core.config.rehearsal import Rehearsal
from twiceshy_core.runs.migrations import Migration
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Trial
from twiceshy_core.runs.rehearsals import should_check_live

PAUSE = PLAYBOOK.steps["pause"]
STEPS = {"backup": PAUSE, "downtime": PAUSE.but(temporary=True), "drain": PAUSE.but(temporary=True, each_target=True)}


@pytest.mark.parametrize(
    ("plan", "kinds", "options", "is_checked"),
    [
        ("backup migrate deploy", ["additive", "destructive"], {}, True),
        ("drain migrate deploy", ["unknown"], {}, True),
        ("migrate deploy", ["additive"], {}, False),
        ("deploy", [], {}, False),
        ("deploy migrate", ["destructive"], {}, False),
        ("downtime migrate deploy", ["destructive"], {}, False),
        ("migrate deploy", ["destructive"], {"check_live": False}, False),
        ("migrate deploy", ["destructive"], {"steps": ["migrate", "deploy"]}, False),
    ],
)
def test_the_live_revision_is_checked_only_where_users_would_meet_it_on_a_changed_schema(
    plan, kinds, options, is_checked
):
    trial = Trial(number=1, plan=Plan(steps=plan.split()), started_at=NOW)
    rehearsal = Rehearsal(create=["create"], destroy=["destroy"], **options)
    applied = [Migration(name=kind, kind=kind) for kind in kinds]
    assert should_check_live(trial, PLAYBOOK.but(steps=STEPS), rehearsal, applied) == is_checked
