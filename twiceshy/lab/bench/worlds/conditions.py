"""All that can be true of a world during one ticket. Named faults, in faults.yaml, are made of these fields."""

from typing import Literal

from pydantic import ConfigDict, Field

from twiceshy_core.model import Model


class Conditions(Model):
    model_config = ConfigDict(extra="forbid")

    # The team's platform.
    database: Literal["sqlite", "postgres"] = "sqlite"
    rollout: Literal["rolling", "replace", "detached"] = "rolling"
    """`rolling` keeps the old instance until the new one is ready, and restarts one that crashes until time is up.
    `replace` stops the old one first. `detached` exits 0 at once, and rolls back by itself if the new one fails."""
    lingers: Literal["no", "serving", "draining"] = "no"
    """After a deploy the old instance runs on until `old-instances` sees it go: in the balancer, or out of it."""
    gate: bool = False
    """A deploy refuses to start while a running instance is unhealthy."""
    verify: bool = False
    """A migration, once applied, fails if a running instance is unhealthy."""
    marks_dirty: bool = False
    """The migrator marks a version as dirty while it applies it."""
    pooled: tuple[str, ...] = ()
    """Values of `migrate --via=` that lead through PgBouncer."""
    caches_flags: bool = False
    debug: bool = False
    """A 500 shows its exception. Otherwise only the log has it."""

    # The release: SQL, and Python that may use query(sql), flag(name), work(seconds, doing), cache and Reply.
    up: tuple[str, ...] = ()
    down: tuple[str, ...] | None = ()
    """None if the migration is irreversible."""
    atomic: bool = True
    needs_flag: str = ""
    """What the migration says if $flag is off."""
    heads: int = 1
    start: str = "pass"
    serve: str = "query('SELECT id, name FROM $table')"
    """Runs for each request, whose number is `request`."""
    warm: str = "pass"
    old_start: str = "pass"
    old_serve: str = "query('SELECT id, name FROM $table')"
    manifest: dict[str, str] = Field(default={})
    labels: tuple[str, ...] = ()
    older: bool = False
    """The ticket's revision is older than the live one."""

    # What the ticket finds.
    given: tuple[str, ...] = ()
    """SQL that has run before."""
    failed: str = ""
    """SQL that has run before, and failed."""
    cancelled: str = ""
    """SQL that has run before, and timed out behind a writer."""
    flag: Literal["unused", "off", "archived", "missing"] = "unused"
    """The state of $flag. Unless it is unused, the ticket wants it on."""
    supplied: tuple[str, ...] = ()
    """Files that `config-sync` would bring into config/."""
    built: bool = True
    """If not, the release's file appears when `build-status` sees its build end."""
    backfill: str = ""
    """An SQL expression, with which a job fills $column a batch at a time while `backfill-status` watches."""
    holder: Literal["nobody", "workers", "report", "brief"] = "nobody"
    """Who has a transaction open on the table. It ends with `workers pause`, when `long-transactions` sees it end,
    or once it has made a migration fail."""
    pending: Literal["no", "dead", "alive"] = "no"
    """Whether an earlier release is still marked pending, and the state of its process."""
    stuck: bool = False
    """Nothing that is waited for ever ends."""
    hiccup: Literal["none", "registry", "connection"] = "none"
    """Once, the registry refuses a deploy's connection, or PostgreSQL ends a migration's."""
    lost: Literal["nothing", "migrate", "deploy"] = "nothing"
    """This command takes effect, but its host never answers again."""
