from tests.support.samples import failure
from twiceshy_core.runs.logs import LogHistory

OLD = 'ERROR: column "fax" does not exist'
NEW = "KeyError: 'plan'"


def trial(history, before, after, step="deploy"):
    history.start_trial("\n".join(before))
    return history.marked(failure(step=step, logs="\n".join(after)))


def test_only_lines_that_came_after_the_first_change_are_new_and_all_are_kept():
    found = trial(LogHistory(), ["started", f"2m ago {OLD}"], [f"3m ago {OLD}", NEW])
    assert (found.new_logs, found.logs) == (NEW, f"3m ago {OLD}\n{NEW}")


def test_the_end_of_an_old_line_that_was_cut_is_old():
    assert trial(LogHistory(), [OLD], [OLD[4:], NEW]).new_logs == NEW


def test_an_error_that_goes_on_being_logged_is_new_but_does_not_hide_the_cause():
    found = trial(LogHistory(), [f"10:00 {OLD}"], [f"10:00 {OLD}", NEW, f"10:01 {OLD}"])
    assert (found.new_logs, found.unprecedented_logs, found.logged) == (f"{NEW}\n10:01 {OLD}", NEW, NEW)
    assert found.signature == failure(step="deploy", logs=NEW).signature


def test_one_trials_error_is_no_evidence_about_the_next_ones_other_failure():
    history = LogHistory()
    assert trial(history, [], [OLD]).logged == OLD
    assert trial(history, [OLD], [OLD], step="migrate").logged == ""


def test_a_log_that_each_start_replaces_shows_the_same_failure_each_time():
    history = LogHistory()
    assert [trial(history, before, [NEW]).logged for before in ([], [NEW], [NEW])] == [NEW] * 3
    assert trial(history, [NEW], [NEW, OLD]).new_logs == OLD


def test_a_line_of_source_in_a_traceback_is_not_the_error_when_the_same_one_fills_the_log_again():
    frame = ['  File "decorators.py", line 192, in wrapper', "    result = _process_exception(request, e)"]
    trace = ["Traceback (most recent call last):", *frame, NEW]
    history = LogHistory()
    found = []
    for before, after in (([], trace), (trace, [*trace, *frame])):
        history.start_trial("\n".join(before))
        history.start_deploy(None, "r1", "r2")
        found.append(history.marked(failure(step="smoke", logs="\n".join(after))))
    assert [each.logged for each in found] == [NEW, NEW]
    assert failure(output="\n".join(trace)).gist == NEW
