"""The rules, without Slack."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from activities.notify import messages
from twiceshy_core.messages.buttons import Seen, offered
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Question, Report, Run
from twiceshy_core.runs.scripts import MAX_CHARACTERS, Script
from twiceshy_core.runs.ticket import Ticket

START = datetime(2026, 1, 1, tzinfo=UTC)
TICKET = Ticket(id="T-1", playbook="shop", environment="staging", revision="r1")


def report(status, *events):
    """Events are the reasons of questions and the verbs of decisions, in order. A verb with `!` was refused."""
    questions = []
    decisions = []
    for number, event in enumerate(events):
        at = START + timedelta(minutes=number)
        verb = event.rstrip("!")
        if verb in ("takeover", "resume", "approve", "abort"):
            decisions.append(
                Decision(id=str(number), verb=verb, by="oncall", at=at, refusal=event[len(verb) :] or None)
            )
        else:
            questions.append(Question(id=f"q{len(questions) + 1}", reason=event, why="Because.", at=at))
    proposed = Plan(steps=("reindex", "deploy")) if events[-1:] == ("approval",) else None
    run = Run(id="run", ticket=TICKET, lock="shop", status=status, questions=questions, proposed=proposed)
    return Report(run=run, decisions=decisions)


@pytest.mark.parametrize(
    ("state", "buttons"),
    [
        (["queued"], "takeover abort?"),
        (["running"], "takeover abort?"),
        (["running", "takeover"], "abort?"),
        (["needs_human", "takeover", "requested"], "resume abort?"),
        (["running", "takeover", "requested", "resume"], "takeover abort?"),
        (["needs_human", "trial_cap"], "resume takeover abort?"),
        (["needs_human", "trial_cap", "takeover"], "resume abort?"),
        (["needs_human", "trial_cap", "takeover", "resume", "no_fix"], "resume takeover abort?"),
        (["needs_human", "unsafe_state"], "resume? takeover abort?"),
        (["needs_human", "approval"], "approve? resume takeover abort?"),
        (["running", "abort"], ""),
        (["needs_human", "abort", "unsafe_state"], "resume? takeover abort?"),
        (["deployed"], "rollback?"),
        (["aborted", "abort"], ""),
    ],
)
def test_only_what_makes_sense_is_offered_and_what_is_destructive_is_confirmed(state, buttons):
    assert " ".join(button.action + "?" * bool(button.warning) for button in offered(report(*state))) == buttons


@pytest.mark.parametrize(
    ("shown", "now", "why"),
    [
        (["running"], ["needs_human", "unsafe_state"], "has moved on"),
        (["running"], ["running", "takeover"], "takeover from oncall"),
        (["running"], ["running", "takeover", "requested", "resume"], "resume from oncall"),
        (["needs_human", "approval"], ["needs_human", "approval", "approve", "approval"], "approve from oncall"),
        (["needs_human", "no_fix"], ["aborted", "no_fix", "abort"], "has ended (aborted)"),
    ],
)
def test_a_button_is_out_of_date_once_anything_is_asked_or_decided(shown, now, why):
    assert why in Seen.of(report(*shown)).overtaken(report(*now))


@pytest.mark.parametrize("count", [1, 3])
def test_the_longest_scripts_are_shown_whole_in_messages_that_slack_takes(count):
    scripts = [Script(name=f"s{n}", about="a" * 300, text=str(n) * MAX_CHARACTERS) for n in range(count)]
    run = report("needs_human", "approval").run
    long = '"x"\n' * 500
    run = run.but(proposed=run.proposed.but(scripts=scripts), questions=[run.question.but(why=long)])
    waiting = Report(run=run.but(live={"deploy": long}, applied=[long], fallback=long, incident=long))
    said = [messages.headline(waiting, {}, offered(waiting)), *messages.thread(waiting)]
    sent = [json.dumps(message.blocks, ensure_ascii=False) for message in said]
    assert max(map(len, sent)) < 13_000
    assert [sum(script.text in each for each in sent) for script in scripts] == [1] * count
    assert (scripts[0].text in sent[0]) == (count == 1)


def test_a_button_outlasts_progress_and_refused_signals():
    assert Seen.of(report("queued")).overtaken(report("running", "resume!")) is None
