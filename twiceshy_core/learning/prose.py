"""The words of a lesson: how the rules brain writes them, and what any brain's must contain."""

import re
from textwrap import shorten

from twiceshy_core.config.playbook import SMOKE
from twiceshy_core.learning.rules import Order, Rule
from twiceshy_core.runs.failures import Failure
from twiceshy_core.text.redaction import depersonalise

MAX_CHARACTERS = 600  # about 150 tokens
_SHORTEST_QUOTE = 6  # unless it is a whole line
_QUOTE = re.compile(r"“([^”]+)”|\"([^\"]+)\"|`([^`]+)`")
_GENERIC = re.compile(
    r"(?i)\b(be (more )?careful|double.check|try (again|harder)|pay (more )?attention|best practices?"
    r"|more thorough(ly)?|(make sure|ensure) (that )?(everything|it works))\b"
)


def write(failure: Failure, rule: Rule, evidence: str = "") -> str:
    """`evidence` is the line of the error or the logs that points to the rule."""
    line = " ".join(depersonalise(evidence or failure.gist).replace("”", " ").split())
    quote = shorten(line, 220, placeholder="") or line[:220]
    tool = "The smoke test" if failure.step == SMOKE else f"The {failure.step} step"
    if isinstance(rule, Order):
        names = [{"flags": "the ticket's flags", SMOKE: "the smoke test"}.get(step, step) for step in rule.steps]
        verb = "set" if rule.steps[0] == "flags" else "run"
        cause = f"It ran without {names[0]} ahead of {'it' if rule.steps[-1] == failure.step else names[-1]}."
        advice = f"{verb} {', then '.join(names[:-1])}{',' if len(names) > 2 else ''} before {names[-1]}"
    else:
        bound = {">=": "at least ", "<=": "at most ", "=": ""}[rule.op]
        cause = f"Its {rule.param} was { {'>=': 'too low', '<=': 'too high', '=': 'the wrong one'}[rule.op] }."
        advice = f"set {rule.param} to {bound}{rule.value}"
    return f"{tool} should have passed, but failed with “{quote}”. {cause} Next time, {advice}."


def objection(text: str, failure: Failure) -> str | None:
    """Why this text is no lesson about this failure, if it is none."""
    own_words = _QUOTE.sub("…", text)
    if len(text) > MAX_CHARACTERS or len(re.findall(r"[.!?](?:\s|$)", own_words)) > 3:
        return f"it is longer than three sentences or {MAX_CHARACTERS} characters"
    if failure.step.casefold() not in text.casefold():
        return f"it does not name the failed step, {failure.step}"
    if not _quotes(text, failure, f"{failure.error}\n{failure.logs}"):
        return "it quotes nothing that occurred in the error or the logs"
    if generic := _GENERIC.search(own_words):
        return f"{generic[0]!r} is generic advice"
    return None


def lacks_evidence(text: str, failure: Failure, *, reorders: bool) -> str | None:
    """Why what a lesson quotes cannot bear it, if it cannot."""
    if _quotes(depersonalise(text), failure, f"{failure.output if reorders else failure.error}\n{failure.new_logs}"):
        return None
    return "it quotes only twiceshy's own words, or what was logged before the trial, and those are no evidence"


def _quotes(text: str, failure: Failure, source: str) -> bool:
    seen = " ".join(depersonalise(source).replace("”", " ").split())
    quotes = [" ".join("".join(parts).split()) for parts in _QUOTE.findall(text)]
    lines = {" ".join(line.split()) for line in failure.error.splitlines()}
    telling = (quote for quote in quotes if quote and (len(quote) >= _SHORTEST_QUOTE or quote in lines))
    return any(quote in seen and quote != failure.step for quote in telling)
