"""Reaching a PostgreSQL database, in this process and with PostgreSQL's programs, by the address that a team wrote."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_plus

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from activities.presets.tool import Failed, Tool
from twiceshy_core.config.presets.copy_addresses import POSTGRES_URL

Connection = psycopg.Connection[tuple[Any, ...]]

_IS_SECRET = {each.keyword.decode(): bool(each.dispchar) for each in psycopg.pq.Conninfo.parse(b"")}
_SYNONYMS = {"ssl": "sslmode", "database": "dbname"}
_PACKAGED = ("/usr/lib/postgresql/{}/bin", "/usr/pgsql-{}/bin")


@dataclass(frozen=True, repr=False)
class Address:
    settings: dict[str, str]
    """By libpq's names."""

    @classmethod
    def of(cls, text: str, option: str) -> "Address":
        """From a URL with any driver's name, from libpq's `key=value` form, or from a database's name."""
        try:
            settings = _of_url(url) if (url := POSTGRES_URL.fullmatch(text)) else _of_keywords(text)
        except psycopg.Error:  # its message quotes the text, which may hold a password
            wanted = "postgresql://USER:PASSWORD@HOST/DATABASE, with odd characters percent-encoded"
            raise Failed(f"error: `rehearsal.{option}` does not lead to an address such as {wanted}") from None
        return cls({"connect_timeout": "20", "fallback_application_name": "twiceshy"} | settings)

    def connect(self) -> Connection:
        connection = psycopg.connect(make_conninfo(**self.settings), autocommit=True, prepare_threshold=None)
        connection.execute("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        return connection

    def start(self, program: str, *arguments: str, **pipes: Any) -> "subprocess.Popen[bytes]":
        """Anyone on the machine can read a command line, so the password goes in a variable."""
        public = make_conninfo(**{name: value for name, value in self.settings.items() if not _IS_SECRET[name]})
        password = {"PGPASSWORD": self.settings["password"]} if "password" in self.settings else {}
        command = [program, f"--dbname={public}", "--no-password", *arguments]
        return subprocess.Popen(command, env=os.environ | password, **pipes)


def programs(source: int, target: int) -> tuple[str, str]:
    """A pg_dump and a pg_restore for servers of these major versions: those on PATH, or else the packaged ones."""
    if target < source:
        raise Failed(f"error: `rehearsal.server` has PostgreSQL {target}, which cannot take a copy from {source}")
    found = []
    for folder in (None, *(each.format(source) for each in _PACKAGED)):
        if dump := shutil.which("pg_dump", path=folder):
            restore = shutil.which("pg_restore", path=folder) or str(Path(dump).with_name("pg_restore"))
            version = int(re.findall(r"\d+", Tool([dump]).ask("--version"))[0])
            if version >= source and (version < 17 or target >= 17):  # from 17 on, it sets `transaction_timeout`
                return dump, restore
            found.append(f"{dump} is of version {version}")
    wrong = found[0] if found else "pg_dump is not on PATH"
    raise Failed(f"error: {wrong}; put the client programs of PostgreSQL {source} on the worker's PATH")


def _of_keywords(text: str) -> dict[str, str]:
    if not re.search(r"[=:@]", text):
        return {"dbname": text}
    return {name: str(value) for name, value in conninfo_to_dict(text).items()}


def _of_url(url: re.Match[str]) -> dict[str, str]:
    """What only a framework understands, such as the size of its pool, is left out."""
    given = {"user": url["user"], "password": url["password"], "dbname": (url["path"] or "")[1:]}
    settings = _of_keywords(f"postgresql://{url['hosts']}") | {name: unquote(it) for name, it in given.items() if it}
    for name, _, value in (pair.partition("=") for pair in (url["query"] or "").split("&")):
        if (name := _SYNONYMS.get(name, name)) in _IS_SECRET:
            settings[name] = unquote_plus(value) if name == "options" else unquote(value)
    if settings.get("sslmode") == "true":
        settings["sslmode"] = "require"
    return settings
