"""What went wrong in a trial, and when two failures are the same one."""

import re
from hashlib import sha256
from typing import Literal

from twiceshy_core.model import Model

_ALARM = re.compile(
    r"error|exception|fatal|panic|fail|refus|denied|cannot|can't|could not|unable|timed? ?out|exceeded|invalid"
    r"|missing|not found|no such|does(?: not|n't) exist|killed|unavailable|unhealthy",
    re.IGNORECASE,
)
_FRAME = re.compile(r'\s*(?:at \S|File "|from \S+:\d|raise |Traceback |#\d+ /|\.\.\. \d+ more|[\^~]+$)')
# Lines that mention an error only to say where to read about it.
_POINTER = re.compile(r"(?i)\W*(?:background on this|for (?:more|further) (?:info|detail)|see \S+ for (?:more|detail))")
_VARIES = re.compile(r"/tmp/\S+|(?<![\w.:-])(?=[\w.:-]*\d)[\w.:-]+")


class Failure(Model):
    step: str
    """A step's name, or "smoke"."""
    headline: str
    """In twiceshy's words: "exited with code 1", "GET /healthz answered 503"."""
    output: str = ""
    """In the tool's words: what the command printed, or the start of the body."""
    logs: str = ""
    code: int | None = None
    """The exit code or HTTP status."""
    kind: Literal["error", "timeout", "old_revision", "flapping", "outage", "unknown", "half_applied"] = "error"
    """`outage`: something that twiceshy itself depends on was down. `unknown`: nobody knows how the command ended.
    `half_applied`: it printed one of its step's `stop_on`."""

    @property
    def error(self) -> str:
        return f"{self.headline}\n{self.output}".strip()

    @property
    def gist(self) -> str:
        """The one line that tells a person most."""
        lines = telling_lines(self.output)
        alarms = [line for line in lines if _ALARM.search(line)]
        return max(alarms[-3:], key=len) if alarms else lines[-1] if lines else self.headline

    @property
    def logged(self) -> str:
        """The last alarm in the logs. Earlier ones may be from before this trial."""
        return next((line for line in reversed(telling_lines(self.logs)) if _ALARM.search(line)), "")

    @property
    def brief(self) -> str:
        return f"{self.headline}: {self.gist[:300]}" if self.output else self.headline

    @property
    def signature(self) -> str:
        """Equal for failures that differ only in times, ids, ports, pids, stack frames and progress lines."""
        lines = {" ".join(_VARIES.sub("#", line).split()) for line in (*telling_lines(self.output), self.logged)}
        return sha256(repr((self.step, self.kind, self.code, sorted(lines))).encode()).hexdigest()[:16]


def telling_lines(text: str) -> list[str]:
    """The lines that report trouble or, if none does, all of them. Stack frames and pointers are left out."""
    lines = [
        line.strip() for line in text.splitlines() if line.strip() and not (_FRAME.match(line) or _POINTER.match(line))
    ]
    return [line for line in lines if _ALARM.search(line)] or lines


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
