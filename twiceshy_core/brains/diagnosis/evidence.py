"""Which orders a failure may teach. Putting the code ahead of its migration needs more than any other."""

import re
from collections.abc import Mapping

from twiceshy_core.brains.diagnosis.knowledge import kind_named
from twiceshy_core.brains.diagnosis.symptoms import lines_of_probes
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.learning.rules import Rule
from twiceshy_core.runs.failures import Failure

_FROM_THE_SERVICE = re.compile(
    r"\b(get|post) /|/health|health ?check|\b(http|status|answer(s|ed)|return(s|ed))\W{1,3}5\d\d\b"
    r"|\b5\d\d (internal|service)"
    r"|\b(old|previous|running|live|current|serving) (app\w*|service|release|code|build|pods?|instances?)"
)
_TAKES_AWAY = re.compile(r"drop|remov|renam|delet|contract|destructive|breaking|incompatible|column|field")
_CODE = re.compile(r"revision|version|release|build|\bcode\b|deploy|\bapp|\bpods?\b|instance|\btasks?\b|client|worker")
_NEEDS_THE_CODE = re.compile(
    r"(requires?|needs?|expects?) (the )?(app|application|code|revision|release) (version|revision|r?\d)"
)


def objection(rule: Rule, failure: Failure, situation: Situation) -> str | None:
    """Why this failure cannot teach the rule, if it cannot."""
    if why := situation.ruled_out(rule, failure):
        return why
    overtakes = situation.plan_with(rule).deploys_first and not situation.plan_with().deploys_first
    if not overtakes or _code_must_go_first(failure, situation.facts):
        return None
    return "it puts deploy ahead of migrate, and nothing shows that the migration breaks the running code"


def _code_must_go_first(failure: Failure, facts: Mapping[str, str]) -> bool:
    if facts.get("migration") == "additive":
        return False
    output = failure.output.lower()
    logs = failure.unprecedented_logs.lower()
    if _NEEDS_THE_CODE.search(output) or _old_code_uses_it(f"{output}\n{logs}"):
        return True
    if any(_old_code_uses_it(line.lower()) for line in lines_of_probes(failure, "old_code_uses_it")):
        return True
    # From the migration itself, "no such column" means that the migration is wrong.
    is_relayed = failure.step != MIGRATE or _FROM_THE_SERVICE.search(output)
    return _shows("schema_ahead", f"{output if is_relayed else ''}\n{logs}")


def _old_code_uses_it(text: str) -> bool:
    """That something is still in use is also said of a lock, which says nothing of what the migration changes."""
    signs = [_TAKES_AWAY.search(text), _CODE.search(text)]
    return _shows("old_code_uses_it", text) and (all(signs) if _shows("lock_wait", text) else any(signs))


def _shows(kind: str, text: str) -> bool:
    return any(pattern.search(text) for pattern in kind_named(kind).patterns)
