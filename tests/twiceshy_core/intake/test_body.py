from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.jira import doc, node
from twiceshy_core.config import documents
from twiceshy_core.intake.body import fields
from twiceshy_core.intake.jira_text import as_markdown
from twiceshy_core.model import InputError
from twiceshy_core.runs.ticket import Ticket

LINES = "playbook: shop\nenvironment: staging\nrevision: 1.10\n"
YAML = LINES + "flags:\n  new_cart: true\n  old_cart: false\n"
FORM = "### Playbook\n\nshop\n\n### Environment\n\nstaging\n\n### Revision\n\n1.10\n\n"
FLAGS = "### Flags\n\nnew_cart: true\nold_cart: false\n\n"
WANTED = Ticket(
    id="T", playbook="shop", environment="staging", revision="1.10", flags={"new_cart": True, "old_cart": False}
)


def ticket(markdown):
    return documents.validated({"id": "T"} | fields(markdown), Ticket).but(description="")


@pytest.mark.parametrize(
    "markdown",
    [
        YAML,
        "\ufeff" + YAML.replace("\n", " \r\n").replace(": ", ":\xa0").replace("playbook", "PLAYBOOK"),
        f"# Release\nHello team: see https://example.com.\n\n{YAML}\nNote: thanks!",
        LINES + "flags: new_cart: true\n       old_cart: false\nEnvironment vars: unchanged",
        f"## Description\n\n{YAML}",
        f"Please ship:\n\n```yaml\n{YAML}```\n\nLast time:\n```\nrevision: 1.9 failed\n```",
        f"1. Ship it\n   ~~~\n   {YAML.replace(chr(10), chr(10) + '   ')}~~~",
        LINES + "flags: {new_cart: true, old_cart: false}",
        f"```json\n{WANTED.model_dump_json()}\n```".replace('"1.10"', "1.10"),
        f"<!-- revision: 0.1 -->\n> revision: 0.2\n\n{YAML}",
        FORM + FLAGS + "### Labels\n\n_No response_\n\n### Rollback\n\n- [ ] It is older\n\n### Risk\n\nLow",
        (FORM + "### Feature flags\n\n```yaml\nnew_cart: on\nold_cart: off\n```\n\n### Labels\n\nNone").replace(
            "\n", "\r\n"
        ),
        FORM + FLAGS + "### Description\n\nrevision: 1.9 was slow\n\n### Notes\n\nenvironment: was busy",
        FORM.replace("1.10", "`1.10`\n\nThanks!")
        + "### Flags\n\n- [x] new_cart: true\n- [X] old_cart: false\n- [ ] x: true",
        "- **Playbook:** shop\n- **Environment**: staging\n- Revision: `1.10`\n- Flags: new_cart=true, old_cart=off",
        LINES.replace("1.10", '"1.10"  # the tag') + "Flags:\n- new_cart: yes\n- `old_cart`: no\n\nplaybook: Shop",
        "| Field | Value |\n|---|---|\n| Playbook | shop |\n| Environment | staging |\n| **Revision** | 1.10 |\n"
        + FLAGS,
        LINES + "feature_flags: new_cart=on, old_cart=off",
        LINES + "- [x] Feature-flags (optional): new_cart=on, old_cart=off",
        FORM + FLAGS.replace("Flags", "Flags (optional)"),
        YAML + "Revision (previous): 1.9",
        LINES + "\n**Flags**\n- new_cart: on\n- old_cart: off",
        LINES + "\n**Flags:**\n\n```yaml\nnew_cart: on\n\nold_cart: off\n```\nThanks",
        LINES + "```yaml\nflags:\n  new_cart: on\n  old_cart: off\n```",
        YAML.replace("1.10", "1.10."),
        YAML.replace("1.10", "[`1.10`](https://example.com/releases/1.10)"),
    ],
)
def test_however_it_is_typed_it_is_the_same_ticket(markdown):
    assert ticket(markdown) == WANTED


@pytest.mark.parametrize(
    "text",
    [
        f"Please:\r\n{{code:yaml}}{YAML}{{code}} thanks",
        f"{{code:java}}\n{YAML}{{code}}",
        f"{{noformat}}{YAML}{{noformat}}{{quote}}revision: 2{{quote}}",
        "*Playbook:* shop\n\n*Environment*: {color:red}staging{color}\n\nRevision: {{1.10}}\n\n"
        "Flags: \\{new\\_cart: true, old_cart: false}",
        "h3. Playbook\nshop\nh3. Environment\nstaging\nh3. Revision\n[1.10|https://example.com]\n"
        "h3. Flags\n* new_cart: on\n* old_cart: off",
        "||Playbook|shop|\n||Environment|staging|\n||Revision|1.10|\n# flags:\n## new_cart: true\n## old_cart: false",
        doc("Please:", node("codeBlock", YAML, language="yaml"), node("blockquote", node("paragraph", "revision: 2"))),
        doc(node("paragraph", {"type": "text", "text": "revision: 2", "marks": [{"type": "strike"}]}), YAML),
        doc(
            node("paragraph", "playbook: ", "shop", node("hardBreak"), "environment: staging"),
            node(
                "table",
                node("tableRow", *(node("tableCell", node("paragraph", cell)) for cell in ("Revision", "1.10"))),
            ),
            node("heading", "Flags", level=3),
            node(
                "bulletList", *(node("listItem", node("paragraph", each)) for each in ("new_cart: on", "old_cart: off"))
            ),
        ),
    ],
)
def test_jiras_wiki_text_and_adf_are_the_same_ticket_too(text):
    assert ticket(as_markdown(text)) == WANTED


@pytest.mark.parametrize(
    ("markdown", "question"),
    [
        (f"```yaml\n{LINES}```\nRevision: 1.11", "Which revision: '1.10' or '1.11'"),
        (FORM + "### Description\n\n### Revision\n\n2", "Which revision"),
        (LINES + "flgas: {new_cart: true}", "Does 'flgas' mean 'flags'"),
        (FORM + FLAGS.replace("Flags", "Flags (if any)"), "mean 'flags'"),
        (LINES + "flags: new_cart", "Should the flag 'new_cart' be on or off"),
        (LINES + "flags: a: true, a: false", "given twice"),
        (LINES + "flags:\n\nnew_cart: true", "Is 'new_cart: true' a flag"),
        (LINES + "flags:\n  a: true\n\n  b: true", "Is 'b: true' a flag"),
        (LINES.replace("1.10", "1.10 or so"), "revision: '1.10 or so' is not allowed"),
        (f"```yaml\n{LINES}flags: [\n```", "In the code block: line"),
        (f"```yaml\n{LINES}region: eu\n```", "unknown field 'region'"),
        ("x" * 70_000, "longer than the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_what_is_ambiguous_is_asked_about(markdown, question):
    with pytest.raises(InputError, match=question):
        ticket(markdown)


def test_the_title_and_the_prose_are_the_description():
    found = fields(f"Fixes the cart.\n{LINES}labels: hotfix, db\nrollback: yes", "Ship it")
    assert (found["description"], found["labels"], found["rollback"]) == (
        "Ship it\nFixes the cart.",
        ["hotfix", "db"],
        "yes",
    )


PIECES = [
    "\n",
    "\n\n",
    " ",
    "```",
    "### ",
    "flags",
    "revision",
    "playbook",
    ":",
    "- ",
    "[x] ",
    "{",
    "}",
    "|",
    "{code}",
    "*a",
    "&a",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_fields_or_a_question(text):
    for markdown in (text, as_markdown(text)):
        with suppress(InputError):
            assert isinstance(fields(markdown)["description"], str)
