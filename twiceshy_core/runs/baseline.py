"""What shows, before the first change, that an undo or the smoke test could not work."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.model import Model
from twiceshy_core.runs import revisions
from twiceshy_core.runs.probes import Match, Part, Probe, ProbeReply
from twiceshy_core.runs.target import Target

_SEEN = " What was seen: "
_REMARK = re.compile(r"(?i)warn|deprecat|\b(?:notice|note|info|debug|hint|error)\b|\.\.\.$")
_ABSENT = re.compile(r"(?i)^\W*(?:|null|nil|n/a|unknown|0)\W*$|\b(?:no|none|not|nothing|never|missing|empty|absent)\b")
_UNWELL = re.compile(r"(?i)maintenance|starting|unavailable|unhealthy|degraded|not ready|\b(?:down|failed|failing)\b")
_REDIRECT = "Give it the address that this leads to, since no redirect is followed"
_REFUSALS = {
    301: _REDIRECT,
    308: _REDIRECT,
    401: "Give it an `auth` that the service accepts",
    403: "Give it an `auth` that the service accepts",
    405: "Use the method that the service takes there",
}

Answers = Sequence[tuple[Probe, ProbeReply | None]]
"""One round of checks. None stands for no answer."""


class _Doubt(NamedTuple):
    cause: str
    """With its fix, in words that stay the same from one look to the next."""
    seen: str


class CurrentOutput(Model):
    """What one of the team's own `current` commands printed."""

    step: str
    value: str
    stderr: str = ""
    is_passed_on: bool = False
    """A command takes it as {previous}."""


class Baseline(Model):
    """How things stand before the first change."""

    revision: str
    """The ticket's."""
    live: str | None = None
    readings: tuple[CurrentOutput, ...] = ()
    revision_checks: tuple[str, ...] = ()
    """The labels of the checks that expect a revision."""

    @classmethod
    def of(cls, target: Target, current: Mapping[str, str], stderr: Mapping[str, str]) -> "Baseline":
        readings = tuple(
            CurrentOutput(
                step=name,
                value=current[name],
                stderr=stderr.get(name, ""),
                is_passed_on="previous" in names_in(*step.run or (), *step.undo or ()),
            )
            for name, step in target.playbook.commands.items()
            if name in current and step.current and not Call.of(step.current)
        )
        revision = target.ticket.revision
        labels = tuple(probe.label for probe in target.probes(revision) if probe.expects_revision)
        return cls(revision=revision, live=current.get(DEPLOY), readings=readings, revision_checks=labels)

    @property
    def is_first(self) -> bool:
        """`current` says that no revision is live."""
        return self.live is not None and bool(_ABSENT.search(self.live))

    def doubt(self, answers: Answers, redact: Callable[[str], str]) -> str | None:
        is_serving = self._is_serving(answers)
        doubts = [doubt for reading in self.readings if (doubt := _about_current(reading, is_serving))]
        if not doubts and _is_up(answers) and not _ABSENT.search(self.live or "") and not self.served(answers):
            doubts = [doubt for probe, reply in answers if reply for doubt in self._about_check(probe, reply)]
        if not doubts:
            return None
        causes = redact(" ".join(dict.fromkeys(doubt.cause for doubt in doubts)))
        seen = "; ".join(dict.fromkeys(repr(redact(doubt.seen)[:200]) for doubt in doubts if doubt.seen))
        return f"{causes} Then resume, or resume now to go on as it is." + (_SEEN + seen) * bool(seen)

    def served(self, answers: Answers) -> str | None:
        """The revision that answers, where `current` prints something else, such as an image or a release's number."""
        unmet = [
            (match, text or "")
            for probe, reply in answers
            if reply and probe.has_status(reply)
            for match, text in probe.unmet(reply)
            if match.around
        ]
        if not unmet:
            return None
        live = self.live or ""
        text = unmet[0][1].strip()
        in_live = [*revisions.alike(self.revision, live), *re.findall(r"[:/=]([^\s:/=]+)$", live)]
        # Any other number could be a count or a time.
        shown = revisions.alike(self.revision, text) if text.isdecimal() or not self.revision.isdecimal() else []
        if _is_near(live, text):  # then `current` prints the revision, and the check is at fault
            shown = []
        return next(
            (
                candidate
                for candidate in (*in_live, *shown * (len(shown) == 1), *[self.revision] * (text == self.revision))
                if all(re.search(revisions.pattern(candidate, match.around), text) for match, text in unmet)
            ),
            None,
        )

    def after_undo(self, served: str | None) -> str | None:
        """The revision that an undo brings back. That is unknown if `current` prints one and another is served."""
        live = self.live or ""
        return (
            None if revisions.is_alike(self.revision, live) and not revisions.is_named(served or "", live) else served
        )

    def _is_serving(self, answers: Answers) -> bool:
        """Before a first deployment a gateway may answer, but it shows no revision."""
        passed = [(probe, reply) for probe, reply in answers if reply and probe.has_status(reply)]
        if len(passed) < len(answers) or not _is_up(answers):
            return False
        shown = [
            " ".join([reply.body, *_own_headers(reply)])
            for probe, reply in passed
            if probe.label in self.revision_checks
        ]
        if shown and not any(probe.expects_revision for probe, _ in passed):
            return any(revisions.alike(self.revision, text) for text in shown)
        return any(probe.url or not _ABSENT.search(reply.body) for probe, reply in passed)

    def _about_check(self, probe: Probe, reply: ProbeReply) -> Iterator[_Doubt]:
        said = reply.output or reply.body
        lead = f"The smoke check {probe.label} cannot pass"
        if probe.has_status(reply):
            for match, text in probe.unmet(reply):
                if why := self._why_unmet(match, text, "\n".join([said, *_own_headers(reply)])):
                    yield _Doubt(f"{lead}: {why}.", text or said)
        elif probe.argv:
            if reply.code in (126, 127) and not revisions.is_named(self.live or "", probe.label):
                yield _Doubt(f"{lead}: its program cannot be run. Install it for the worker, or mend its path.", said)
        elif reply.code in _REFUSALS or max(reply.code, probe.status) < 300:
            fix = _REFUSALS.get(reply.code, f"Write `status: {reply.code}`")
            seen = reply.headers.get("location", said)
            yield _Doubt(f"{lead}: the live revision answers {reply.code}, not {probe.status}. {fix}.", seen)

    def _why_unmet(self, match: Match, text: str | None, answer: str) -> str | None:
        place = f"the {match.kind} {match.name}" if isinstance(match, Part) else "its answer"
        if not match.around:  # a new revision may well add a text, but hardly respell one
            loosely = r"(?i)(?<!\w)" + r"\s*".join(map(re.escape, re.findall(r"\w+|\S", match.expects))) + r"(?!\w)"
            is_respelt = (re.fullmatch if isinstance(match, Part) else re.search)(loosely, text or "")
            fix = "Write it as the service does"
            return f"{place} spells {match.expects!r} in another way. {fix}" if is_respelt else None
        live = self.live or ""
        if _is_near(live, text if text and live.isdecimal() else answer):
            return (
                f"the service shows the live revision, but not as {'{revision}'.join(match.around)!r} in {place}. "
                "Write the check as the service answers"
            )
        could_be_one = revisions.alike(self.revision, text or "") or (
            not revisions.is_alike(self.revision, live) and re.search(r"\d", text or "")
        )
        is_placeholder = re.search(r"\d", self.revision) and not re.search(r"\d", live)  # such as "bootstrap"
        if could_be_one or is_placeholder:
            return None
        return (
            f"no revision stands in {place}. Point it at something that shows the revision, or leave out {{revision}}"
        )


