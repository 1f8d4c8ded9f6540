"""How a database stands against one revision's migrations."""

from collections.abc import Mapping, Sequence
from typing import Literal

from twiceshy_core.model import Model
from twiceshy_core.runs.verdicts import Outlook, PendingSql, Verdict

MEASURES = ("seconds", "locks", "locks_sampled", "dropped")
_MOST_NAMED = 8
# Of PostgreSQL's lock modes, those that make a service wait.
_BLOCKS = {
    "ACCESS EXCLUSIVE": "reads and writes",
    "EXCLUSIVE": "writes",
    "SHARE ROW EXCLUSIVE": "writes",
    "SHARE": "writes",
}


class TableLock(Model):
    table: str
    mode: str
    """The strongest that was held, as PostgreSQL's manual names it, such as "ACCESS EXCLUSIVE"."""


class Migration(Model):
    name: str
    kind: Literal["additive", "destructive", "unknown"] = "unknown"
    """`additive`: code that was written before it keeps working."""
    checksum: str = ""
    parents: tuple[str, ...] = ()
    drops: tuple[str, ...] = ()
    """What it removes, such as "column orders.note"."""
    reversible: bool | None = None
    """Whether its tool can take the schema back, if that is known. Dropped data never comes back."""
    seconds: float | None = None
    """How long it took in a rehearsal. This, `locks` and `dropped` are None where they were not measured."""
    locks: tuple[TableLock, ...] | None = None
    """Those that it held there on tables that were there before it, the strongest first."""
    locks_sampled: bool = False
    """It worked outside a transaction, where a brief lock can be missed."""
    dropped: tuple[str, ...] | None = None
    """The tables and columns that were gone from the copy after it, whatever `drops` foresaw."""


def measured(migration: Migration) -> str:
    """What a rehearsal found, to follow its name: "took 2.1 s; locked orders (...); dropped table notes"."""
    if migration.seconds is None:
        return "not measured"
    locks = _listed([f"{each.table} ({_effect(each.mode)})" for each in migration.locks or ()])
    locked = f"locked {locks or 'no existing table'}"
    if migration.locks_sampled:
        locked += ", as far as was seen outside a transaction"
    dropped = f"dropped {_listed(migration.dropped or ()) or 'no table or column'}"
    parts = (
        f"took {migration.seconds:.{2 if migration.seconds < 1 else 1}f} s",
        "locks not measured" if migration.locks is None else locked,
        "drops not measured" if migration.dropped is None else dropped,
    )
    return "; ".join(parts)


def with_measures(applied: Sequence[Migration], measures: Sequence[Migration]) -> tuple[Migration, ...]:
    found = {each.name: {field: getattr(each, field) for field in MEASURES} for each in measures}
    return tuple(each.but(**found.get(each.name, {})) for each in applied)


def _effect(mode: str) -> str:
    return f"{mode}, which blocks {_BLOCKS[mode]}" if mode in _BLOCKS else mode


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


class Schema(Model):
    pending: tuple[Migration, ...] = ()
    """The revision has these and the database does not, in the order in which they would run."""
    ahead: tuple[Migration, ...] = ()
    """The database has these and the revision does not."""
    changed: tuple[str, ...] = ()
    """Migrations that a failed trial left applied, whose files differ in this revision."""
    problem: str | None = None
    """Why `migrate` cannot run, as a sentence that says what a person can do."""
    kept: tuple[Migration, ...] = ()
    """Both have these, and no trial has passed since a failed one left them applied. It includes the `changed`."""
    half_applied: tuple[str, ...] = ()
    """Pending ones that an earlier run began, and may have left partly done."""
    caveat: str | None = None
    """Why `pending` may be incomplete, as a sentence for whoever approves. `ahead` then has one of unknown kind."""
    unreadable: str | None = None
    """Why the database or the migrations could not be read. The other fields are then empty, and mean nothing."""
    awaits_files: bool = False
    """That is because a precheck fails on the revision's files. It keeps `migrate` from running until they load."""
    outlook: Outlook | None = None
    """A run takes this out before it keeps or compares the rest."""


class Recorded(Model):
    """What the store remembers of a migration that a preset applied."""

    migration: Migration
    is_kept: bool = False
    """No trial has passed with it."""
    is_half_applied: bool = False


class Inspection(Schema):
    """What a preset can tell from the database and the revision's files alone."""

    applied: tuple[Migration, ...] = ()
    """Both have these."""
    uncertain: tuple[Migration, ...] = ()
    """The revision has these, and the database may. Alembic notes only its heads, and the revision lacks one."""
    leftovers: tuple[str, ...] = ()
    """Rows that the revision lacks, and that seem to be of a squashed migration or a removed app."""
    strays: tuple[str, ...] = ()
    """Rows that the revision lacks, numbered among its own. They are ahead of it only if twiceshy applied them."""
    prechecks: tuple[Verdict, ...] = ()
    sql: tuple[PendingSql, ...] | None = None
    """None if the database is not PostgreSQL."""

    def with_records(self, records: Mapping[str, Recorded]) -> Schema:
        lineage = self._lineage(records)
        known = {each.name for each in (*self.applied, *self.uncertain)}
        kept = {name: each.migration for name, each in records.items() if each.is_kept}
        lacking = [*(name for name in lineage if name not in known), *(name for name in self.leftovers if name in kept)]
        lacking += [name for name in self.strays if name in records]
        applied = (*self.applied, *(each for each in self.uncertain if each.name in lineage))
        in_doubt = {name for name, each in records.items() if each.is_half_applied}
        schema = Schema(
            half_applied=tuple(each.name for each in self.pending if each.name in in_doubt),
            pending=self.pending,
            ahead=tuple(records[name].migration if name in records else Migration(name=name) for name in lacking),
            kept=tuple(kept[each.name] for each in applied if each.name in kept),
            changed=tuple(each.name for each in applied if each.name in kept and _differ(each, kept[each.name])),
        )
        missing = tuple(each for each in self.uncertain if each.name not in lineage)
        if not missing:
            return schema
        if unrecorded := [name for name in lacking if name in lineage and name not in records]:
            return schema.but(
                caveat=f"twiceshy did not apply {', '.join(unrecorded)}, so it cannot tell whether the database has "
                f"this revision's {missing[-1].name}. No migration will be run."
            )
        return schema.but(
            pending=missing,
            problem=f"The database has {', '.join(lacking)}, which this revision lacks, so Alembic cannot apply "
            f"{', '.join(each.name for each in missing)}. Deploy a revision that has them all, or run "
            "`alembic downgrade` by hand with the files of the revision that the database came from.",
        )

    def _lineage(self, records: Mapping[str, Recorded]) -> list[str]:
        """What is ahead and, where Alembic left that open, all that is known to have come before it. Oldest first."""
        names = [each.name for each in self.ahead]
        if not self.uncertain:
            return names
        parents = {name: each.migration.parents for name, each in records.items()}
        parents |= {each.name: each.parents for each in (*self.applied, *self.uncertain)}
        for name in names:  # grows as it is walked
            names += [parent for parent in parents.get(name, ()) if parent not in names]
        return names[::-1]


def _differ(one: Migration, other: Migration) -> bool:
    return bool(one.checksum and other.checksum) and one.checksum != other.checksum
