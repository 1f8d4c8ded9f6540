"""Turns a playbook's templates into the exact commands and probes of one trial."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from twiceshy_core.config.environments import Environment
from twiceshy_core.config.fields import Command
from twiceshy_core.config.placeholders import fill, names_in
from twiceshy_core.config.playbook import Playbook, Value
from twiceshy_core.config.smoke import Check
from twiceshy_core.runs import revisions
from twiceshy_core.runs.probes import Part, Probe
from twiceshy_core.runs.ticket import Ticket

# Where text without {revision} must stand: anywhere in a body, as an item of a header, as the whole of a field.
_BOUNDS = {"body": ("", ""), "header": (r"(?:\A|[,;]\s*)", r"(?:\s*[,;]|\Z)"), "field": (r"\A", r"\Z")}


@dataclass(frozen=True)
class Target:
    ticket: Ticket
    playbook: Playbook
    params: dict[str, Value] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()
    """Targets that are down."""

    @property
    def environment(self) -> Environment:
        return self.playbook.environments[self.ticket.environment]

    def on(self, name: str) -> "Target":
        """One of the environment's targets, as if it were the whole of it."""
        playbook = self.playbook.but(environments={self.ticket.environment: self.environment.of_target(name)})
        return Target(self.ticket, playbook, self.params)

    @property
    def has_own_checks(self) -> bool:
        """False where the smoke test makes sense only on a target, as when the environment has no `url`."""
        used = names_in(
            *(word for check in self.playbook.smoke.checks for _, words in check.templates() for word in words)
        )
        return not used & self.names_of_targets

    @property
    def names_of_targets(self) -> set[str]:
        """The placeholders that only the targets have."""
        environment = self.environment
        own = {*environment.vars, *["url"] * bool(environment.url)}
        theirs = {name for each in list(environment.targets)[:1] for name in ("url", *environment.of_target(each).vars)}
        return theirs - own

    def argv(self, command: Command, previous: str | None = None, **more: str) -> Command:
        values = self._values() | {"previous": previous or ""} | more
        return tuple(fill(word, values) for word in command)

    def text(self, template: str) -> str:
        return fill(template, self._values())

    def url(self, template: str, revision: str | None = None) -> str:
        values = self._values(revision)
        return fill(template, values | {name: quote(values[name], safe="") for name in ("revision", "ticket")})

    def probes(self, revision: str | None, old: str | None = None) -> tuple[Probe, ...]:
        """The smoke checks for `revision`. Where that is unknown, whatever depends on it is left out."""
        checks = list(self.playbook.smoke.checks) if self.has_own_checks else []
        if not revision:
            checks = [_for_any_revision(check) for check in checks if not _names_revision(*check.request)]
        if revision and old and revisions.are_same(revision, old):
            old = None
        return tuple(self._probe(check, revision, old) for check in checks)

    def _probe(self, check: Check, revision: str | None, old: str | None) -> Probe:
        values = self._values(revision)
        parts = [
            Part(kind=kind, name=name, **_match(kind, wanted, values, old))
            for kind, asked in (("header", check.has_headers), ("field", check.has_json))
            for name, wanted in asked.items()
        ]
        probe = Probe(label="", parts=tuple(parts), **_match("body", check.contains or "", values, old))
        if check.run:
            argv = tuple(fill(word, values) for word in check.run)
            return probe.but(label=" ".join(argv), argv=argv)
        method = "GET" if check.get else "POST"
        headers = {"content-type": "application/json" if check.send_json else "text/plain"} if check.body else {}
        headers |= {name.lower(): fill(text, values) for name, text in check.send_headers.items()}
        media = "json" if check.send_json else headers.get("content-type", "").lower()
        return probe.but(
            label=f"{method} {self.url(check.get or check.post or '', revision)}",
            method=method,
            url=self.url(check.address, revision),
            headers=headers,
            body=fill(check.body, {name: _as_data(value, media) for name, value in values.items()}),
            auth=check.auth,
            status=check.status,
        )

    def _values(self, revision: str | None = None) -> dict[str, str]:
        ticket = self.ticket
        environment = self.environment
        # What is read once, such as a fact, is read on the first target if it names one.
        if first := next((name for name in environment.targets if name not in self.skipped), None):
            its = environment.of_target(first)
            environment = its.but(url=environment.url or its.url, vars=its.vars | environment.vars)
        params = {name: str(self.params.get(name, param.usual)) for name, param in self.playbook.params.items()}
        known = {"revision": revision or ticket.revision, "environment": ticket.environment, "ticket": ticket.id}
        return params | environment.vars | known | {"url": (environment.url or "").rstrip("/")}


def _names_revision(*templates: str) -> bool:
    return "revision" in names_in(*templates)


def _for_any_revision(check: Check) -> Check:
    return check.but(
        contains=None if _names_revision(check.contains or "") else check.contains,
        has_headers={name: text for name, text in check.has_headers.items() if not _names_revision(text)},
        has_json={name: text for name, text in check.has_json.items() if not _names_revision(text)},
    )


def _match(kind: str, wanted: str, values: dict[str, str], old: str | None) -> dict[str, Any]:
    expects = fill(wanted, values)
    if not _names_revision(wanted):
        start, end = _BOUNDS[kind]
        return {"expects": expects, "pattern": start + re.escape(expects) + end}
    around = tuple(fill(wanted, values | {"revision": "\0"}).split("\0"))
    return {
        "expects": expects,
        "pattern": revisions.pattern(values["revision"], around, old),
        "old_pattern": f"{revisions.pattern(old, around)}|{revisions.pattern(old)}" if old else None,
        "around": around,
    }


def _as_data(value: str, media: str) -> str:
    """Escaped for a body of this type. In valid JSON, a placeholder can only stand inside a string."""
    if "json" in media:
        return json.dumps(value)[1:-1]
    return quote(value, safe="") if "urlencoded" in media else value
