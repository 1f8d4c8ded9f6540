"""The report's figures, and the export. The figures cover the runs that have been counted, so count first."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from twiceshy.services import export
from twiceshy.services.bindings import BindingService
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.measures import scope
from twiceshy_core.measures.figures import LessonFigures, Scorecard
from twiceshy_core.measures.scope import Period, Scope, ScopeNames
from twiceshy_core.measures.tally import Tally
from twiceshy_core.store.scorecards import Scorecards
from twiceshy_core.store.tallies import Tallies
from twiceshy_core.workspace import Workspace


class ReportService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._tallies = Tallies(workspace.database)
        self._scorecards = Scorecards(workspace.database)

    def uncounted(self) -> int:
        """How many runs have changed since they were last counted."""
        return self._tallies.behind()

    def count(self, limit: int) -> bool:
        """Count up to so many runs, and say whether there may be more."""
        return self._tallies.advance(limit)

    def count_all(self) -> None:
        while self._tallies.advance():
            pass

    def places(self) -> ScopeNames:
        return self._scorecards.places(self._workspace.config)

    def scorecard(
        self, playbook: str, environment: str, since: str, period: Period | None = None, most: int | None = None
    ) -> Scorecard:
        """The first three are as a person typed them, and may be empty. `most` limits the lessons."""
        self._workspace.lessons.align_with(self._workspace.config.playbooks)
        now = datetime.now(UTC)
        chosen = scope.read(playbook, environment, since, self.places(), now.date())
        return self._scorecards.read(chosen, now, period, most, BindingService(self._workspace).effects)

    def latest(self, chosen: Scope, limit: int) -> list[Tally]:
        return self._scorecards.latest(chosen, limit)

    def of_lessons(self, playbook: str, lessons: Sequence[Lesson]) -> list[LessonFigures]:
        return self._scorecards.of_lessons(playbook, lessons)

    def export(self) -> Iterator[dict[str, object]]:
        return export.lines(self._workspace)
