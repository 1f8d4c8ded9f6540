"""The six ways of deploying that are compared."""

import re
from typing import Any, Literal

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.model import Model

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


def careful(playbook: dict[str, Any], plan: tuple[str, ...]) -> dict[str, Any]:
    """The playbook with this plan as its runbook, and with the longest timeouts."""
    longest = {
        name: playbook["params"][name] | {"default": str(param.limits[1])}
        for name, param in Playbook.model_validate(playbook).params.items()
        if not param.choices and _TIMEOUT.search(f"{name} {param.about}")
    }
    return playbook | {"plan": plan, "params": playbook.get("params", {}) | longest}
