"""What stands in the way of the pending migrations, judged from what `inside/twiceshy_outlook.py` reports."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from activities.presets import verdicts
from activities.presets.release import NoSuchRevision
from activities.presets.tool import Failed
from activities.presets.verdicts import Verdict
from twiceshy_core.config.presets import table_locks
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.effects import Effect

Row = dict[str, Any]

_FROM_THE_DATABASE = re.compile(
    r"(?m)^(?:sqlalchemy\.exc|django\.db\.utils|psycopg\w*|asyncpg|pymysql|MySQLdb|sqlite3|socket)\."
    r"|^(?:Connection\w*|Timeout|OS)Error\b"
)
_FROM_THE_FILES = re.compile(r"(?m)^(?:Traceback|FAILED: |CommandError: |Multiple head|Conflicting migrations)")
_FROM_A_REGISTRY = re.compile(r"(?i)manifest unknown|pull access denied|image not known|initializing source docker:")
_LITERAL = re.compile(r"'(?:[^']|'')*(?:'|$)|\$\w*\$.*")
_SHOWN = 8


class BadMigrations(Failed):
    """The preset itself has found that the revision's files cannot be run."""


@dataclass
class Outlook:
    """A tool reports once for each database or schema that it migrates."""

    reports: Sequence[Row]
    effects: Mapping[str, Sequence[Effect]] = field(default_factory=dict)
    """What each pending migration's source shows, for where its SQL could not be produced."""

    @classmethod
    def of(cls, heard: Sequence[str], effects: Mapping[str, Sequence[Effect]]) -> "Outlook":
        return cls([json.loads(each) for each in heard], effects)

    @property
    def sql(self) -> list[Row] | None:
        """The fields of each `PendingSql`. None unless the database is, or may be, PostgreSQL."""
        if self.reports and not any("pending" in each for each in self.reports):
            return None
        known = {each["name"]: each for report in self.reports for each in report.get("pending", ())}
        return [known.get(name) or {"name": name, "sql": "", "gap": self._problem()} for name in self.effects]

    def verdicts(self, among: set[str] | None = None) -> list[Verdict]:
        """With `among`, only those transactions count."""
        return [self._indexes(), self._locks(among)]

    def blockers(self) -> list[Row]:
        return [
            holder
            for report in self.reports
            for holder, weakest in self._on_locked_tables(report, "holders")
            if table_locks.holds_up(holder["mode"], weakest)
        ]

    def described(self) -> Iterator[str]:
        """For a probe. Only what concerns the pending migrations is put in words that a diagnosis takes up."""
        if not (self.reports and all("holders" in each for each in self.reports)):
            yield f"Nothing was read, because {self._problem()}."
            return
        blockers = _by_transaction(self.blockers())
        invalid = self._invalid()
        yield from (f"{_blocking(each)} State: {each['state'] or 'hidden'}.{_query(each)}" for each in blockers)
        yield from map(_left_invalid, invalid)
        holders = _by_transaction([each for report in self.reports for each in report["holders"]])
        others = [each for each in holders if each["id"] not in {blocker["id"] for blocker in blockers}]
        yield from (f"Also open: {_session(each)}, on {each['tables']}.{_query(each)}" for each in others)
        elsewhere = [each for report in self.reports for each in report["invalid"] if each not in invalid]
        yield from (f"Also unfinished: {each['index']}, an index of {each['name']}." for each in elsewhere)
        if not (holders or invalid or elsewhere):
            yield "No transaction has held a table for over a second, and every index is valid."

    def _locks(self, among: set[str] | None) -> Verdict:
        blockers = _by_transaction([each for each in self.blockers() if among is None or each["id"] in among])
        if not blockers:
            return self._nothing_found("locks")
        pid = blockers[0]["pid"]
        end = f"`SELECT pg_terminate_backend({pid})`" if pid else "`ROLLBACK PREPARED`"
        cause = "a long transaction holds a table that the migrations will lock"
        return verdicts.failed(
            "locks", cause, "\n".join(map(_blocking, blockers)), f"Let it end, or end it with {end}."
        )

    def _indexes(self) -> Verdict:
        if not (invalid := self._invalid()):
            return self._nothing_found("indexes")
        index = invalid[0]["index"]
        advice = f"Run `DROP INDEX CONCURRENTLY {index}`, or `REINDEX INDEX CONCURRENTLY {index}` if it is to stay."
        cause = "a table that the migrations will lock has an invalid index"
        return verdicts.failed("indexes", cause, "\n".join(map(_left_invalid, invalid)), advice)

    def _invalid(self) -> list[Row]:
        return [
            index
            for report in self.reports
            for index, _ in self._on_locked_tables(report, "invalid")
            if not any(table_locks.mends(each["sql"], index["index"], index["name"]) for each in report["pending"])
        ]

    def _on_locked_tables(self, report: Row, rows: str) -> Iterator[tuple[Row, int]]:
        pending = report.get("pending", ())
        locked = table_locks.locked_by(";".join(each["sql"] for each in pending))
        for migration in (each for each in pending if each["gap"]):
            tables = (each.table for each in self.effects.get(migration["name"], ()) if each.table and not each.creates)
            locked = dict.fromkeys(map(table_locks.plain, tables), table_locks.READERS) | locked
        for row in report.get(rows, ()):
            if found := [
                locked[name] for name in map(table_locks.plain, (row["name"], row["full_name"])) if name in locked
            ]:
                yield row, min(found)

    def _nothing_found(self, name: str) -> Verdict:
        if not self.effects:
            return verdicts.passed(name)
        if problem := self._problem():
            return verdicts.unknown(name, problem)
        if gaps := [each["name"] for each in self.sql or () if each["gap"]]:
            return verdicts.unknown(name, f"the tables that {', '.join(gaps[:_SHOWN])} will lock are not all known")
        return verdicts.passed(name)

    def _problem(self) -> str:
        if not self.reports:
            return "twiceshy could not look inside the tool"
        if others := [each["dialect"] for each in self.reports if "pending" not in each]:
            return f"only PostgreSQL can be asked, and this is {others[0]}"
        return next((f"the look ended in {each['problem']}" for each in self.reports if "problem" in each), "")


