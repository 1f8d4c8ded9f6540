"""The commands of a migration preset, whichever tool it drives."""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from activities.presets import outlook, verdicts, watching
from activities.presets.outlook import Outlook
from activities.presets.release import opened
from activities.presets.tool import Failed, Interrupted, Tool, Unfinished
from twiceshy_core.config.presets.calls import ANY_DATABASE, HALF_APPLIED, NEXT_IN_LINE, NOTHING_LEFT, STOPPED, Call
from twiceshy_core.config.presets.effects import ADDITIVE, DESTRUCTIVE, UNKNOWN, Effect, summarised

_PAUSES = (1, 2, 4, 8, 8)  # seconds in which readers have the table to themselves, between a migration's attempts
_FILES_ARE_SOUND = (verdicts.passed("revision"), verdicts.passed("migrations"))


@dataclass(frozen=True)
class MigrationFile:
    """One of the revision's migrations."""

    name: str
    checksum: str = ""
    parents: Sequence[str] = ()
    effects: Sequence[Effect] = (Effect(UNKNOWN),)
    reversible: bool | None = None
    source: str = ""

    def as_json(self) -> dict[str, Any]:
        kind, drops = summarised(self.effects)
        named = {"name": self.name, "checksum": self.checksum, "parents": self.parents}
        return named | {"kind": kind, "drops": drops, "reversible": self.reversible}


@dataclass(frozen=True)
class DatabaseSurvey:
    """The fields of an `Inspection`, whose model is too slow to import here."""

    pending: Sequence[MigrationFile] = ()
    applied: Sequence[MigrationFile] = ()
    uncertain: Sequence[MigrationFile] = ()
    ahead: Sequence[str] = ()
    leftovers: Sequence[str] = ()
    strays: Sequence[str] = ()
    has_bookkeeping: bool = False
    """The tool has something to record, though no migration is pending."""

    @property
    def effects(self) -> dict[str, Sequence[Effect]]:
        return {each.name: each.effects for each in self.pending}