def values_in(printed: str) -> set[str]:
    """The lines of what a `current` printed, without its warnings."""
    lines = _lines(printed)
    return {line for line in lines if not _REMARK.search(line)} or set(lines)


def was_raised(doubt: str, earlier: str) -> bool:
    """What was seen may hold a time, so only the causes are compared."""
    return doubt.partition(_SEEN)[0] in earlier


def _about_current(reading: CurrentOutput, is_serving: bool) -> _Doubt | None:
    lead = f"The `current` of {reading.step}"
    is_deploy = reading.step == DEPLOY
    lines = _lines(reading.value)
    remarks = [line for line in lines if _REMARK.search(line) or len(line.split()) > 3]
    if reading.is_passed_on and len(lines) > 1 and (is_deploy or 0 < len(remarks) < len(lines)):
        fix = "Make it print the value alone, as with `| tail -n 1`."
        return _Doubt(f"{lead} prints more than its value, and an undo would aim at all of it. {fix}", reading.value)
    if lines:
        return None
    said = [line for line in _lines(reading.stderr) if not (_REMARK.search(line) or _ABSENT.search(line))]
    if said and (is_serving or len(said[-1].split()) == 1):
        fix = "Make it print the value on stdout, as with `2>&1`."
        return _Doubt(f"{lead} answers only on stderr, so an undo could be neither aimed nor checked. {fix}", said[-1])
    if is_deploy and is_serving:
        fix = "Make it print the live revision on stdout."
        why = "prints nothing although the service answers, so an undo could be neither aimed nor checked"
        return _Doubt(f"{lead} {why}. {fix}", reading.stderr)
    return None


def _is_up(answers: Answers) -> bool:
    """A service that is down or unwell may be mended by the very revision that waits."""
    return not any(not reply or _is_unwell(probe, reply) for probe, reply in answers)


def _is_unwell(probe: Probe, reply: ProbeReply) -> bool:
    if not probe.has_status(reply):
        return reply.code not in (126, 127) if probe.argv else reply.code >= 500
    return bool(probe.unmet(reply) and _UNWELL.search(reply.output or reply.body))


def _own_headers(reply: ProbeReply) -> list[str]:
    return [value for name, value in reply.headers.items() if re.search("version|revision|commit|release|build", name)]


def _is_near(revision: str, text: str) -> bool:
    """Whether the revision stands there in any spelling: with a prefix or a suffix, without its `v`, or cut short."""
    core = revision[:6] if revisions.is_sha(revision) else re.sub(r"^v(?=\d+\.)", "", revision)
    start = r"(?<![^\W_])(?<!\d\.)v?" if core.isdecimal() and core == revision else r"(?<!\d)(?<!\d\.)"
    end = "" if revisions.is_sha(revision) else r"(?![^\W_]|\.\d)"
    return bool(core and re.search(start + re.escape(core) + end, text, re.IGNORECASE))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
