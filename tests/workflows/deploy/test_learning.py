from aiohttp import web
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Replayer

import worker
from tests.support.service import step
from tests.support.temporal import STRICT

FLAG = {"invoices_v2": True}
NEEDS_COLUMN = 'psycopg.errors.UndefinedColumn: column "total" does not exist'
STILL_USED = "cannot drop column fax: the running revision still reads it"
MIGRATED = '[ "$(cat state/migrate)" = "$value" ]'
DEPLOYED = '[ "$(cat state/deploy)" = "$value" ]'


def plans(report):
    return [list(trial.plan.steps) for trial in report.trials]


async def test_a_failure_becomes_a_lesson_and_the_next_ticket_passes_first_time(slack, team, service):
    service.fail("run-migrate", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    first = await team.run(1, flags=FLAG)
    assert first.run.status == "deployed"
    assert plans(first) == [["migrate", "deploy", "flags"], ["flags", "migrate", "deploy"]]
    assert "invoices_v2 is off" in first.trials[0].lesson
    assert team.lessons() == [("proven", "flags before migrate")]

    service.flags["invoices_v2"] = False
    service.put(invoices_v2="off")
    second = await team.run(2, flags=FLAG)
    assert plans(second) == [["flags", "migrate", "deploy"]]
    assert service.ledger == ["run migrate r1", "run migrate r1", "run deploy r1", "run migrate r2", "run deploy r2"]

    history = await team.history(first.run.id)
    shown = {event.activity_task_scheduled_event_attributes.activity_type.name for event in history.events}
    assert shown >= {"fetch_context", "read_flags", "migrate", "deploy", "smoke_test", "post_to_slack"}
    replayer = Replayer(workflows=worker.WORKFLOWS, workflow_runner=STRICT, data_converter=pydantic_data_converter)
    await replayer.replay_workflow(history)


async def test_an_oscillation_is_caught_before_it_runs_and_the_child_signals_it(team, service):
    service.fail("run-migrate", STILL_USED, unless=DEPLOYED)
    service.fail("run-deploy", NEEDS_COLUMN, unless=MIGRATED)
    report = await team.run()
    assert report.run.question.reason == "oscillation"
    assert service.ledger == ["run migrate r1", "run deploy r1"]
    assert {status for status, _ in team.lessons()} == {"archived"}
    signals = [
        event.workflow_execution_signaled_event_attributes for event in (await team.history(report.run.id)).events
    ]
    [escalation] = [signal for signal in signals if signal.signal_name == "escalate"]
    assert escalation.external_workflow_execution.workflow_id == f"reflection-2:{report.run.id}"


async def test_opposite_lessons_are_narrowed_by_the_fact_that_separates_them(team, service):
    service.playbook |= {"plan": ["deploy", "migrate"], "facts": {"migration": ["./ops", "read", "kind"]}}
    trials = []
    for number, kind in enumerate(["additive", "destructive", "additive", "destructive"], 1):
        service.put(kind=kind)
        service.fail("run-deploy", NEEDS_COLUMN, unless=MIGRATED if kind == "additive" else "true")
        service.fail("run-migrate", STILL_USED, unless=DEPLOYED if kind == "destructive" else "true")
        report = await team.run(number)
        trials.append((report.run.status, len(report.trials)))
    assert trials == [("deployed", 2), ("deployed", 2), ("deployed", 1), ("deployed", 1)]
    assert team.lessons() == [
        ("proven", "migrate before deploy when migration = additive"),
        ("proven", "deploy before migrate when migration = destructive"),
    ]


async def test_a_fault_that_passes_on_a_plain_retry_teaches_nothing(team, service):
    service.playbook["steps"]["restart_registry"] = step("restart_registry", about="Restarts the image registry")
    service.fail("run-deploy", "registry: 503 Service Unavailable", unless='[ "$(grep -c "run deploy" ledger)" = 2 ]')
    report = await team.run()
    assert report.run.status == "deployed"
    assert plans(report)[0] == plans(report)[1]
    assert team.lessons() == []


async def test_an_outage_of_the_flag_service_teaches_nothing(team, service):
    service.flag_errors = [503] * 3
    report = await team.run(flags=FLAG)
    assert [trial.failure and trial.failure.kind for trial in report.trials] == ["outage", None]
    assert team.lessons() == []


async def test_the_same_plan_failing_the_same_way_twice_stops(team, service):
    service.hook("run-deploy", 'echo "$(date +%T.%N) pid $$: the frobnicator is askew"; exit 1')
    report = await team.run()
    assert (report.run.question.reason, len(report.trials)) == ("repeated_failure", 2)


async def test_the_backoff_grows_until_the_cap_stops_the_trials(team, service):
    service.config["trials"] = {"max": 3, "backoff": {"first": "10ms", "factor": 3}}
    service.hook("run-deploy", "grep -c . ledger | tr 0-9 a-j | sed 's/^/odd state /'; exit 1")
    report = await team.run()
    assert (report.run.question.reason, len(report.trials)) == ("trial_cap", 3)
    timers = [
        event.timer_started_event_attributes.start_to_fire_timeout.ToMilliseconds()
        for number in (1, 2, 3)
        for event in (await team.history(f"reflection-{number}:{report.run.id}")).events
        if event.HasField("timer_started_event_attributes")
    ]
    assert timers == [10, 30]


async def test_a_flapping_service_is_not_retried_until_it_is_green(team, service):
    answers = iter([200, 502, 200, 502, *[200] * 50])
    service.health = lambda live: web.Response(text=live, status=next(answers) if live == "r1" else 200)
    report = await team.run()
    assert (report.run.status, len(report.trials)) == ("needs_human", 1)
    assert service["deploy"] == "r0"
