"""The words of a lesson: how the rules brain writes them, and what any brain's must contain."""

import re
from textwrap import shorten

from twiceshy_core.brains.diagnosis import probed
from twiceshy_core.config.steps import FLAGS, SMOKE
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
    tool = "The watch" if failure.watched else tool
    tool = f"A precheck for {failure.step}" if failure.precheck else tool
    if isinstance(rule, Order):
        names = _step_names(rule)
        cause = f"It ran without {names[0]} ahead of {'it' if rule.steps[-1] == failure.stage else names[-1]}."
    else:
        cause = f"Its {rule.param} was { {'>=': 'too low', '<=': 'too high', '=': 'the wrong one'}[rule.op] }."
    return f"{tool} should have passed, but failed with “{quote}”. {cause} Next time, {action(rule)}."


def action(rule: Rule) -> str:
    """The rule as an order to a person: "run pause, then drained, before migrate"."""
    if not isinstance(rule, Order):
        bound = {">=": "at least ", "<=": "at most ", "=": ""}[rule.op]
        return f"set {rule.param} to {bound}{rule.value}"
    *first, last = _step_names(rule)
    verb = "set" if rule.steps[0] == FLAGS else "run"
    return f"{verb} {', then '.join(first)}{',' if len(first) > 1 else ''} before {last}"


def _step_names(order: Order) -> list[str]:
    return [{FLAGS: "the ticket's flags", SMOKE: "the smoke test"}.get(step, step) for step in order.steps]


def objection(text: str, failure: Failure) -> str | None:
    """Why this text is no lesson about this failure, if it is none."""
    own_words = _QUOTE.sub("…", text)
    if len(text) > MAX_CHARACTERS or len(re.findall(r"[.!?](?:\s|$)", own_words)) > 3:
        return f"it is longer than three sentences or {MAX_CHARACTERS} characters"
    if failure.step.casefold() not in text.casefold():
        return f"it does not name the failed step, {failure.step}"
    if not _quotes(text, failure, f"{failure.error}\n{failure.logs}\n{_probed(failure)}"):
        return "it quotes nothing that occurred in the error or the logs"
    if generic := _GENERIC.search(own_words):
        return f"{generic[0]!r} is generic advice"
    return None


def lacks_evidence(text: str, failure: Failure, *, reorders: bool) -> str | None:
    """Why what a lesson quotes cannot bear it, if it cannot."""
    said = failure.output if reorders else failure.error
    if _quotes(depersonalise(text), failure, f"{said}\n{failure.new_logs}\n{_probed(failure)}"):
        return None
    return "it quotes only twiceshy's own words, or what was logged before the trial, and those are no evidence"


def _probed(failure: Failure) -> str:
    """As it was printed, and as the rules brain reads a table."""
    return "\n".join(line for each in failure.probes for line in (each.output, *probed.statements(each.output)))


def _quotes(text: str, failure: Failure, source: str) -> bool:
    seen = " ".join(depersonalise(source).replace("”", " ").split())
    quotes = [" ".join("".join(parts).split()) for parts in _QUOTE.findall(text)]
    lines = {" ".join(line.split()) for line in failure.error.splitlines()}
    telling = (quote for quote in quotes if quote and (len(quote) >= _SHORTEST_QUOTE or quote in lines))
    return any(quote in seen and quote != failure.step for quote in telling)
