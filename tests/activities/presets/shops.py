"""One service for both migration tools, with a folder for each release, on any of three databases."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from textwrap import indent

import pytest
import sqlalchemy as sa

from tests.support.project import EXAMPLES, Project

MANAGE = """\
import os, sys
from urllib.parse import urlsplit
import pymysql
from django.conf import settings
from django.core.management import execute_from_command_line

pymysql.install_as_MySQLdb()
url = urlsplit(os.environ["DATABASE_URL"])
engine = "django.db.backends." + url.scheme.partition("+")[0].replace("sqlite", "sqlite3")
database = dict(ENGINE=engine, NAME=url.path[1:], USER=url.username, HOST=url.hostname, PORT=url.port)
settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database, "other": dict(database)})
execute_from_command_line(sys.argv)
"""


def only(fixture, *values, exhaustive=()):
    values += tuple(pytest.param(each, marks=pytest.mark.exhaustive) for each in exhaustive)
    return pytest.mark.parametrize(fixture, values, indirect=True, ids=lambda each: getattr(each, "use", each))


def in_ci(*pairs):
    """Every tool on every database. Each start of a tool takes a second, so CI runs only these pairs."""
    every = [(shop, kind) for shop in (AlembicShop, DjangoShop) for kind in ("sqlite", "postgres", "mariadb")]
    cases = [
        pytest.param(*pair, id=f"{pair[0].use}-{pair[1]}", marks=() if pair in pairs else pytest.mark.exhaustive)
        for pair in every
    ]
    return pytest.mark.parametrize(("shop", "database"), cases, indirect=True)


class Database:
    def __init__(self, kind, url):
        self.kind = kind
        self.url = url
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)

    def run(self, sql):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(sql))
            return list(result.scalars()) if result.returns_rows else None

    @property
    def total(self):
        return self.run("SELECT total FROM shop_order WHERE id = 1")[0]

    @property
    def columns(self):
        return {each["name"] for each in sa.inspect(self.engine).get_columns("shop_order")} - {"id", "total"}

    def running(self, start):
        """The statements that the server is working on or waiting with."""
        if self.kind == "postgres":
            found = self.run(
                "SELECT query FROM pg_stat_activity WHERE state = 'active' AND datname = current_database()"
            )
        else:
            found = self.run("SELECT info FROM information_schema.processlist WHERE db = database()")
        return [each for each in found if each and each.startswith(start)]

    @contextmanager
    def holding(self, sql):
        with self.engine.connect() as connection:
            connection.execute(sa.text(sql))
            yield connection

    @contextmanager
    def with_a_writer(self):
        """Adds orders as release 1.0 would. Each one that was accepted must be there in the end."""
        accepted = []
        done = threading.Event()

        def write():
            for number in count(100):
                self.run(f"INSERT INTO shop_order (id, total) VALUES ({number}, 0)")
                accepted.append(number)
                if done.wait(0.1):
                    return

        with ThreadPoolExecutor(1) as pool:
            writer = pool.submit(write)
            try:
                yield
            finally:
                done.set()
            writer.result()
        assert self.run("SELECT id FROM shop_order WHERE id >= 100 ORDER BY id") == accepted


class Shop(Project):
    """A migration is a name and some Python, in which `sql` runs a statement and `db` is the tool's connection."""

    def __init__(self, folder):
        super().__init__("alembic", folder)
        self.playbook["migrate"] = {
            "use": self.use,
            "folder": "code/{revision}",
            "env": {"DATABASE_URL": "$SHOP_DATABASE"},
        }
        self.playbook["deploy"] = {
            "run": ["sh", "-c", "echo $0 > live", "{revision}"],
            "current": ["cat", "live"],
            "undo": ["sh", "-c", "echo $0 > live", "{previous}"],
        }
        self.playbook["smoke"] |= {"within": "2s", "checks": [{"run": ["grep", "-v", "broken", "live"]}]}
        self.write("live", "1.0\n")


class AlembicShop(Shop):
    use = "alembic"
    upgrade = ("alembic", "upgrade", "head")
    outside_a_transaction = "with op.get_context().autocommit_block(): "
    driver = "db.connection.dbapi_connection"
    elsewhere = "with db.engine.begin() as other: other.exec_driver_sql"

    def release(self, revision, **migrations):
        for name in ("alembic.ini", "migrations/env.py"):
            self.write(f"code/{revision}/{name}", (EXAMPLES / "alembic/releases/1.0" / name).read_text())
        parent = None
        first = "sql('CREATE TABLE shop_order (id integer PRIMARY KEY, total integer)')"
        for name, code in ({"orders": first} | migrations).items():
            script = f"from alembic import op\nrevision = {name!r}\ndown_revision = {parent!r}\n"
            script += "def upgrade():\n    db = op.get_bind()\n" + indent(
                re.sub(r"\bsql\(", "op.execute(", code), "    "
            )
            self.write(f"code/{revision}/migrations/versions/{name}.py", script)
            parent = name

    def named(self, name):
        return name


class DjangoShop(Shop):
    use = "django"
    upgrade = ("python3", "manage.py", "migrate")
    outside_a_transaction = "atomic = False; "
    driver = "db.connection"
    elsewhere = "from django.db import connections; connections['other'].cursor().execute"

    def release(self, revision, **migrations):
        self.write(f"code/{revision}/manage.py", MANAGE)
        self.write(f"code/{revision}/shop/migrations/__init__.py", "")
        self.write(f"code/{revision}/shop/__init__.py", "")
        parents = []
        first = "sql('CREATE TABLE shop_order (id integer PRIMARY KEY, total integer)')"
        for name, code in ({"orders": first} | migrations).items():
            is_sql = re.fullmatch(r"sql\([^\n]*\)", code)
            operation = code.replace("sql", "m.RunSQL", 1) if is_sql else "m.RunPython(run, atomic=False)"
            script = "from django.db import connection as db, migrations as m\n"
            script += "def sql(text):\n    db.cursor().execute(text)\ndef run(*_):\n" + indent(code, "    ")
            script += f"\nclass Migration(m.Migration):\n    dependencies = {parents}\n    operations = [{operation}]\n"
            script += f"    atomic = {self.outside_a_transaction not in code}"
            self.write(f"code/{revision}/shop/migrations/{name}.py", script)
            parents = [("shop", name)]

    def named(self, name):
        return f"shop.{name}"
