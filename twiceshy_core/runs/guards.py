"""How a rehearsal proves that its steps reach the copy's database, and no other."""

import re

from twiceshy_core.config.fields import Command
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets.calls import ANY_DATABASE, MARKER, STOPPED, Call
from twiceshy_core.config.presets.copy_addresses import POSTGRES, SQLITE
from twiceshy_core.config.presets.migrations import is_migration_preset
from twiceshy_core.config.rehearsal import Rehearsal
from twiceshy_core.config.steps import MIGRATE

_READ_MARKER = {POSTGRES: "SELECT cfgname FROM pg_ts_config", SQLITE: "SELECT name FROM sqlite_master"}
_REFUSED_BY_SERVER = re.compile(f"default_text_search_config.*{MARKER}")


class Unproven(Exception):
    """Says why, and what to do."""


def marker(rehearsal: Rehearsal, random: str) -> str | None:
    """The name that a database preset writes into this one copy. None for a copy that the team's commands make."""
    call = Call.of(rehearsal.create)
    return MARKER + random[:16] if call and call.program in _READ_MARKER else None


def reach(playbook: Playbook, rehearsal: Rehearsal) -> Command | None:
    """The read-only command that prints which databases the rehearsed migration tool reaches, if that is a preset."""
    run = playbook.migrate.run if playbook.migrate and rehearsal.includes(MIGRATE) else None
    return (run[0], "reach", *run[2:]) if run and is_migration_preset(run) else None


def check_marker_is_read(playbook: Playbook, rehearsal: Rehearsal, marker: str, printed: str | None = None) -> None:
    """A preset's tool reads the marker itself. `printed` is the output of `verify`, once that has run."""
    if reach(playbook, rehearsal) or (rehearsal.verify and (printed is None or marker in printed)):
        return
    call = Call.of(rehearsal.create)
    assert call
    lacks = "`rehearsal.verify` did not print the copy's marker" if rehearsal.verify else "there is no `verify`"
    raise Unproven(
        f"{lacks}, and twiceshy cannot see where your own commands connect. Give `rehearsal` a `verify` command that "
        f"finds the database just as they do, and prints the result of `{_READ_MARKER[call.program]}`"
    )


def only_the_copy(rehearsal: Rehearsal, real: str, copy: str) -> tuple[str, ...]:
    """The databases that a migration may use, from what `reach` printed for the environment and for its copy."""
    if set(real.split()) & set(copy.split()):
        raise Unproven(
            "the migration tool reaches the same database with the copy's `vars` as with the real ones. "
            "Make its settings follow them"
        )
    if real and copy:
        return tuple(copy.split())
    if rehearsal.verify:
        return (ANY_DATABASE,)
    raise Unproven(
        "twiceshy cannot see which database the migration tool reaches. "
        "Give `rehearsal` a `verify` command that exits 0 only if that is the copy"
    )


def why_stopped(output: str) -> str | None:
    """What a rehearsed step was kept from doing, which says nothing about the plan."""
    if STOPPED in output:
        return output.partition(STOPPED)[2].strip().partition("\n")[0][:300]
    return "a database that is not the copy refused its connection" if _REFUSED_BY_SERVER.search(output) else None