class Migrator(ABC):
    def __init__(self, call: Call) -> None:
        self._call = call
        self._awaits_verdict = False  # a timeout can strike at any line

    def current(self) -> str:
        with opened(self._call) as tool:
            return self._version(tool)

    def kind(self) -> str:
        survey = self._look()
        if not survey.pending:
            return "ahead" if survey.ahead else "none"
        kind, _ = summarised(effect for each in survey.pending for effect in each.effects)
        return ADDITIVE if kind == ADDITIVE else DESTRUCTIVE

    def inspect(self) -> str:
        """The same starts of the tool answer the prechecks and give the pending SQL."""
        try:
            with opened(self._call) as tool:
                survey, ahead = self._survey_with_outlook(tool)
        except Failed as failure:
            self._answer({"prechecks": outlook.cause_of(failure, self._call)})
            raise
        scripts = {
            name: [each.as_json() for each in getattr(survey, name)] for name in ("pending", "applied", "uncertain")
        }
        rows: dict[str, Any] = {"ahead": [{"name": name} for name in survey.ahead]}
        rows |= {"leftovers": survey.leftovers, "strays": survey.strays}
        return self._answer(scripts | rows | {"prechecks": [*_FILES_ARE_SOUND, *ahead.verdicts()], "sql": ahead.sql})

    def precheck(self) -> str:
        """A transaction is a long one if it is there at the first look, and still there when the wait is over."""
        try:
            with opened(self._call) as tool:
                _, ahead = self._survey_with_outlook(tool)
                deadline = time.monotonic() + float(self._call["wait"] or 0)
                lasting = {each["id"] for each in ahead.blockers()}
                while lasting and (left := deadline - time.monotonic()) > 0:
                    time.sleep(min(left, 1))
                    ahead = self._outlook(tool, ahead.effects)
                    lasting &= {each["id"] for each in ahead.blockers()}
        except Failed as failure:
            if not (found := outlook.cause_of(failure, self._call)):
                raise
            return json.dumps(found)
        return json.dumps([*_FILES_ARE_SOUND, *ahead.verdicts(lasting)])

    def probe(self) -> str:
        with opened(self._call) as tool:
            return "\n".join(self._outlook(tool, {}).described())

    def logs(self) -> str:
        """In words that no diagnosis takes for an error."""
        pending = self._look().pending
        return f"{NEXT_IN_LINE} {', '.join(each.name for each in pending)}" if pending else ""

    def sources(self) -> str:
        """The text of each pending migration, and of those that `also` names."""
        with opened(self._call) as tool:
            names = [*self._call.all("also"), *(each.name for each in self._survey(tool).pending)]
            return self._answer(self._sources(tool, names))

    def reach(self) -> str:
        """The identity of each database that the tool connects to. Empty if that cannot be seen."""
        os.environ.setdefault(watching.ONLY, ANY_DATABASE)
        with opened(self._call) as tool:
            self._version(tool)
            reporting = self._reporting(self._guarded(tool), "reached")
        return " ".join(sorted(set(reporting.heard("reached")))) if reporting else ""

    def upgrade(self) -> str:
        try:
            return self._apply_pending()
        except Interrupted as stop:
            if self._awaits_verdict:
                raise _half_applied(stop, "The last migration", "time ran out before it was judged") from None
            raise Interrupted(f"{NOTHING_LEFT}\n{stop}".strip()) from None

    def downgrade(self) -> None:
        with opened(self._call) as tool:
            self._downgrade(tool, self._call["to"])

    def _apply_pending(self) -> str:
        with opened(self._call) as tool:
            survey = self._survey(tool)
            tool = self._guarded(tool)
            if not survey.pending and survey.ahead:
                return f"Nothing was run. The database has {', '.join(survey.ahead)}, which this revision lacks."
            if not survey.pending and not survey.has_bookkeeping:
                return "Nothing to run."
            if watched := self._reporting(tool, "watching"):
                self._upgrade_watched(watched)
            else:
                self._upgrade_unwatched(tool)
            self._awaits_verdict = False
        # Afresh: an SQLite file in a temporary copy or a container is gone by now.
        if left := self._look().pending:
            raise Failed(
                f"error: {left[0].name} is still pending, though it ran, so it {HALF_APPLIED}. "
                "Is the database inside a temporary copy or container, or does the tool not commit?"
            )
        return ""

    def _look(self) -> DatabaseSurvey:
        with opened(self._call) as tool:
            return self._survey(tool)

    def _answer(self, fields: dict[str, Any]) -> str:
        if not self._call["into"]:
            return json.dumps(fields)
        Path(self._call["into"]).write_text(json.dumps(fields))
        return ""

    def _survey_with_outlook(self, tool: Tool) -> tuple[DatabaseSurvey, Outlook]:
        asked = replace(tool, environment={**(tool.environment or {}), watching.OUTLOOK: "1"})
        survey = self._survey(asked)
        if survey.pending and not asked.heard("outlook") and self._call.all("via"):
            return survey, self._outlook(tool, survey.effects)
        return survey, Outlook.of(asked.heard("outlook"), survey.effects)

    def _outlook(self, tool: Tool, effects: Mapping[str, Sequence[Effect]]) -> Outlook:
        """With one start of the tool."""
        tool = replace(tool, environment={**(tool.environment or {}), watching.OUTLOOK: "1"})
        if via := len(self._call.all("via")):
            carried = watching.carrying(tool, via)
            with suppress(Failed):  # there may be no shell
                self._version(carried)
                return Outlook.of(carried.heard("outlook"), effects)
        self._version(tool)
        return Outlook.of(tool.heard("outlook"), effects)

    def _guarded(self, tool: Tool) -> Tool:
        """In a rehearsal, the tool in a form that has just shown from inside that it reaches the copy."""
        if os.environ.get(watching.ONLY, ANY_DATABASE) == ANY_DATABASE:
            return tool
        if guarded := self._reporting(tool, "reached"):
            return guarded
        raise Failed(f"{STOPPED} the tool runs where twiceshy cannot check its connections, such as under `python -I`")

    def _reporting(self, tool: Tool, news: str) -> Tool | None:
        """The tool in a form that reports this from inside, if there is one. `tool` has just been asked."""
        if not tool.heard(news) and (via := len(self._call.all("via"))):
            tool = watching.carrying(tool, via)
            try:
                self._version(tool)
            except Failed as failure:  # there may be no shell
                if STOPPED in str(failure):
                    raise
        return tool if tool.heard(news) else None

    def _upgrade_watched(self, tool: Tool) -> None:
        pauses = list(_PAUSES)
        while True:
            self._awaits_verdict = True
            try:
                return self._upgrade(tool)
            except Unfinished as failure:
                if name := watching.unsettled(tool, failure.output):
                    raise _half_applied(failure, name, "nothing shows that all its work was rolled back") from None
                self._awaits_verdict = False
                if not (pauses and isinstance(failure, Failed) and (blocked := tool.heard("blocked"))):
                    raise
            finally:
                watching.keep_measurements(tool)
            print(f"\ntwiceshy: {blocked[0]} starts again in {pauses[0]}s.", flush=True)
            time.sleep(pauses.pop(0))

    def _upgrade_unwatched(self, tool: Tool) -> None:
        self._awaits_verdict = True
        try:
            self._upgrade(tool)
        except Unfinished as failure:
            raise _half_applied(failure, "The last migration", "it ran where twiceshy could not watch it") from None

    @abstractmethod
    def _version(self, tool: Tool) -> str: ...

    @abstractmethod
    def _survey(self, tool: Tool) -> DatabaseSurvey:
        """Fails if there are several heads."""

    @abstractmethod
    def _sources(self, tool: Tool, names: Sequence[str]) -> dict[str, str]:
        """By name. It follows a survey."""

    @abstractmethod
    def _upgrade(self, tool: Tool) -> None: ...

    @abstractmethod
    def _downgrade(self, tool: Tool, version: str) -> None: ...


def _half_applied(failure: Unfinished, name: str, why: str) -> Failed:
    return Failed(f"{failure}\n{name} {HALF_APPLIED}: {why}. Check the schema and the data.".strip())
