"""What went wrong in a trial, and when two failures are the same one."""

import re
from collections.abc import Container
from hashlib import sha256
from typing import Literal

from twiceshy_core.config.presets.calls import NEXT_IN_LINE
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.model import Model
from twiceshy_core.runs import remarks
from twiceshy_core.runs.migrations import Migration
from twiceshy_core.runs.probe_results import ProbeResult
from twiceshy_core.runs.readings import listed
from twiceshy_core.runs.signatures import steady, subjects

_ALARM = re.compile(
    r"error|exception|fatal|panic|fail|refus|denied|cannot|can't|could not|unable|timed? ?out|exceeded|invalid"
    r"|missing|not found|no such|does(?: not|n't) exist|killed|unavailable|unhealthy",
    re.IGNORECASE,
)
_FRAME = re.compile(r'\s*(?:at \S|File "|from \S+:\d|raise |Traceback |#\d+ /|\.\.\. \d+ more|[\^~]+$)')
# Lines that mention an error only to say where to read about it.
_POINTER = re.compile(r"(?i)\W*(?:background on this|for (?:more|further) (?:info|detail)|see \S+ for (?:more|detail))")
_PATH = re.compile(r"(?<=\w)/[^\s:]*|(?<= )/\S*")  # a check's own path counts whole, with any ids in it
OWN_LOG_LINE = "Migrations not applied:"
"""How the migration presets' `logs` began up to 0.3.0."""
_VARIED_BEFORE = re.compile(r"/tmp/\S+|(?<![\w.:-])(?=[\w.:-]*\d)[\w.:-]+")
_Kind = Literal["error", "timeout", "old_revision", "flapping", "outage", "unknown", "half_applied", "metric"]


class Failure(Model):
    step: str
    """A step's name, or "smoke" or "watch"."""
    headline: str
    """In twiceshy's words: "exited with code 1", "GET /healthz answered 503"."""
    output: str = ""
    """In the tool's words: what the command printed, or the start of the body."""
    logs: str = ""
    old_lines: tuple[int, ...] = ()
    """The lines of `logs`, counted from 0, that were there before the trial's first change or are twiceshy's own."""
    recurring_lines: tuple[int, ...] = ()
    """Those whose like was there before the run's first change."""
    new_revision_logged: str | None = None
    """The line of `logs` that best shows the new revision's error, or "" if none does. None unless `deploy` ran."""
    probes: tuple[ProbeResult, ...] = ()
    """They ran before the undo. What they print varies, so it is no part of the signature."""
    code: int | None = None
    """The exit code or HTTP status."""
    kind: _Kind = "error"
    """`outage`: something that twiceshy itself depends on was down. `unknown`: nobody knows how the command ended.
    `half_applied`: it printed one of its step's `stop_on`. `metric`: a watched query left its limits."""
    watched: bool = False
    """The watch found it. Where a playbook has none, a team's own step may have that name."""
    precheck: str | None = None
    """The precheck that foresaw it. `step` is then the step that needed the check and did not run, or "precheck"."""
    checked_ahead_of: str | None = None
    """The first step that did not run, if that precheck had to wait for earlier steps. Otherwise none ran."""
    targets: tuple[str, ...] = ()
    """Those of its wave on which the trial failed. The rest of the record is the first one's."""
    advice: str = ""
    """The next command, in a sentence, where twiceshy knows it."""

    @property
    def subject(self) -> str:
        """What failed, for a person to read."""
        where = f" on {listed(self.targets)}" if self.targets else ""
        return ("a precheck" if self.precheck else self.step) + where

    @property
    def stage(self) -> str:
        """Its place in a plan. What helps a smoke test comes ahead of the watch too."""
        return SMOKE if self.watched else self.step

    @property
    def is_before_any_step(self) -> bool:
        return bool(self.precheck) and not self.checked_ahead_of

    @property
    def error(self) -> str:
        return f"{self.headline}\n{self.output}".strip()

    @property
    def gist(self) -> str:
        """The one line that tells a person most."""
        return line_that_matters(self.output) or self.headline

    @property
    def logged(self) -> str:
        """The new revision's error or, if `deploy` never ran, the last alarm that the trial brought about."""
        if self.new_revision_logged is not None:
            return self.new_revision_logged
        code = remarks.quoted_code(self.logs)
        return _last_alarm(self.unprecedented_logs, code) or _last_alarm(self.new_logs, code)

    @property
    def new_logs(self) -> str:
        """What the service logged after the trial's first change. The rest is no evidence."""
        return self._logs_without(self.old_lines)

    @property
    def unprecedented_logs(self) -> str:
        return self._logs_without((*self.old_lines, *self.recurring_lines))

    @property
    def brief(self) -> str:
        return f"{self.headline}: {self.gist[:300]}" if self.output else self.headline

    @property
    def signature(self) -> str:
        """Equal for failures of the same step, check and cause."""
        logged = self.logged if self.logged in self.unprecedented_logs else ""
        lines = {steady(line) for line in (*telling_lines(self.output), logged)}
        check = _PATH.findall(self.headline), steady(self.headline)
        return _digest(self.step, self.kind, self.code, check, subjects(self.output), sorted(lines))

    @property
    def former_signature(self) -> str:
        """As 0.3.0 worked it out. Its lessons cite it, and its stop rules are replayed by it."""
        said = (*telling_lines(self.output), _last_alarm(self.logs))
        lines = {" ".join(_VARIED_BEFORE.sub("#", line).split()) for line in said}
        return _digest(self.step, self.kind, self.code, sorted(lines))

    def has_signature(self, stored: str | None) -> bool:
        return stored in (self.signature, self.but(new_revision_logged=None).signature, self.former_signature)

    def _logs_without(self, numbers: tuple[int, ...]) -> str:
        left_out = set(numbers)
        lines = (line for number, line in enumerate(self.logs.splitlines()) if number not in left_out)
        return "\n".join(line for line in lines if not line.startswith((OWN_LOG_LINE, NEXT_IN_LINE)))


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _last_alarm(text: str, code: Container[str] = ()) -> str:
    return next((line for line in reversed(telling_lines(text)) if _ALARM.search(line) and line not in code), "")


