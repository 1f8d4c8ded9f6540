from datetime import UTC, datetime, timedelta

import pytest
from pydantic import ValidationError

from tests.support.samples import PLAYBOOK, TICKET
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.model import InputError
from twiceshy_core.runs.locks import end_of
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.protection import promotion
from twiceshy_core.runs.records import Report, Run, Trial

NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)
PROTECTED = {"protected": True, "after": "staging", "soak": "1h"}


def playbook(**production):
    staging = {"url": "http://shop.test"}
    environments = {"staging": staging, "production": staging | production}
    return Playbook.model_validate(PLAYBOOK.model_dump() | {"environments": environments})


def earlier(ago=timedelta(hours=1), steps=PLAYBOOK.runbook, **run):
    trial = Trial(number=1, plan=Plan(steps=steps), started_at=NOW - ago, ended_at=NOW - ago, passed=True)
    return Report(run=Run(id="run", ticket=TICKET, lock="lock", status="deployed").but(**run), trials=(trial,))


def promote(report):
    return promotion(TICKET.but(environment="production"), playbook(**PROTECTED), report, NOW)


def test_a_revision_that_has_passed_and_soaked_is_let_in_with_its_plan():
    assert promote(earlier(steps=PLAYBOOK.runbook[::-1])).plan.steps == PLAYBOOK.runbook[::-1]


@pytest.mark.parametrize(
    ("report", "why"),
    [
        (None, "has not passed in staging"),
        (earlier(status="aborted"), "is aborted"),
        (earlier(status="resolved"), "fixed by hand"),
        (earlier(incident=""), "marked as broken"),
        (earlier(ticket=TICKET.but(flags={"other": True})), r"other flags \(other on\)"),
        (earlier(steps=("deploy", "gone")), "no longer allows"),
        (earlier(ago=timedelta(minutes=59)), "again after 2030-01-01 12:01:00 UTC"),
    ],
)
def test_any_other_is_refused_with_the_reason(report, why):
    with pytest.raises(InputError, match=why):
        promote(report)


@pytest.mark.parametrize(
    ("production", "why"),
    [
        ({"protected": True}, "needs `after`"),
        ({"after": "staging"}, "need `protected: true`"),
        (PROTECTED | {"after": "stagin"}, "did you mean 'staging'"),
        (PROTECTED | {"after": "production"}, "is a circle"),
    ],
)
def test_protection_that_could_not_work_is_refused(production, why):
    with pytest.raises(ValidationError, match=why):
        playbook(**production)


@pytest.mark.parametrize("text", ["2h", " 1H 60m", "2030-01-01T14:00Z", "2030-01-01 15:00+01:00"])
def test_a_lock_ends_after_a_duration_or_at_a_time(text):
    assert end_of(text, NOW) == NOW + timedelta(hours=2)


@pytest.mark.parametrize("text", ["tomorrow", "2", "0s", "-1h", "2029-12-31T00:00Z"])
def test_a_lock_cannot_end_at_a_time_that_is_unclear_or_past(text):
    with pytest.raises(InputError, match="--until"):
        end_of(text, NOW)
