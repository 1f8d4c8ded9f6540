from pathlib import Path

import pytest
import yaml

from tests.twiceshy_core.brains.diagnosis import simulation
from twiceshy_core.brains.diagnosis import symptoms
from twiceshy_core.brains.diagnosis.knowledge import kind_named, kinds
from twiceshy_core.brains.diagnosis.words import Words, quantities
from twiceshy_core.runs.failures import Failure

CASES = Path(__file__).parent / "cases"
MESSAGES = yaml.safe_load((CASES / "messages.yaml").read_text())


def test_the_practice_score_holds():
    outcomes = simulation.play_all([CASES / "practice"])
    assert len(outcomes) > 100
    assert [each.case for each in outcomes if each.strays or not each.right] == []


@pytest.mark.parametrize("message", MESSAGES, ids=lambda message: message["kind"])
def test_a_real_message_shows_its_kind(message):
    step = next(iter(kind_named(message["kind"]).at), "migrate")
    reading = symptoms.read(Failure(step=step, headline="exited with code 1", output=message["text"]), (), ())
    clearest = [each.kind.name for each in reading.symptoms if each.weight == reading.symptoms[0].weight]
    assert message["kind"] in clearest


def test_a_kind_claims_a_check_only_if_a_real_message_is_on_file():
    assert {kind.name for kind in kinds() if kind.checked} == {message["kind"] for message in MESSAGES}


def test_a_kind_that_names_another_tool_has_been_checked():
    assert {kind.tools for kind in kinds() if not kind.checked} <= {"any application", "twiceshy"}


def test_kinds_are_well_formed():
    names = [kind.name for kind in kinds()]
    assert len(names) == len(set(names))
    for kind in kinds():
        assert {*kind.rules_out, *(name for each in kind.steps for name in each.unless)} <= set(names), kind.name
        for pattern in (*kind.patterns, *kind.measurements):
            assert pattern.pattern.replace(r"\W", "").replace(r"\S", "").islower(), pattern.pattern
            assert not pattern.search("exited with code 1"), pattern.pattern


def test_no_phrase_relies_on_a_bare_number():
    """Stemming drops it, so "to 0" would match every "to"."""
    remedies = [remedy for kind in kinds() for remedy in (*kind.steps, *kind.params)]
    phrases = {phrase for remedy in remedies for phrase in (*remedy.does, *remedy.to, *remedy.sure)}
    assert [phrase for phrase in phrases if any(word.isdigit() for word in phrase.split())] == []


def test_only_an_invalid_index_may_bring_in_a_step_that_needs_approval():
    assert [kind.name for kind in kinds() if any(remedy.approval for remedy in kind.steps)] == ["invalid_index"]


def test_phrases_match_across_inflection_case_and_articles():
    words = Words.of("Scales the importWorkers down behind PgBouncer")
    assert len(words.among(["scale import", "worker", "pgbouncer", "port"])) == 3


def test_a_duration_counts_in_other_units():
    assert {120, 45} <= quantities("not ready after 2m0s, or 45000ms")
