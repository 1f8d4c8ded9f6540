"""Turns a playbook's templates into the exact commands and probes of one trial."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from twiceshy_core.fields import Command
from twiceshy_core.model import Model
from twiceshy_core.placeholders import fill, names_in
from twiceshy_core.playbook import Playbook, Value
from twiceshy_core.smoke import Check
from twiceshy_core.ticket import Ticket

# 1.1 is not in 1.10, 2.1.1, 1.1.2 or 1.1-rc1.
_TOKEN_START = r"(?<![^\W_])(?<!\d[.-])"
_TOKEN_END = r"(?![^\W_])(?![.+~_-][^\W_])"


class Probe(Model):
    """One smoke check, ready to run."""

    label: str
    url: str | None = None
    argv: Command | None = None
    expects: str = ""
    pattern: str = ""
    old_pattern: str | None = None
    """Matches an answer from the revision that was live before."""


@dataclass(frozen=True)
class Target:
    ticket: Ticket
    playbook: Playbook
    params: dict[str, Value] = field(default_factory=dict)

    def argv(self, command: Command, previous: str | None = None) -> Command:
        values = self._values() | {"previous": previous or ""}
        return tuple(fill(word, values) for word in command)

    def url(self, template: str, revision: str | None = None) -> str:
        values = self._values(revision)
        return fill(template, values | {name: quote(values[name], safe="") for name in ("revision", "ticket")})

    @property
    def flags_url(self) -> str:
        return self.url(self.playbook.flags.url) if self.playbook.flags else ""

    def probes(self, revision: str | None, old: str | None = None) -> tuple[Probe, ...]:
        """The smoke checks for `revision`. Where that is unknown, whatever depends on it is left out."""
        checks = list(self.playbook.smoke.checks)
        if not revision:
            checks = [check for check in checks if "revision" not in names_in(check.address, *(check.run or ()))]
            checks = [c.but(contains=None) if "revision" in names_in(c.contains or "") else c for c in checks]
        return tuple(self._probe(check, revision, old if old != revision else None) for check in checks)

    def _probe(self, check: Check, revision: str | None, old: str | None) -> Probe:
        values, wanted = self._values(revision), check.contains or ""
        expects = fill(wanted, values)
        start = _TOKEN_START if wanted.startswith("{revision}") else ""
        end = _TOKEN_END if wanted.endswith("{revision}") else ""
        argv = tuple(fill(word, values) for word in check.run) if check.run else None
        return Probe(
            label=" ".join(argv) if argv else f"GET {self.url(check.get or '', revision)}",
            url=None if argv else self.url(check.address, revision),
            argv=argv,
            expects=expects,
            pattern=start + re.escape(expects) + end,
            old_pattern=_TOKEN_START + re.escape(old) + _TOKEN_END if old and "revision" in names_in(wanted) else None,
        )

    def _values(self, revision: str | None = None) -> dict[str, str]:
        ticket, environment = self.ticket, self.playbook.environments[self.ticket.environment]
        params = {name: str(self.params.get(name, param.usual)) for name, param in self.playbook.params.items()}
        known = {"revision": revision or ticket.revision, "environment": ticket.environment, "ticket": ticket.id}
        return params | environment.vars | known | {"url": (environment.url or "").rstrip("/")}
