"""What `tests/fuzz.py` has found."""

import pytest

from tests.support.jira import doc, node
from tests.support.samples import PLAYBOOK
from twiceshy_core.intake.body import fields
from twiceshy_core.intake.jira_text import as_markdown
from twiceshy_core.learning import rules
from twiceshy_core.model import InputError

TICKET = "playbook: shop\nenvironment: staging\nrevision: r1\n\ud800"


@pytest.mark.parametrize(
    "text",
    [f"```yaml\n{TICKET}", as_markdown(f"{{code}}{TICKET}"), as_markdown(doc(node("codeBlock", TICKET)))],
    ids=["markdown", "wiki", "adf"],
)
def test_half_an_emoji_in_a_code_block_is_left_out(text):
    assert fields(text)["revision"] == "r1"


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("environment = \0", "holds the character"),
        ("label:\ud800 = yes", "holds the character"),
        ("environment = staging and", "is not a condition"),
        ("environment = staging and and label:hot = yes", "is not a condition"),
    ],
    ids=["nul", "surrogate", "last and", "two ands"],
)
def test_a_rule_that_could_not_be_stored_or_would_never_apply_is_refused(condition, said):
    with pytest.raises(InputError, match=said):
        rules.parse(f"flags before migrate when {condition}", PLAYBOOK)
