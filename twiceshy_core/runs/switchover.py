"""Tells the new revision's error from the old one's, in logs that both write to while one replaces the other."""

import re
from dataclasses import dataclass

from twiceshy_core.runs import remarks, revisions
from twiceshy_core.runs.failures import Failure, alarm_in
from twiceshy_core.runs.signatures import steady

_LONGEST = 2000  # characters of a line
_TOLD_TO_STOP = re.compile(r"(?i)\bsig(?:term|quit)\b|\bsignal\W{1,3}(?:15|term(?:inated)?|quit)\b")
_STOPS = re.compile(r"(?i)shut(?:s|ting)?[ -]?down|\b(?:stopping|draining|terminating|graceful\w*)\b")
_STARTS = re.compile(r"(?i)\b(?:starting|booting|listening|serving on|started (?:server|process))\b")
_LABEL = re.compile(r"(?i)\b(?:rev(?:ision)?|version|release|build|commit|tag)\"?[:=] ?\"?([^\s\",}]+)")
_PROCESS = re.compile(r"\[(\d{2,7})\]|\bpid\W{1,3}(\d{2,7})|\b([a-z][a-z\d-]{0,60}-[b-df-hj-np-tv-xz2-9]{5})\b")
_EXCEPTION = re.compile(r"\w(?:Error|Exception)\b ?[:(]|\bpanic: ")


@dataclass(frozen=True)
class Switchover:
    old: str | None
    new: str
    before: frozenset[str]
    """The lines that the logs held when `deploy` began."""
    of_old: frozenset[str]
    """Made steady: those that the run's earlier steps brought about, when only the old revision ran."""

    def error_in(self, failure: Failure) -> str:
        """Empty if every alarm is the old revision's. Where nothing tells them apart, the last counts."""
        kept = [line for line in failure.logs.splitlines() if line in self.before]
        old_processes = {process for line in kept for process in _PROCESS.findall(line[:_LONGEST])}
        unprecedented = set(failure.unprecedented_logs.splitlines())
        code = remarks.quoted_code(failure.logs)
        ranked = []
        is_new = False  # whether the last line that gave any sign was the new revision's
        signed: str | None = None
        is_in_trace = False
        for number, whole in enumerate(failure.new_logs.splitlines()):
            line = whole[:_LONGEST]
            goes_on = line[:1].isspace() or line.startswith("Traceback")
            signed = self._signer(line) or (signed if goes_on or is_in_trace else None)
            is_in_trace = goes_on
            is_stopping = bool(_STOPS.search(line) or _TOLD_TO_STOP.search(line))
            if signed or is_stopping or _STARTS.search(line):
                is_new = signed == self.new if signed else not is_stopping
            if alarm_in(line) is None or whole.strip() in code:
                signed = signed if goes_on else None  # only an error's own line speaks for the trace under it
                continue
            if signed == self.new or not (signed or _TOLD_TO_STOP.search(line) or steady(line) in self.of_old):
                signs = (
                    signed == self.new,
                    old_processes.isdisjoint(_PROCESS.findall(line)),
                    whole in unprecedented,
                    is_new,
                    not is_stopping,
                    bool(_EXCEPTION.search(line)),
                )
                ranked.append((signs, number, line.strip()))
        return max(ranked)[-1] if ranked else ""

    def _signer(self, line: str) -> str | None:
        """The revision that the line names as its source. One that its error only speaks of is not that."""
        labels = " ".join(_LABEL.findall(line))
        start = re.sub(r"HTTP/[\d.]+", "", line[: alarm_in(line)])
        for revision in filter(None, (self.new, self.old)):
            is_distinct = not re.fullmatch(r"\d{1,3}", revision)  # such a number could be anything
            if revisions.is_named(revision, f"{labels} {start}" if is_distinct else labels):
                return revision
        return None
