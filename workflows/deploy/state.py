"""What a waiting run takes along when it continues as new."""

from dataclasses import dataclass, replace

from activities.checks.smoke import SmokeTest
from twiceshy_core.config.playbook import Value
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import Model
from twiceshy_core.runs.records import Decision, Report
from workflows.brain.brain import BrainState
from workflows.deploy.decisions import Inbox
from workflows.deploy.executor import Service
from workflows.deploy.journal import Entry
from workflows.deploy.queue import Turn
from workflows.deploy.recorder import Logbook
from workflows.deploy.trials import Round, TrialLoop


class Carried(Model):
    report: Report
    signals: int
    in_hand: Decision | None
    vanished: str | None
    superseded_by: str | None
    notes: tuple[Lesson, ...]
    journal: tuple[Entry, ...]
    lasting: tuple[str, ...]
    params: dict[str, Value]
    old_revision: str | None
    was_healthy: SmokeTest | None
    mindset: BrainState
    round: Round | None
    reversal: Entry | None = None


@dataclass
class Baggage:
    _logbook: Logbook
    _inbox: Inbox
    _turn: Turn
    _service: Service
    _trials: TrialLoop

    def pack(self) -> Carried:
        service = self._service
        round = self._trials.round
        return Carried(
            report=self._logbook.abridged(round.first if round else len(self._logbook.trials) - 1),
            signals=self._inbox.count,
            in_hand=self._inbox.in_hand,
            vanished=self._turn.vanished,
            superseded_by=self._turn.superseded_by,
            notes=tuple(self._logbook.notes),
            journal=tuple(service.journal.entries.values()),
            lasting=tuple(service.journal.lasting),
            params=service.target.params,
            old_revision=service.old_revision,
            was_healthy=service.was_healthy,
            mindset=self._trials.mind.state,
            round=round,
            reversal=service.journal.reversal,
        )

    def unpack(self, carried: Carried) -> None:
        service = self._service
        self._logbook.reopen(carried.report)
        self._logbook.notes = list(carried.notes)
        self._inbox.count = carried.signals
        self._inbox.question = carried.report.run.question
        self._turn.vanished = carried.vanished
        self._turn.superseded_by = carried.superseded_by
        service.journal.entries = {entry.step: entry for entry in carried.journal}
        service.journal.lasting = dict.fromkeys(carried.lasting)
        service.journal.reversal = carried.reversal
        service.target = replace(service.target, params=carried.params)
        service.old_revision = carried.old_revision
        service.was_healthy = carried.was_healthy
        self._trials.mind.state = carried.mindset
        self._trials.round = carried.round
