"""Going back to the last good revision."""

from twiceshy.api.deploying import Filed, filed
from twiceshy.api.operation import Call, ConnectedCall, looking_up, operation
from twiceshy_core.messages.status import RollbackPreview


@operation("GET /rollbacks/{playbook}/{environment}", "viewer")
def preview_rollback(call: Call, playbook: str, environment: str, to: str | None = None) -> RollbackPreview:
    """What a rollback would do. It changes nothing."""
    with looking_up():
        place = call.services.environments.declared(playbook, environment)
    return call.services.rollbacks.propose(place, call.by.name, to).preview


@operation("POST /rollbacks/{playbook}/{environment}", "editor", repeatable=True)
async def roll_back(
    call: ConnectedCall, playbook: str, environment: str, seen: str, to: str | None = None, note: str = ""
) -> Filed:
    """Start a rollback, or join one that is under way. `seen` is the preview's, so a repeat goes no further back."""
    with looking_up():
        place = call.services.environments.declared(playbook, environment)
    run, _ = await call.services.roll_back(place, call.by.name, to, seen, note)
    return await filed(call.services, [run])
