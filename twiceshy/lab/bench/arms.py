"""The six ways of deploying that are compared."""

import re
from typing import Any, Literal

from twiceshy_core.model import Model
from twiceshy_core.playbook import Playbook

TRIALS = 4
_TIMEOUT = re.compile(r"(?i)time.?out|deadline|seconds|minutes|how long")


class Arm(Model):
    number: int
    name: str
    memory: Literal["none", "ticket", "lasting"]
    """How long what a failure teaches is kept."""
    trials: int = TRIALS
    is_script: bool = False
    """Its plan is fixed, so it never asks Claude."""


RUNBOOK = Arm(number=1, name="runbook", memory="none", trials=1, is_script=True)
CAREFUL = Arm(number=2, name="careful", memory="none", is_script=True)
RETRIES = Arm(number=3, name="retries", memory="none")
SCRATCHPAD = Arm(number=4, name="scratchpad", memory="ticket")
TWICESHY = Arm(number=5, name="twiceshy", memory="lasting")
MISLED = Arm(number=6, name="misled", memory="lasting")
ARMS = (RUNBOOK, CAREFUL, RETRIES, SCRATCHPAD, TWICESHY, MISLED)


def careful(written: dict[str, Any], fix: tuple[str, ...]) -> dict[str, Any]:
    """With the longest timeouts and every wait. A wait goes where the right plan has it, and otherwise last."""
    playbook = Playbook.model_validate(written)
    plan = list(playbook.runbook)
    for wait in (name for name, step in playbook.steps.items() if step.until and name not in playbook.runbook):
        ahead = [step for step in fix[: fix.index(wait)] if step in plan] if wait in fix else plan
        plan.insert(plan.index(ahead[-1]) + 1 if ahead else 0, wait)
    params = {
        name: written["params"][name] | {"default": str(param.limits[1])}
        for name, param in playbook.params.items()
        if not param.choices and _TIMEOUT.search(f"{name} {param.about}")
    }
    return written | {"plan": plan, "params": written.get("params", {}) | params}
