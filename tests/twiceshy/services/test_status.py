from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.support.samples import NOW, TICKET
from twiceshy.cli import status as status_command
from twiceshy.services.local import Services
from twiceshy_core.messages.status import Check
from twiceshy_core.model import InputError
from twiceshy_core.runs import live
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Rollback, Trial
from twiceshy_core.runs.renames import Name
from twiceshy_core.workspace import Workspace

STAGING = Name("shop", "staging")
PRODUCTION = Name("shop", "production")
LEFT = {"applied": ("deploy",), "before": {"deploy": "r1"}}


@pytest.fixture
def services(service):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "staging"}
    service.save()
    return Services(Workspace(service.config_path))


def record(services, number, minute, status="deployed", environment="staging", reads=None, **more):
    runs = services.runs.workspace.runs
    at = NOW + timedelta(minutes=minute)
    ticket = TICKET.but(id=f"T-{number}", revision=f"r{number}", environment=environment, rollback="rollback" in more)
    run, _ = runs.admit(ticket, environment, again=True, requester="developer")
    readings = {"migrate": ticket.revision, "deploy": reads or ticket.revision}
    runs.save(run := run.but(status=status, live=readings, live_at=at, **more))
    plan = Plan(steps=("migrate", "deploy", "flags"))
    runs.save_trial(run.id, Trial(number=1, plan=plan, started_at=at, ended_at=at, passed=status == "deployed"))
    return run


@pytest.mark.parametrize(
    ("later", "standing", "revision", "by"),
    [
        ({}, "deployed", "r2", "developer"),
        ({"status": "resolved"}, "resolved", "r2", "developer"),
        ({"incident": "lost invoices"}, "incident", "r2", "developer"),
        ({"status": "aborted", **LEFT}, "unverified", "r2", "developer"),
        ({"status": "queued", **LEFT}, "unverified", "r2", "developer"),
        ({"status": "running", "reads": "r1", **LEFT}, "deploying", "r2", "developer"),
        ({"status": "aborted", "reads": "r1", **LEFT}, "deployed", "r1", "developer"),
        ({"status": "aborted", "reads": "r7", **LEFT}, "changed", "r7", None),
        ({"status": "aborted", "reads": "r1"}, "deployed", "r1", "developer"),
        ({"status": "superseded", "reads": "r7"}, "changed", "r7", None),
    ],
)
def test_it_says_what_the_last_run_left_and_the_schema_that_was_read_last(services, later, standing, revision, by):
    record(services, 1, 0)
    record(services, 2, 1, **later)
    staging, production = services.status.all("SHOP ")
    assert (staging.standing, staging.revision, staging.by, staging.migrated_to) == (standing, revision, by, "r2")
    assert (production.standing, production.revision, production.live) == ("unknown", None, {})


def test_the_order_of_deploying_counts_and_not_that_of_arrival_or_of_marking_an_incident(services):
    queued = record(services, 3, 5)
    rollback = record(services, 1, 4, rollback=Rollback())
    services.runs.workspace.runs.save(rollback.but(incident="it broke", live_at=None))
    assert services.status.one(STAGING).revision == "r3"
    assert (services.runs.outdated(queued), "T-3 has deployed r3" in services.runs.outdated(rollback)) == (None, True)


def test_what_has_passed_is_offered_for_promotion_until_it_is_there_or_was_left(services):
    def offered():
        promotable = services.status.one(PRODUCTION).promotable
        return promotable and promotable.revision

    first = record(services, 1, 0)
    record(services, 1, 1, environment="production")
    assert offered() is None
    second = record(services, 2, 2)
    assert (offered(), services.status.promotion(PRODUCTION, second.id).environment) == ("r2", "production")
    with pytest.raises(InputError, match="r1 is no longer the one to promote"):
        services.status.promotion(PRODUCTION, first.id)
    record(services, 2, 3, environment="production")
    record(services, 1, 4, environment="production", rollback=Rollback())
    assert offered() is None


def test_drift_is_measured_from_what_was_deployed_and_from_the_last_reading_of_the_rest(services):
    record(services, 1, 0)
    record(services, 2, 1, status="aborted", reads="r7")
    recorded = services.status.live([STAGING])[STAGING]
    assert live.drift(recorded, {"deploy": "r1", "migrate": "r2", "added_since": "on"}) == []
    assert live.unrecorded(recorded, {"deploy": "r1", "migrate": "r2", "added_since": "on"}) == ["added_since"]
    assert live.drift(recorded, {"deploy": "r7", "migrate": "r3"}) == [
        "deploy reads 'r7', but the record has 'r1'",
        "migrate reads 'r3', but the record has 'r2'",
    ]


def test_a_rollback_passes_over_an_incident_and_is_refused_when_stale_locked_or_without_a_target(services):
    def propose(**asked):
        return services.rollbacks.propose(STAGING, "oncall", **asked)

    first = record(services, 1, 0)
    with pytest.raises(InputError, match="no earlier good revision"):
        propose()
    record(services, 2, 1, incident="lost invoices")
    record(services, 3, 2)
    assert (propose().ticket.revision, propose().rollback.source) == ("r1", first.id)
    assert (propose(to=" R1").ticket.revision, propose(to="r2").rollback.source) == ("r1", None)
    assert "r2 is known bad: T-2 in staging was an incident" in propose(to="r2").preview.warnings[-1]
    with pytest.raises(InputError, match="revision"):
        propose(to="--force")
    with pytest.raises(InputError, match="r9 has not passed in staging"):
        services.rollbacks.propose(PRODUCTION, "oncall", to="r9")
    with pytest.raises(InputError, match="T-3 has deployed r3"):
        propose(seen=first.id)
    services.environments.lock(*STAGING, "dba", "vacuum")
    with pytest.raises(InputError, match="twiceshy unlock shop staging"):
        propose()


def test_the_table_names_a_run_that_kept_no_time_and_does_not_vouch_for_what_it_could_not_read(
    services, monkeypatch, capsys
):
    record(services, 1, 0)
    check = Check(at=NOW, live={"migrate": "r1"}, problems=("`current` of deploy exited with code 1",))
    status = services.status.one(STAGING).but(by="ci", at=None, check=check)  # 0.3.0 kept no time
    monkeypatch.setattr(status_command, "open_backend", lambda *_, **__: Mock(call=lambda _: [status]))
    assert status_command.status(Path(), None, check=True, json=False) == 1
    printed = capsys.readouterr().out
    assert "ci (T-1)" in printed and "No drift" not in printed
