"""Which database a repository's migrations are for, and how it is found."""

from typing import NamedTuple

from twiceshy_core.config.presets.clues import Clue
from twiceshy_core.config.presets.copy_addresses import POSTGRES, SQLITE
from twiceshy_core.config.presets.repository import Repository

_SETTINGS = ("*.py", "*.ini", "*.toml", "requirements*.txt", "requirements/*.txt", "Pipfile", "*compose*.y*ml", ".env*")
_SETTINGS_OF_RAILS = "config/database.yml"
# A project that is deployed on a server often keeps SQLite for its developers, so that comes last.
_KINDS = {
    POSTGRES: r"(psycopg|asyncpg|pg8000|backends\.postg|\bpostg(?:res|resql|is)(?:\+\w+)?://"
    r"|(?:image|adapter): *\S*postg)",
    "": r"(?i)(mysql|mariadb|mssql|oracle)",
    SQLITE: r"(backends\.sqlite3|\bsqlite(?:\+\w+)?:///|adapter: *sqlite3)",
}
_VARIABLE = r"(?!\w*TEST)(?:\w*(?:DATABASE|DB|POSTGRES)_(?:URL|URI|DSN|PATH|FILE)|\w*DATABASE)"


class Database(NamedTuple):
    kind: Clue
    """The preset that copies it."""
    variable: Clue | None
    """The variable from which the project reads its address."""


def database(repository: Repository) -> Database | None:
    """None unless a preset can copy it."""
    for kind, signs in _KINDS.items():
        if found := repository.search(signs, *_SETTINGS, _SETTINGS_OF_RAILS):
            return Database(Clue(found.source, kind), _variable(repository)) if kind else None
    return None


def _variable(repository: Repository) -> Clue | None:
    if found := repository.search(rf"""(?:environ|getenv|env|config)[\w.]*[(\[]\s*["']({_VARIABLE})["']""", "*.py"):
        return found
    found = repository.search(r"(dj_database_url\.config\(|env\.db(?:_url)?\(|\bdatabase_url: )", "*.py")
    found = found or repository.search(r"(adapter:)", _SETTINGS_OF_RAILS)
    found = found or repository.search(r"(?m)^--\s*(migrate:up)", "[0-9]*.sql")  # dbmate
    return found and Clue(found.source, "DATABASE_URL")
