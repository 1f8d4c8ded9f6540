"""`doctor`."""

from pathlib import Path

from rich.text import Text

from twiceshy.cli.output import console, print_json, print_rows
from twiceshy.services.checkup import CheckResult
from twiceshy.services.local import open_services

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


def doctor(config: Path, json: bool) -> int:
    services = open_services(config)
    results = [CheckResult("config", "ok", f"{config}: {', '.join(services.config.playbooks)}"), *services.doctor()]
    if json:
        print_json([each._asdict() for each in results])
    else:
        print_rows(
            console(), *((Text(each.status, _COLOURS[each.status]), each.check, each.detail) for each in results)
        )
    return int(any(each.status == "problem" for each in results))
