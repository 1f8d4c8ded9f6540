"""Runs as a review holds them: without their logs, and sharing all that repeats, so that 100,000 trials fit."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from hashlib import sha256

from twiceshy_core.model import Model
from twiceshy_core.review import conditions
from twiceshy_core.review.findings import Evidence
from twiceshy_core.runs.failures import Failure, telling_lines
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Run, Status, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.text.redaction import depersonalise

_VARIES = re.compile(r"/tmp/\S+|\"[^\"\n]*\"|`[^`\n]*`|(?<!\w)'[^'\n]*'|(?<![\w.:-])(?=[\w.:-]*\d)[\w.:-]+")
_LINE = 200
_TAIL = 3  # lines


class _Request(Model):
    id: str
    playbook: str
    flags: dict[str, bool]


class Outline(Model):
    """The part of a run that a review reads. Checking each stored ticket again would take a fifth of its time."""

    id: str
    ticket: _Request
    status: Status
    incident: str | None = None


def key_of(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:10]


def line_of(failure: Failure) -> str:
    """Searching the whole of every output would take most of a review's time, and tools end with their error."""
    lines = failure.output.rstrip().rsplit("\n", _TAIL)
    line = max(telling_lines("\n".join(lines[-_TAIL:])), key=len, default="")
    if not line:
        line = failure.logged or failure.headline
    elif not _last_alarm(line):
        line = _last_alarm(lines[0] if len(lines) > _TAIL else "") or lines[-1]
    return " ".join(line[:_LINE].split())


def _last_alarm(text: str) -> str:
    return Failure(step="", headline="", logs=text).logged


def error_key(ticket: Ticket | _Request, step: str, line: str) -> str:
    """Looser than a failure's signature: tickets meet the same error with other flags, tables and revisions."""
    for own in sorted(ticket.flags, key=len, reverse=True):
        line = re.sub(rf"\b{re.escape(own)}\b", "0", line) if own in line else line
    return _hashed(ticket.playbook, step, _VARIES.sub("#", line).casefold())


_hashed = lru_cache(maxsize=5000)(key_of)


@dataclass(frozen=True, slots=True)
class Error:
    key: str
    step: str
    line: str

    def __str__(self) -> str:
        return f"“{depersonalise(self.line)}”"


@dataclass(frozen=True, slots=True, eq=False)
class TrialOutline:
    number: int
    plan: Plan
    """Equal plans are one object. A `flags` step with no flag to set is left out."""
    passed: bool
    error: Error | None
    lessons: tuple[str, ...]
    digest: str
    at: datetime
    readings: dict[str, str]
    """From before its first change. Equal ones are one object."""
    rehearsed: bool = False


@dataclass(frozen=True, slots=True)
class Fetch:
    """A tool that Claude called to read something."""

    tool: str
    digest: str
    start: str
    """Of the answer."""


@dataclass(frozen=True, slots=True, eq=False)
class Episode:
    run_id: str
    ticket: str
    playbook: str
    identity: str
    """Of its ticket."""
    status: Status
    broken: bool
    """A person marked it as an incident."""
    has_flags: bool
    facts: dict[str, str]
    attempts: tuple[TrialOutline, ...]
    help: tuple[Decision, ...]
    """People's accepted takeovers, resumes and resolves."""
    fetches: tuple[Fetch, ...]
    is_promotion: bool = False
    """One that passed. Its plan was copied, so its pass is no new evidence and no rule would have altered it."""

    @property
    def at(self) -> datetime:
        return self.attempts[-1].at

    @property
    def success(self) -> TrialOutline | None:
        return self.attempts[-1] if self.attempts[-1].passed and not self.broken else None

    def ending(self, error: Error) -> tuple[TrialOutline, TrialOutline | None]:
        """The last attempt that met the error and, if the ticket went on to pass, the one that got past it."""
        index = max(i for i, each in enumerate(self.attempts) if each.error and each.error.key == error.key)
        later = (each for each in self.attempts[index + 1 :] if each.passed or each.error)
        return self.attempts[index], next(later, None) if self.success else None

    def was_helped(self, since: TrialOutline, until: TrialOutline) -> bool:
        return any(since.at <= each.at <= until.at for each in self.help)