def alarm_in(line: str) -> int | None:
    """Where the line first reports trouble."""
    found = None if _FRAME.match(line) or _POINTER.match(line) else _ALARM.search(line)
    return found.start() if found else None


def telling_lines(text: str) -> list[str]:
    """The lines that report trouble or, if none does, all of them. Stack frames and pointers are left out."""
    lines = _statements(text)
    return [line for line in lines if _ALARM.search(line)] or lines


def line_that_matters(text: str) -> str:
    """A closing demand, or else an error, or else the last line. A warning counts only if there is nothing else."""
    lines = _statements(remarks.without_asides(text)) or _statements(text)
    code = remarks.quoted_code(text)
    major = [line for line in lines if not (remarks.is_minor(line) or line in code)]
    errors = [line for line in major if _ALARM.search(line)]
    demands = [line for line in major[-3:] if remarks.demands(line)]
    if errors and (not demands or errors[-1] in major[-3:]):
        return max(errors[-3:], key=len)
    warnings = [line for line in lines[-1:] if _ALARM.search(line)]
    return next(iter([*demands, *warnings, *major[-1:], *lines[-1:]]), "")


def _statements(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if not (_FRAME.match(line) or _POINTER.match(line)))
    return [line.strip() for line in lines if line.strip()]


class Outcome(Model):
    """How a step or a test ended. An expected failure is data, not an exception."""

    failure: Failure | None = None
    output: str = ""
    tolerated: tuple[str, ...] = ()
    """The failed rounds that a smoke test passed in spite of."""
    doubt: str | None = None
    """Found before the first change: why the smoke test or an undo could not be trusted."""
    unseen: bool = False
    """The outcome is unknown because the command was started on another machine."""
    measured: tuple[Migration, ...] = ()
    """Of a rehearsed `migrate`: each finished migration's name and measurements."""
