"""What the rules brain makes of each thing that a flag service can say."""

import pytest

from tests.support.samples import NOW, TICKET, after_trial, situation
from twiceshy_core.brains.diagnosis.brain import diagnose
from twiceshy_core.learning import lifecycle
from twiceshy_core.runs.failures import Failure


@pytest.mark.parametrize(
    ("headline", "output", "kind", "verdict"),
    [
        ("the flag tax_lines does not exist", "", "error", "hand_over"),
        ("the flag tax_lines is archived", "", "error", "hand_over"),
        ("tax_lines was not set by anyone within 10m", "tax_lines is off", "timeout", "hand_over"),
        ("flags.read exited with code 1 for tax_lines", "the flag tax_lines is disabled", "outage", "retry"),
    ],
)
def test_none_becomes_a_lesson(headline, output, kind, verdict):
    before = situation().but(ticket=TICKET.but(flags={"tax_lines": True}))
    failed = after_trial(before, Failure(step="flags", headline=headline, output=output, kind=kind))
    reflection = lifecycle.after_failure(failed, diagnose, NOW)
    assert (reflection.insight.verdict, reflection.changed) == (verdict, ())
