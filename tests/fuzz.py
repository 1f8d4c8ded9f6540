"""Fuzzes a parser with atheris, which is installed apart: python -m tests.fuzz body|jira|rule|placeholder [OPTIONS]

The options are libFuzzer's, such as -max_total_time=40. An input is a list of words, since the parsers are mostly
regular expressions, which give the fuzzer no coverage to follow.
"""

import json
import sys

import atheris

with atheris.instrument_imports(include=["twiceshy_core"]):
    from twiceshy_core.config import placeholders
    from twiceshy_core.config.settings import Config
    from twiceshy_core.intake import body
    from twiceshy_core.intake.delivery import Delivery
    from twiceshy_core.intake.jira_text import as_markdown
    from twiceshy_core.intake.origin import Origin
    from twiceshy_core.learning import rules
    from twiceshy_core.model import InputError
    from twiceshy_core.text.redaction import Redactor

SHOP = {
    "environments": {"staging": {}},
    "params": {"wait": {"default": 5, "min": 1, "max": 90}, "mode": {"default": "slow", "choices": ["slow", "fast"]}},
    "facts": {"kind": ["true"]},
    "migrate": {"run": ["true", "{wait}", "{mode}"]},
    "deploy": {"run": ["true"]},
    "flags": {"use": "ofrep", "url": "http://127.0.0.1:9"},
    "smoke": {"checks": [{"run": ["true"]}]},
}
CONFIG = Config.model_validate({"playbooks": {"shop": SHOP}})
REDACT = Redactor.of({})
TICKET = "playbook: shop\nenvironment: staging\nrevision: r1\n"
ODD = [
    "\ud800",
    "\0",
    "\u0130",
    "\u017f",
    "\u0663",
    "\xb2",
    "\u2028",
    "\x85",
    "\xa0",
    "\ufeff",
    "9" * 5000,
    "\U0001f680",
]
FIELDS = ["playbook", "environment", "revision", "flags", "labels", "rollback", "id", "description", "shop", "staging"]
MARKDOWN = [TICKET, *FIELDS, ": ", "\n", "\n\n", "### ", "```", "```json\n", "```yaml\n", "\n```\n", "- [x] ", "<!--"]
MARKDOWN += ["-->", "true", "on", "null", "&a ", "*a", "<<: ", "!!", "---\n", '"', "\\ud800", "\\0", "\\U", "| ", "  "]
MARKDOWN += [f"```yaml\n{TICKET}", '```json\n{"playbook":"shop","environment":"staging","revision":"r1",', "NaN"]
WIKI = ["{code}", "{code:yaml}", "{noformat}", "{quote}", "{color:red}", "{{", "}}", "h2. ", "bq. ", "\\\\", "||", "* "]
NODES = [
    "doc",
    "text",
    "hardBreak",
    "heading",
    "codeBlock",
    "blockquote",
    "listItem",
    "taskItem",
    "tableRow",
    "paragraph",
]
RULE = [" before ", " when ", " and ", " >= ", " <= ", " = ", "label:", "yes", "migrate", "deploy", "flags", "smoke"]
RULE += ["wait", "mode", "fast", "kind", "environment", "30", "nan", "inf", "1e1", "wait >= ", "flags before migrate"]


def text(data, words):
    words = [*words, *ODD]
    return "".join(chr(byte) if byte < 128 else words[byte % len(words)] for byte in data)


def ticket(markdown):
    """Whatever is written, it is a ticket or a question, and either can be stored and passed to a command."""
    delivery = Delivery(origin=Origin(tracker="jira", key="OPS-1"), by="developer")
    delivery = delivery.asking_for(lambda: body.fields(markdown), CONFIG, REDACT)
    assert bool(delivery.ticket) != bool(delivery.question)
    assert Delivery.model_validate_json(delivery.model_dump_json()) == delivery
    assert "\\u0000" not in json.dumps(delivery.model_dump(mode="json")).replace("\\\\", "")
    assert not delivery.ticket or delivery.is_still_in(markdown)


def node(source, depth=0):
    def word():
        return text(source.ConsumeBytes(source.ConsumeIntInRange(0, 8)), MARKDOWN)

    if depth > 4 or not source.ConsumeIntInRange(0, 5):
        return source.PickValueInList([None, word(), [], [word()], {"type": "strike"}, True])
    attrs = {source.PickValueInList(["language", "state", "text", "url"]): word()}
    content = [node(source, depth + 1) for _ in range(source.ConsumeIntInRange(0, 3))]
    whole = {"type": source.PickValueInList(NODES), "text": word(), "attrs": attrs, "content": content}
    return whole | {source.PickValueInList(["marks", "marks", *whole]): node(source, 5)}


def jira(data):
    is_wiki = data[:1] < b"\x80"
    ticket(as_markdown(text(data[1:], MARKDOWN + WIKI) if is_wiki else node(atheris.FuzzedDataProvider(data[1:]))))


def rule(data):
    """A rule that is taken can be stored, and reads back as itself."""
    try:
        found = rules.parse(text(data, RULE), CONFIG.playbooks["shop"])
    except InputError as refusal:
        str(refusal).encode()
        return
    assert rules.parse(str(found), CONFIG.playbooks["shop"]) == found
    assert type(found).model_validate_json(found.model_dump_json()) == found
    assert "\0" not in str(found)


def placeholder(data):
    written = text(data, ["{", "}", "{{", "}}", "{a}", "a", "_", "{revision}"])
    assert placeholders.fill(placeholders.escape(written), {}) == written
    assert not placeholders.names_in(placeholders.escape(written))
    placeholders.fill(written, dict.fromkeys(placeholders.names_in(written), "{b}\\1"))


if __name__ == "__main__":
    targets = {
        "body": lambda data: ticket(text(data, MARKDOWN)),
        "jira": jira,
        "rule": rule,
        "placeholder": placeholder,
    }
    atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()