@dataclass(frozen=True, slots=True)
class Hit:
    """A place where a pattern shows."""

    episode: Episode
    attempt: TrialOutline
    remark: str = ""

    def evidence(self) -> Evidence:
        attempt = self.attempt
        episode = self.episode
        outcome = f"{attempt.error.step} failed with {attempt.error}" if attempt.error else "it passed"
        says = f"{attempt.plan}: {outcome if attempt.error or attempt.passed else 'it was stopped'}"
        says += ", but was marked as an incident" * (attempt.passed and episode.broken)
        says += f"; {self.remark}" if self.remark else ""
        where = Evidence(run_id=episode.run_id, ticket=episode.ticket, at=attempt.at, says=says)
        return where.but(says=f"on a copy, {says}") if attempt.rehearsed else where.but(trial=attempt.number)


def tickets(hits: Iterable[Hit]) -> int:
    """A ticket that ran again, or in several environments, counts once."""
    return count(hit.episode for hit in hits)


def count(episodes: Iterable[Episode]) -> int:
    return len({each.identity for each in episodes})


def sample(hits: Iterable[Hit], limit: int) -> tuple[Evidence, ...]:
    """The newest, one for each ticket."""
    newest: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: hit.attempt.at, reverse=True):
        newest.setdefault(hit.episode.identity, hit)
        if len(newest) == limit:
            break
    return tuple(hit.evidence() for hit in newest.values())


class Condenser:
    def __init__(self) -> None:
        self._plans: dict[object, Plan] = {}
        self._readings: dict[object, dict[str, str]] = {}
        self._fetches: dict[Fetch, Fetch] = {}

    def episode(
        self,
        run: Run | Outline,
        trials: Sequence[Trial],
        decisions: Iterable[Decision],
        answers: Iterable[tuple[str, str]],
    ) -> Episode:
        """`answers` are those that Claude's tools gave, each with the tool's name."""
        helped = (each for each in decisions if not each.refusal and each.verb in ("takeover", "resume", "resolve"))
        fetches = (
            Fetch(tool, key_of(answer), answer[:400] if tool == "search_episodes" else answer[:30])
            for tool, answer in answers
        )
        return Episode(
            run_id=run.id,
            ticket=run.ticket.id,
            playbook=run.ticket.playbook,
            identity=f"{run.ticket.playbook}/{run.ticket.id.casefold()}",
            status=run.status,
            broken=run.incident is not None,
            has_flags=bool(run.ticket.flags),
            facts=trials[-1].facts,
            attempts=tuple(self._attempt(run.ticket, trial) for trial in trials),
            help=tuple(sorted(helped, key=lambda each: each.at)),
            fetches=tuple(self._fetches.setdefault(each, each) for each in fetches),
            is_promotion=trials[0].brain == "promoted" and trials[0].passed,
        )

    def _attempt(self, ticket: Ticket | _Request, trial: Trial) -> TrialOutline:
        error = None
        plan = trial.plan
        if (failure := trial.failure) and failure.kind != "outage":
            line = line_of(failure)
            error = Error(error_key(ticket, failure.step, line), failure.step, line)
        steps = plan.steps_to_run(sets_flags=bool(ticket.flags))
        if (key := (steps, *sorted(plan.params.items()), *plan.scripts)) not in self._plans:
            self._plans[key] = plan.but(steps=steps)
        read = {} if failure and failure.precheck else conditions.readings(trial.facts, trial.old_checks)
        read = self._readings.setdefault(tuple(read.items()), read)
        return TrialOutline(
            trial.number,
            self._plans[key],
            trial.passed,
            error,
            trial.lessons,
            trial.playbook_digest,
            trial.started_at,
            read,
            trial.rehearsed,
        )
