"""Listing and clearing known bad revisions and known failures."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from twiceshy.services.changes import clean_note, require_editor
from twiceshy_core.config.users import Person
from twiceshy_core.learning import known_failures
from twiceshy_core.learning.bad_revisions import BadRevision
from twiceshy_core.learning.clearings import Clearing
from twiceshy_core.learning.known_failures import KnownFailure
from twiceshy_core.model import InputError, named
from twiceshy_core.text.quoting import quoted
from twiceshy_core.workspace import Workspace

Entry = BadRevision | KnownFailure


class KnownService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known = workspace.known

    def all(self, playbook: str | None = None) -> list[Entry]:
        """By playbook, with those that people have cleared. A failure that came several times is listed once."""
        playbooks = self._workspace.config.playbooks
        names = [named("playbook", playbook, playbooks)] if playbook else playbooks
        found: list[Entry] = []
        for name in names:
            found += self._known.bad_revisions(name)
            found += self._failures(name)
        return found

    def find(self, id: str) -> Entry:
        """By its id, or the start of it."""
        start = id.strip().lower()
        found = [each for each in self.all() if start and each.id.startswith(start)]
        if len(found) != 1:
            problem = "several have an id that starts with" if found else "nothing that is known has the id"
            raise InputError(f"{problem} {quoted(id)}; see `twiceshy known list`")
        return found[0]

    def clear(self, id: str, by: Person, note: str = "") -> Entry:
        """With all else that is known of the same revision, or the same failure. If it happens again, it is back."""
        require_editor(by)
        entry = self.find(id)
        if entry.cleared:
            return entry
        clearing = Clearing(by=by.name, at=datetime.now(UTC), note=clean_note(self._workspace, note))
        if isinstance(entry, BadRevision):
            ids = [each.id for each in self._known.bad_revision(entry.playbook, entry.revision)]
        else:
            standing = (each for each in self._known.failures(entry.playbook) if not each.cleared)
            ids = [each.id for each in standing if each.signature == entry.signature]
        self._known.clear(ids, clearing)
        return entry.but(cleared=clearing)

    def _failures(self, playbook: str) -> Iterator[KnownFailure]:
        alike = defaultdict(list)
        for each in self._known.failures(playbook):
            alike[each.signature, each.cleared].append(each)
        return map(known_failures.most_telling, alike.values())
