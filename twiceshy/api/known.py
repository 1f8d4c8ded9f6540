"""Known bad revisions and known failures."""

from typing import TYPE_CHECKING, Literal

from twiceshy.api.operation import Call, Limit, Offset, looking_up, operation
from twiceshy_core.learning.clearings import Clearing
from twiceshy_core.model import Model

if TYPE_CHECKING:
    from twiceshy.services.known import Entry


class ListedEntry(Model):
    id: str
    kind: Literal["bad_revision", "failure"]
    playbook: str
    environment: str
    revision: str
    ticket: str
    workflow_id: str
    """With the three before it: of the run in which it happened."""
    detail: str
    cleared: Clearing | None


@operation("GET /known", "viewer", stable=True)
def list_known(
    call: Call, playbook: str | None = None, cleared: bool = False, limit: Limit = 50, offset: Offset = 0
) -> list[ListedEntry]:
    """Known bad revisions and known failures or, with `cleared`, those that people have cleared."""
    found = [each for each in call.services.known.all(playbook) if bool(each.cleared) == cleared]
    return [_listed(each) for each in found[offset : offset + limit]]


@operation("POST /known/{id}/clear", "editor", stable=True, repeatable=True)
def clear_known(call: Call, id: str, note: str = "") -> ListedEntry:
    """Stop a known bad revision or a known failure from holding up later tickets."""
    with looking_up():
        entry = call.services.known.find(id)
    return _listed(call.services.known.clear(entry.id, call.by, note))


def _listed(entry: "Entry") -> ListedEntry:
    shared = {name: getattr(entry, name) for name in ListedEntry.model_fields.keys() - {"workflow_id", "detail"}}
    return ListedEntry(**shared, workflow_id=entry.run_id, detail=str(entry))
