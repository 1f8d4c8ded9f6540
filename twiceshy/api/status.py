"""What is live where. `status` must start quickly, so this imports only its answer's models."""

from twiceshy.api.operation import Call, ConnectedCall, operation
from twiceshy_core.messages.status import Status


@operation("GET /status", "viewer", stable=True)
def show_status(call: Call, playbook: str | None = None) -> list[Status]:
    """Each environment, as the record has it."""
    return call.services.status.all(playbook)


@operation("GET /status/check", "viewer", stable=True, needs_worker=False)
async def check_status(call: ConnectedCall, playbook: str | None = None) -> list[Status]:
    """The same, each with a `check`: what its `current` commands print now, and how that differs from the record."""
    return await call.services.check_status(playbook)
