"""`rehearsal: {use: postgres}` and `rehearsal: {use: sqlite}`, which stand for the commands of an ordinary one."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import ByteSize, Field, WithJsonSchema

from twiceshy_core.config.fields import Identifier, Text, Url
from twiceshy_core.config.placeholders import escape
from twiceshy_core.config.presets.copy_addresses import POSTGRES, POSTGRES_URL, SQLITE, copy_var, variable_in
from twiceshy_core.config.presets.preset import command
from twiceshy_core.config.rehearsal import COPY, RehearsalFields
from twiceshy_core.config.steps import MIGRATE
from twiceshy_core.model import named


class DatabaseCopy(RehearsalFields):
    use: str
    var: Identifier = "database"
    """The one of the environment's `vars` that says where the database is, usually as `$NAME`."""
    steps: tuple[str, ...] = (MIGRATE,)
    """The steps to rehearse, with `smoke` for the smoke test. By default, only `migrate`."""
    max_size: Annotated[ByteSize, WithJsonSchema({"type": ["string", "integer"]})] = ByteSize(10 * 1000**3)
    """A larger database is not copied. By default, 10GB."""
    url: Url | None = None
    """The copy's address, if the rehearsed steps start the service."""
    vars: dict[Identifier, Text] = Field(default={})
    """Laid over the environment's, for the rehearsed steps."""

    def rehearsal(self, real: Mapping[str, str]) -> dict[str, Any]:
        """The ordinary rehearsal that this stands for, in an environment with these `vars`."""
        var = named("var", self.var, real)
        if var in self.vars:
            raise ValueError(f"vars: leave out {var!r}; twiceshy points it at the copy")
        copy = f"{{{COPY}}}"
        server = self._server(real[var])
        place = {"copy": copy, "var": escape(real[var]), "server": escape(server) or None}
        return self.model_dump(include={*RehearsalFields.model_fields, "url"}) | {
            "create": command(self.use, "create", **place, **self._options()),
            "destroy": command(self.use, "destroy", **place),
            "vars": {**real, **self.vars, var: copy_var(self.use, copy, real[var], server)},
        }

    def _server(self, real: str) -> str:
        return ""

    def _options(self) -> dict[str, Any]:
        return {"max_size": str(int(self.max_size))}


class SQLiteCopy(DatabaseCopy):
    use: Literal["sqlite"]


class PostgresCopy(DatabaseCopy):
    use: Literal["postgres"]
    source: Text | None = None
    """A replica to read in place of the real database, as a URL or `$NAME`."""
    server: Text | None = None
    """Another server on which to make the copy, as the URL of any database there, or `$NAME`."""
    without_rows: tuple[Text, ...] = ()
    """Tables that are copied empty, such as `audit.events`."""

    def _server(self, real: str) -> str:
        if self.server and not variable_in(real):
            if variable_in(self.server):
                raise ValueError(f"server: is a worker's variable, so vars.{self.var} must be one too, as in $NAME")
            if not POSTGRES_URL.fullmatch(real.strip()) and "=" not in real:
                raise ValueError(f"server: needs vars.{self.var} to be a whole address, not only a database's name")
        return self.server or ""

    def _options(self) -> dict[str, Any]:
        tables = [escape(table.strip()) for table in self.without_rows]
        return super()._options() | {"source": self.source and escape(self.source), "without_rows": tables}


PRESETS: dict[str, type[DatabaseCopy]] = {POSTGRES: PostgresCopy, SQLITE: SQLiteCopy}


def expanded(section: object, real: Mapping[str, str]) -> object:
    """A `rehearsal` as it was written, without its `use`."""
    if not isinstance(section, dict) or not (use := next((key for key in section if key.strip().lower() == "use"), "")):
        return section
    name = named("preset", str(section[use] or "").lower().replace("postgresql", POSTGRES), PRESETS)
    return PRESETS[name].model_validate(section | {use: name}).rehearsal(real)
