import json

import pytest

from activities.brain.claude.prompting import Opening, data, first_message, setup
from tests.support.samples import PLAYBOOK, after_trial, failure, situation
from twiceshy_core.config.playbook import Step


def message(task, failed, **of_trial):
    known = after_trial(situation(max_trials=3), failed)
    known = known.but(trials=(known.trials[0].but(**of_trial),))
    return first_message(Opening(task=task, playbook=PLAYBOOK, situation=known, request=""), None)[0]["text"]


def test_only_what_could_pass_for_the_tag_is_escaped():
    text = "wait <= 30, <module>, </data> < / DATA> <data name='x'>"
    inside = data("log", text).splitlines()[1]
    assert (json.loads(inside), inside.count("<")) == (text, 2)


def test_the_playbook_has_no_needless_command_and_its_terms_are_explained():
    steps = {
        "pause": Step(about="Stops the workers", run=["./long-line", "{wait}"], undo=["./long-line"], temporary=True),
        "drained": Step(until=["./queue", "is-empty"]),
    }
    opening = Opening(task="plan", playbook=PLAYBOOK.but(steps=steps), request="")
    shown = setup(opening, "model")["system"][1]["text"]
    assert json.loads(shown.splitlines()[1])["steps"]["pause"]["params"] == ["wait"]
    assert ("long-line" in shown, "./queue is-empty" in shown) == (False, True)
    assert [f"`{term}`: " in shown for term in ("temporary", "until", "range", "approval")] == [True, True, True, False]


def test_logs_are_cut_between_words_with_a_mark_and_go_only_to_the_reflection():
    failed = failure(logs="abcdefghijk " * 2000 + "\nERROR no room\nINFO bye")
    reflecting = message("reflect", failed)
    logs = json.loads(reflecting.partition('"trials">\n')[2].splitlines()[0])[0]["logs"]
    assert set(logs.split()) == {"abcdefghijk", "[...", "cut", "...]", "ERROR", "no", "room", "INFO", "bye"}
    assert "Trials left before a person is called: 2." in reflecting
    planning = message("plan", failed)
    assert ("abcdefghijk" in planning, "ERROR no room" in planning) == (False, True)


@pytest.mark.parametrize(
    ("failed", "of_trial", "term", "said"),
    [
        (failure(), {"undone": ("deploy",), "kept": ("migrate",)}, None, '"still_applied": ["migrate"]'),
        (failure(), {"rehearsed": True}, "rehearsal", "Rehearsals left"),
        (failure(precheck="locks"), {"finished": ("pause",)}, "precheck", '"steps_run": ["pause"]'),
        (failure(targets=("web2",)), {}, "failed_on_targets", '["web2"]'),
    ],
)
def test_a_kind_of_failure_is_explained_where_it_occurs(failed, of_trial, term, said):
    shown = message("reflect", failed, **of_trial)
    assert said in shown
    explained = {each for each in ("rehearsal", "precheck", "failed_on_targets") if f"`{each}`: " in shown}
    assert explained == {term} - {None}