def cause_of(failure: Failed, call: Call) -> list[Verdict]:
    """What the prechecks make of a tool that could not list the migrations. A database that is down is neither's."""
    said = str(failure)
    if isinstance(failure, NoSuchRevision):
        return [verdicts.failed("revision", "the revision was not found", said, failure.advice)]
    if isinstance(failure, BadMigrations):
        advice = "Mend the revision's migrations, and deploy it again."
        return [verdicts.passed("revision"), verdicts.failed("migrations", "the migrations do not load", said, advice)]
    if _FROM_THE_DATABASE.search(said):
        return []
    if _FROM_THE_FILES.search(said):
        command = shlex.join([*call.tool, "heads" if call.program == "alembic" else "showmigrations"])
        advice = f"Run `{command}` among the revision's files, and mend what it reports."
        return [verdicts.passed("revision"), verdicts.failed("migrations", "the migrations do not load", said, advice)]
    if call.all("via") and _FROM_A_REGISTRY.search(said):
        advice = f"Build and push the image, until `{shlex.join(call.all('via'))}` starts it."
        return [verdicts.failed("revision", "the revision's image was not found", said, advice)]
    return []


def _by_transaction(holders: Sequence[Row]) -> list[Row]:
    """The oldest few, each with its tables."""
    grouped: dict[str, list[Row]] = {}
    for each in sorted(holders, key=lambda each: -(each["seconds"] or 0)):
        grouped.setdefault(each["id"], []).append(each)
    return [
        rows[0] | {"tables": ", ".join(sorted({each["name"] for each in rows})[:_SHOWN])}
        for rows in list(grouped.values())[:_SHOWN]
    ]


def _session(holder: Row) -> str:
    if not holder["pid"]:
        return "a prepared transaction"
    who = " of ".join(filter(None, (holder["application_name"], holder["usename"])))
    age = "" if holder["seconds"] is None else f", open for {holder['seconds']}s"
    return f"session {holder['pid']} ({who or 'autovacuum'}{age})"


def _blocking(holder: Row) -> str:
    return f"A long-running transaction holds a lock on {holder['tables']}: {_session(holder)}."


def _query(holder: Row) -> str:
    """Without its literals, which may be people's data."""
    return f" Last query: {' '.join(_LITERAL.sub('?', holder['query']).split())}" if holder["state"] else ""


def _left_invalid(index: Row) -> str:
    return f"The index {index['index']} of the table {index['name']} is invalid."
