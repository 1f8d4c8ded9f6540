"""How a database stands against one revision's migrations."""

from typing import Literal

from twiceshy_core.model import Model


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


class Schema(Model):
    pending: tuple[Migration, ...] = ()
    """The revision has these and the database does not, in the order in which they would run."""
    ahead: tuple[Migration, ...] = ()
    """The database has these and the revision does not."""
    changed: tuple[str, ...] = ()
    """Migrations that a failed trial left applied, whose files differ in this revision."""
    problem: str | None = None
    """Why `migrate` cannot run, as a sentence that says what a person can do."""
