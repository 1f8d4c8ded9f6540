"""The checks of `doctor`."""

from typing import Literal

from twiceshy.api.operation import Call, operation
from twiceshy_core.model import Model


class Checked(Model):
    check: str
    status: Literal["ok", "warning", "problem"]
    detail: str


@operation("POST /checkups", "editor", repeatable=True)
def run_checkup(call: Call) -> list[Checked]:
    """Check the config, its commands, Temporal, Slack and the model. It runs only read-only commands."""
    services = call.services
    results = services.doctor()
    return [Checked(check=check, status=status, detail=services.redact(detail)) for check, status, detail in results]
