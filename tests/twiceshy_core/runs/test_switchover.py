"""Which line of the logs is quoted as the new revision's error."""

import pytest

from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.logs import LogHistory

NEW = "KeyError: 'PAYMENTS_URL'"
OLD = 'ERROR column "note" does not exist'


def failure_after(logged, *, at_first="", after_migrate="", history=None):
    history = history or LogHistory()
    history.start_trial(at_first)
    history.start_deploy(at_first + after_migrate, "1.0.4", "1.1.0")
    logs = at_first + after_migrate + logged
    return history.marked(Failure(step="smoke", headline="GET /healthz answered 500", logs=logs))


@pytest.mark.parametrize(
    ("logged", "before"),
    [
        (f"{NEW}\n10:00:09 {OLD}", {"after_migrate": f"10:00:01 {OLD}\n"}),
        (f"{NEW}\n10:00:09 {OLD}", {"at_first": f"09:00:01 {OLD}\n"}),
        (f"{NEW}\n[billing 1.0.4] {OLD}", {}),
        (f'{NEW}\n{{"level": "error", "message": "no such column", "version": "1.0.4"}}', {}),
        (f"{NEW}\n1.0.4 ERROR in /orders\nTraceback (most recent call last):\n  File x\nValueError: note", {}),
        (f"{NEW}\n[ERROR] Worker (pid:31) was sent SIGTERM!", {}),
        (f"Starting server\n{NEW}\nShutting down\nConnectionError: the pool is closed", {}),
        (f"{OLD}\nShutting down\nOSError: closed\nStarting server\n{NEW}", {}),
        (f"{NEW}\n[4711] ValueError: note", {"at_first": "[4711] GET /orders 200\n"}),
        (f"{NEW}\n[ERROR] Reason: Worker failed to boot.", {}),
        (f"1.0.4 stopped\nTraceback (most recent call last):\n  File x\n{NEW}", {}),
    ],
)
def test_the_new_revisions_error_is_quoted_whatever_the_old_one_logs_after_it(logged, before):
    failure = failure_after(logged, **before)
    assert failure.logged == NEW
    assert failure.signature == failure_after(NEW).signature


def test_nothing_is_quoted_if_only_the_old_revision_complains():
    assert failure_after(OLD, after_migrate=f"{OLD}\n").logged == ""


def test_an_error_that_only_speaks_of_the_old_revision_is_the_new_ones():
    line = "ERROR cannot read a session that 1.0.4 wrote"
    assert failure_after(line).logged == line


def test_a_later_trial_remembers_what_the_migration_made_the_old_revision_log():
    history = LogHistory()
    first = failure_after(f"{NEW}\n", after_migrate=f"{OLD}\n", history=history)
    assert failure_after(f"{NEW}\nValueError: x\n{OLD}", at_first=first.logs, history=history).logged == "ValueError: x"
    assert failure_after(OLD, history=history).logged == ""


def test_a_lesson_that_cites_the_last_alarm_still_knows_its_failure():
    failure = failure_after(f"{NEW}\n[ERROR] Reason: Worker failed to boot.")
    assert failure.has_signature(Failure(step="smoke", headline=failure.headline, logs=failure.logs).signature)
