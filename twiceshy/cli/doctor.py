"""`doctor`."""

from pathlib import Path

from rich.text import Text

from twiceshy.api.doctor import run_checkup
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def doctor(config: Path, json: bool) -> int:
    results = open_backend(config).call(run_checkup())
    if json:
        print_json([each.model_dump() for each in results])
    else:
        print_rows(
            console(), *((Text(each.status, _COLOURS[each.status]), each.check, each.detail) for each in results)
        )
    return int(any(each.status == "problem" for each in results))
