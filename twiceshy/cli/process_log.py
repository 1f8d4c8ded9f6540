"""A standing worker's log, as text or as JSON lines."""

import json
import logging
from datetime import UTC, datetime

from twiceshy_core.text.redaction import Redactor


class _Lines(logging.Formatter):
    def __init__(self, redact: Redactor, as_json: bool) -> None:
        super().__init__()
        self._redact = redact
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = self._redact(super().format(record))
        if not self._as_json:
            return message if record.levelno == logging.INFO else f"{record.levelname} {message}"
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(line | getattr(record, "fields", {}))


def start(redact: Redactor, *, as_json: bool = False, runs: bool = False) -> None:
    """`runs`: log each step of each run too."""
    if logging.getLogger().handlers:
        return
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(redact, as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("twiceshy").setLevel(logging.INFO if runs else logging.WARNING)
    # A retried activity is shown in the Temporal UI. At a terminal its traceback would only bury the run's messages.
    logging.getLogger("temporalio.activity").setLevel(logging.WARNING if as_json else logging.ERROR)
    # The SDK warns of things, such as an answer that came too late, that a person at a command cannot act on.
    logging.getLogger("temporalio.core").setLevel(logging.WARNING if runs else logging.ERROR)
