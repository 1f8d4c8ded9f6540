import os
import signal
from datetime import timedelta
from pathlib import Path

import pytest
from temporalio.exceptions import ApplicationError
from temporalio.testing import ActivityEnvironment

from activities.commands import process
from activities.commands.context import Observer
from activities.commands.descendants import Descendants
from activities.interceptor import ActivityInterceptor
from tests.support.team import eventually
from twiceshy_core.text.redaction import Redactor


def sh(script, folder, seconds=20):
    return process.run(["sh", "-c", script], folder, os.environ, seconds)


def is_running(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


async def test_a_command_that_hangs_is_stopped_with_its_children_even_those_that_left_its_group(tmp_path):
    ended = await sh("sleep 60 & echo $!; setsid sleep 60 >/dev/null 2>&1 & echo $!; wait", tmp_path, seconds=1)
    assert (ended.code, len(ended.stdout.split())) == (None, 2)
    await eventually(lambda: not any(map(is_running, ended.stdout.split())))


async def test_a_daemon_that_redirects_its_output_is_left_and_a_stray_child_is_not(tmp_path):
    ended = await sh("sleep 60 >/dev/null 2>&1 & echo $!; sleep 60 & echo $!", tmp_path)
    daemon, stray = map(int, ended.stdout.split())
    await eventually(lambda: not is_running(stray))
    assert (ended.code, is_running(daemon)) == (0, True)
    os.kill(daemon, signal.SIGKILL)


async def test_floods_bad_bytes_and_reads_of_stdin_are_bounded(tmp_path):
    ended = await sh(r"cat; echo first; yes | head -c 1000000000; printf '\377 last'", tmp_path)
    assert len(ended.stdout) < 100_000
    assert ended.stdout.startswith("first")
    assert ended.stdout.endswith("\ufffd last")


async def test_a_missing_program_is_a_failure_and_not_an_exception(tmp_path):
    ended = await process.run(["./nope"], tmp_path, {}, 5)
    assert (ended.code, ended.output) == (127, "cannot run ./nope: No such file or directory")


async def test_commands_inherit_the_environment_but_not_twiceshys_tokens(team, service, monkeypatch):
    for name in ("SLACK_BOT_TOKEN", "ANTHROPIC_API_KEY", "TEMPORAL_API_KEY", "SHOP_TOKEN"):
        monkeypatch.setenv(name, "dummy-value")
    service.config["brain"] = {"kind": "rules"}
    for hook in ("run-deploy", "read-deploy"):
        service.hook(hook, "env | grep dummy-value | cut -d= -f1 >>inherited")
    await team.run()
    assert set((service.folder / "inherited").read_text().split()) == {"SHOP_TOKEN"}


async def test_an_exception_is_redacted_before_it_reaches_temporal(team, monkeypatch):
    def observe(*_):
        raise RuntimeError("cannot reach postgres://app:hunter2@db") from ValueError("hunter2")

    monkeypatch.setattr(Observer, "observe", observe)
    handle = team.client.get_workflow_handle(await team.submit())
    while not (
        failed := [each for each in (await handle.describe()).raw_description.pending_activities if each.attempt > 1]
    ):
        pass
    assert failed[0].last_failure.message == "cannot reach postgres://app:[redacted]@db"
    assert b"hunter2" not in failed[0].SerializeToString()


async def test_an_error_that_means_half_applied_work_goes_to_a_person_with_nothing_undone(team, service):
    service.playbook["deploy"]["stop_on"] = ["never said", "Dirty database"]
    service.hook("run-deploy", "seq 50000; echo 'error: DIRTY database version 7'; seq 50000; exit 1")
    report = await team.run()
    assert (report.run.question.reason, len(report.trials), team.lessons()) == ("unsafe_state", 1, [])
    assert "saying 'Dirty database'" in report.run.question.why
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_a_step_that_succeeds_may_print_what_it_stops_on(team, service):
    service.playbook["deploy"]["stop_on"] = ["dirty"]
    service.hook("run-deploy", "echo not dirty")
    assert (await team.run()).run.status == "deployed"


async def test_every_process_has_its_grace_even_when_the_first_has_gone(tmp_path):
    child = "trap 'sleep 0.5; echo tidied; exit' TERM; sleep 60 & wait"
    ended = await sh(f'sh -c "{child}" & setsid sh -c "{child}"', tmp_path, seconds=2)
    assert (ended.code, ended.stdout.split()) == (None, ["tidied", "tidied"])


async def test_one_that_ignores_its_signal_is_killed(tmp_path):
    supervision = process.Supervision(Descendants(), grace=0.2)
    ended = await process.run(["sh", "-c", "trap '' TERM INT; echo $$; sleep 600"], tmp_path, {}, 1, (), supervision)
    assert (ended.code, is_running(ended.stdout.strip())) == (None, False)


async def test_a_text_is_heard_through_colours_in_pieces_and_after_it_was_wiped(tmp_path):
    script = r"printf '\033[31merror:\033['; sleep 0.2; printf '0m Dirty\r\033[Kdone'"
    ended = await process.run(["sh", "-c", script], tmp_path, os.environ, 20, ["error: dirty"])
    assert (ended.heard, ended.stdout) == ("error: dirty", "done")


async def test_a_current_with_a_spinner_and_colours_is_undone_to_its_bare_value(team, service):
    service.config["trials"]["max"] = 1
    service.hook("read-migrate", r"printf 'asking\r\033[K\033[32m'")
    service.fail("run-deploy", "no")
    await team.run()
    assert service.ledger[-1] == "undo migrate r0"


@pytest.mark.parametrize(
    "printed", ["seq 50000; echo 'Dirty database version 7'; seq 50000", r"printf 'UPDATE 1\nCOMMIT\r\nERROR: no'"]
)
async def test_committed_work_needs_no_stop_on(team, service, printed):
    service.hook("run-migrate", f"{printed}; exit 1")
    report = await team.run()
    assert (report.trials[0].failure.kind, service.ledger) == ("half_applied", ["run migrate r1"])


async def test_an_error_keeps_what_temporal_retries_it_by():
    class Failing:
        async def execute_activity(self, _):
            raise ApplicationError("password=hunter2", type="Refused", non_retryable=True, next_retry_delay=delay)

    delay = timedelta(seconds=7)
    guarded = ActivityInterceptor(Redactor.of({})).intercept_activity(Failing())
    with pytest.raises(ApplicationError) as raised:
        await ActivityEnvironment().run(guarded.execute_activity, None)
    error = raised.value
    assert (error.type, error.non_retryable, error.next_retry_delay) == ("Refused", True, delay)
    assert error.message == "password=[redacted]"
