"""The paths that might have shown an incident, and what the bad revision and good ones answered there."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from urllib.parse import unquote

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.model import Model

OK = 200
_MOST_PATHS = 5
_PATH = r"/[\w.~%/-]{0,200}"
_QUERY = r"\?[\w.~%=&+-]{1,200}"
_IN_A_NOTE = re.compile(rf"(?<![^\s(\"'`])({_PATH}(?:{_QUERY})?)(?=[?!,.;:)\"'`]*(?:\s|$))", re.ASCII)
_IN_A_LOG = re.compile(rf"\bGET\b[^/\n]{{1,20}}({_PATH})(?=[\s?\",]|$)", re.ASCII)
# A number of bytes or milliseconds is no status, and neither is whatever follows one.
_STATUS = re.compile(r"(?<![\w./-])(?<!\d:)[1-5]\d\d(?![\w.:/-]| ?ms)")


class Answer(Model):
    path: str
    environment: str
    revision: str
    is_bad: bool
    """The revision is the incident's."""
    status: int
    at: datetime

    def __str__(self) -> str:
        return f"{self.revision} answered {self.status} in {self.environment} at {self.at:%Y-%m-%d %H:%M} UTC"


class IncidentReadings(Model):
    run_id: str
    since: datetime
    paths: tuple[str, ...] = ()
    answers: tuple[Answer, ...] = ()

    def with_paths(self, paths: Iterable[str]) -> "IncidentReadings":
        return self.but(paths=tuple(dict.fromkeys(paths))[:_MOST_PATHS])

    def with_answers(self, new: Sequence[Answer]) -> "IncidentReadings":
        """The latest of each kind counts, except that the bad revision need only have failed once."""
        kept: dict[tuple[str, str, bool], Answer] = {}
        for answer in (*self.answers, *new):
            old = kept.get(key := (answer.path, answer.environment, answer.is_bad))
            kept[key] = old if old and old.is_bad and old.status != OK else answer
        return self.but(answers=tuple(kept.values()))


def paths_in_note(note: str, playbook: Playbook) -> list[str]:
    """A whole address counts only if it is one of the environments' own."""
    for url in filter(None, (each.url for each in playbook.environments.values())):
        note = note.replace(f"{url.rstrip('/')}/", " /")
    return _safe(path.rstrip(".") for path in _IN_A_NOTE.findall(note) if path.rstrip(".") != "/")


def paths_in_logs(logs: str) -> list[str]:
    """Those whose GET was logged with a server's error, the latest first."""
    lines = (line[:2000] for line in reversed(logs.splitlines()))
    failed = (line for line in lines if (status := _STATUS.search(line)) and status[0].startswith("5"))
    return _safe(path for line in failed for path in _IN_A_LOG.findall(line))


def _safe(paths: Iterable[str]) -> list[str]:
    return [path for path in dict.fromkeys(paths) if not re.search(r"\.\.|//|\\", unquote(path))]
