"""What a rehearsed step is started with, so that it can use no database but the copy, and what it reports back."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from activities.commands import process
from activities.commands.records import Record
from activities.presets.watching import INSIDE, MEASURED, ONLY
from twiceshy_core.config.presets.calls import MARKER, only_with_marker
from twiceshy_core.runs.migrations import Migration


def guarded(environment: Mapping[str, str], argv: Sequence[str], only: Sequence[str], record: Record) -> dict[str, str]:
    """A team's own command is checked by PostgreSQL itself, and also from inside if it is Python."""
    added = {}
    if process.is_preset(argv):
        added = {ONLY: " ".join(only), MEASURED: str(_measures(record))}
    elif only[0].startswith(MARKER):
        added = {
            ONLY: only[0],
            "TWICESHY_UNWATCHED": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, [str(INSIDE), environment.get("PYTHONPATH")])),
            "PGOPTIONS": f"{environment.get('PGOPTIONS', '')} {only_with_marker(only[0])}".strip(),
        }
    return {**environment, **added}


def measured(record: Record) -> tuple[Migration, ...]:
    file = _measures(record)
    return tuple(map(Migration.model_validate_json, file.read_text().splitlines())) if file.exists() else ()


def _measures(record: Record) -> Path:
    return record.path.with_suffix(".measured")
