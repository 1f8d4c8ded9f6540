"""What is read from the real PostgreSQL database, or from its replica, before it is copied."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from psycopg import sql

from activities.presets.postgres_server import Connection
from activities.presets.tool import Failed

_WITH_PARTITIONS = """
WITH RECURSIVE found(id) AS (
  SELECT unnest(%s::oid[]) UNION SELECT inhrelid FROM pg_inherits, found WHERE inhparent = id
)
SELECT id, format('"%%s"."%%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')), pg_total_relation_size(id)
FROM found JOIN pg_class ON pg_class.oid = id JOIN pg_namespace ON pg_namespace.oid = relnamespace
"""
_REFERRING = """
SELECT DISTINCT coalesce(pg_partition_root(conrelid), conrelid)::regclass::text FROM pg_constraint
WHERE contype = 'f' AND confrelid = ANY(%(ids)s::oid[]) AND conrelid <> ALL(%(ids)s::oid[]) ORDER BY 1
"""
_SETTINGS = """
SELECT unnest(setconfig) FROM pg_db_role_setting JOIN pg_database ON pg_database.oid = setdatabase
WHERE datname = current_database() AND (setrole = 0 OR pg_get_userbyid(setrole) = session_user) ORDER BY setrole
"""
_PROVIDERS = {"c": "libc", "i": "icu", "b": "builtin"}


@dataclass(frozen=True)
class Source:
    version: int
    owner: str
    size: int
    """Without the tables that are copied empty."""
    emptied: Sequence[str]
    """Those tables and their partitions, quoted for pg_dump."""
    locale: dict[str, str]
    """Options of CREATE DATABASE."""
    settings: dict[str, str]

    @classmethod
    def read(cls, connection: Connection, without_rows: Sequence[str]) -> "Source":
        tables = connection.execute(_WITH_PARTITIONS, [[_table(connection, name) for name in without_rows]]).fetchall()
        if referring := connection.execute(_REFERRING, {"ids": [each[0] for each in tables]}).fetchall():
            raise Failed(
                f"error: the foreign keys of {', '.join(each[0] for each in referring)} need rows that are left out; "
                "add these tables to `rehearsal.without_rows` too, or take out those that they refer to"
            )
        ((row, encoding, owner, size),) = connection.execute(
            "SELECT to_jsonb(it), pg_encoding_to_char(encoding), pg_get_userbyid(datdba), pg_database_size(oid)"
            " FROM pg_database it WHERE datname = current_database()"
        )
        return cls(
            version=connection.info.server_version // 10000,
            owner=owner,
            size=size - sum(each[2] for each in tables),
            emptied=[each[1] for each in tables],
            locale={"ENCODING": encoding} | _locale(row),
            settings=dict(each.split("=", 1) for (each,) in connection.execute(_SETTINGS)),
        )


def _table(connection: Connection, name: str) -> int:
    """As it was typed, or else as SQL would read it."""
    for parts in (name.replace('"', "").split(".", 1), name.lower().split(".", 1)):
        ((found,),) = connection.execute("SELECT to_regclass(%s)::oid", [sql.Identifier(*parts).as_string()])
        if found:
            return int(found)
    raise Failed(f"error: the table {name} does not exist; mend `rehearsal.without_rows`")


def _locale(row: dict[str, Any]) -> dict[str, str]:
    """Which columns pg_database has depends on the server's version."""
    provider = _PROVIDERS.get(row.get("datlocprovider", ""))
    options = {
        "LC_COLLATE": row["datcollate"],
        "LC_CTYPE": row["datctype"],
        "LOCALE_PROVIDER": provider,
        f"{provider}_LOCALE": row.get("datlocale") or row.get("daticulocale"),
        "ICU_RULES": row.get("daticurules"),
    }
    return {name: value for name, value in options.items() if value}
