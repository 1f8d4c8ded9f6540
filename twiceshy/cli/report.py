"""`report`, for a terminal, as JSON, as CSV or as a page, and `export`. They read only the store."""

import csv
import json
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from twiceshy.api import reports
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json
from twiceshy.cli.scorecard import print_scorecard
from twiceshy_core.measures import scope
from twiceshy_core.measures.figures import Figures, Scorecard
from twiceshy_core.measures.statistics import Estimate
from twiceshy_core.model import InputError, named

_COLUMNS = ("group", "playbook", "period", "lesson", "measure", "value", "low", "high", "count", "of", "text")
_Row = dict[str, object]


def report(config: Path, playbook: str, environment: str, since: str, by: str, **forms: bool) -> None:
    if len(asked := [f"--{name}" for name, wanted in forms.items() if wanted]) > 1:
        raise InputError(f"{' and '.join(asked)} cannot be combined; choose one")
    backend = open_backend(config)
    period = {str(each): each for each in scope.PERIODS}[named("period", by, scope.PERIODS)] if by else None
    if forms["html"]:
        from twiceshy.server.pages import plots  # the templates are slow to import

        plotted = backend.call(reports.show_plotted_report(playbook, environment, since, period, plots.LATEST))
        print(plots.document(plotted.card, plotted.latest, datetime.now(UTC)))
    else:
        _print(backend.call(reports.show_report(playbook, environment, since, period)), forms)
    print(end="", flush=True)  # here, a closed pipe is still Typer's to silence


def export(config: Path) -> None:
    for line in open_backend(config).call(reports.export_history()):
        print(json.dumps(line))
    print(end="", flush=True)  # here, a closed pipe is still Typer's to silence


def _print(card: Scorecard, forms: dict[str, bool]) -> None:
    if forms["json"]:
        print_json(card.model_dump(mode="json"))
    elif forms["csv"]:
        writer = csv.DictWriter(sys.stdout, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: _cell(value) for name, value in row.items()} for row in _rows(card))
    else:
        print_scorecard(console(), card)


def _rows(card: Scorecard) -> Iterator[_Row]:
    """One figure a row, which is what a pivot table takes."""
    only = card.scope.playbook
    groups: list[tuple[_Row, Figures]] = [({"group": "total", "playbook": only}, card.total)]
    groups += [({"group": "playbook", "playbook": name}, each) for name, each in card.playbooks.items()]
    groups += [({"group": card.period, "playbook": only, "period": day}, each) for day, each in card.periods.items()]
    if comparison := card.comparison:
        for playbook, trend in ({only: comparison.total} | comparison.playbooks).items():
            about: _Row = {"playbook": playbook, "period": comparison.since}
            groups += [(about | {"group": "recent"}, trend.recent), (about | {"group": "before"}, trend.before)]
    for about, figures in groups:
        for name, value in figures:
            if isinstance(value, tuple):
                yield from (about | _figure(f"{name}_{number}", each) for number, each in enumerate(value, 1))
            else:
                yield about | _figure(name, value)
    for lesson in card.lessons:
        about = {"group": "lesson", "playbook": lesson.playbook, "lesson": lesson.id, "text": lesson.text}
        measures = {"applied": lesson.applied, "passed": lesson.passed, "came_back": lesson.came_back}
        measures |= {"incidents": lesson.incidents}
        yield from (about | _figure(name, value) for name, value in measures.items() if value is not None)


def _figure(measure: str, value: object) -> _Row:
    return {"measure": measure} | (value.model_dump() if isinstance(value, Estimate) else {"value": value})


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula. The apostrophe tells it not to."""
    if isinstance(value, str):
        text = " ".join(value.split())
        return f"'{text}" if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text
    return round(value, 6) if isinstance(value, float) else value
