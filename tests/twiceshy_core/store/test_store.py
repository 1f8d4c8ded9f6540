import os
import signal
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import func, inspect, select
from sqlalchemy.exc import OperationalError

from tests.support.components import free_port
from tests.support.samples import PLAYBOOK, TICKET, lesson
from tests.support.stores import database, open_database
from tests.twiceshy_core.learning.memory.labelled import LESSONS, QUERIES, mrr, recall_at
from twiceshy.cli.errors import explain
from twiceshy_core.model import InputError
from twiceshy_core.store import tables
from twiceshy_core.store.database import HEAD, Database
from twiceshy_core.store.fulltext import FullText
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.postgresql import PostgreSQLStore
from twiceshy_core.store.runs import Runs

__all__ = ["database", "open_database"]


def test_a_new_store_and_a_migrated_one_both_have_the_schema_that_the_code_expects(database):
    def lacks_default(context, found, wanted, found_default, *_):
        """A migration may add one of its own, for the rows that are already there."""
        return wanted.server_default is not None and found_default is None

    def schema(connection):
        context = MigrationContext.configure(connection, opts={"compare_server_default": lacks_default})
        keys = {name: inspect(connection).get_pk_constraint(name) for name in tables.metadata.tables}
        query = "SELECT name, instr(sql, 'AUTOINCREMENT') > 0, instr(sql, 'ROWID') > 0 FROM sqlite_master"
        options = (
            set(connection.exec_driver_sql(f"{query} WHERE type = 'table'"))
            if connection.dialect.name == "sqlite"
            else []
        )
        return context.get_current_revision(), compare_metadata(context, tables.metadata), keys, options

    with database.writing() as connection:
        new = schema(connection)
        tables.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "twiceshy_core.store:migrations")
        command.upgrade(config, "head")
        assert (new[:2], schema(connection)) == ((HEAD, []), new)


@pytest.mark.parametrize(("version", "said"), [("9999", "newer twiceshy"), ("ae1027a6acf", "another application")])
def test_a_store_that_is_not_this_versions_is_refused(open_database, version, said):
    with open_database().writing() as connection:
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{version}'")
    with pytest.raises(InputError, match=said):
        Runs(open_database()).latest(1)


def test_racing_submissions_on_a_new_store_make_one_run(open_database):
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: Runs(open_database()).admit(TICKET, "lock")[0].id, range(8)))
    assert [run.id for run in Runs(open_database()).latest(9)] == list(ids)


def test_writers_take_turns(open_database):
    def count_on(store):
        for _ in range(10):
            with store.writing() as connection:
                count = connection.scalar(select(func.count()).select_from(tables.claims))
                connection.execute(tables.claims.insert().values(command=str(count), home="here"))
        return count

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(count_on, [open_database() for _ in range(4)])) == 39


def test_a_reader_keeps_its_snapshot(database):
    count = select(func.count()).select_from(tables.runs)
    with database.reading() as connection:
        before = connection.scalar(count)
        Runs(database).admit(TICKET, "lock")
        assert (before, connection.scalar(count)) == (0, 0)


def test_any_text_is_kept_and_may_be_looked_for(database):
    runs = Runs(database)
    ticket = TICKET.but(description="a\0b 100% \\u0000 日本語 🚀")
    runs.admit(ticket, "lock\0")
    assert runs.find(ticket.id).ticket == ticket
    with pytest.raises(InputError, match="unknown ticket"):
        runs.find(f"{ticket.id}\0")


def test_times_come_back_as_they_were(database):
    lessons = Lessons(database)
    known = lesson("wait >= 60")
    lessons.save([known])
    ((at, _),) = lessons.history(known.id)
    assert abs(datetime.now(UTC) - at) < timedelta(hours=1)


def test_a_ticket_id_finds_its_open_run_else_its_latest(database):
    runs = Runs(database)
    first, second = (runs.admit(TICKET.but(revision=revision), "lock")[0] for revision in "ab")
    runs.save(first.but(status="running"))
    assert runs.find("t-1").id == first.id
    for run in (first, second):
        runs.save(run.but(status="deployed"))
    assert (runs.find("T-1").id, runs.find(first.id).id) == (second.id, first.id)


def test_a_version_bump_retires_lessons_and_each_change_is_kept_once(database):
    lessons = Lessons(database)
    known = lesson("wait >= 60")
    lessons.save([known, known])
    lessons.align_with({"shop": PLAYBOOK})
    assert lessons.recall("shop", "run") == (known,)
    lessons.align_with({"shop": PLAYBOOK.but(version=2)})
    assert [then.status for _, then in lessons.history(known.id)] == ["proven", "retired"]


@pytest.mark.parametrize(
    "url",
    [
        "mysql://app:hunter2@127.0.0.1/db",
        "app:hunter2@127.0.0.1/db",
        "postgresql://app:hunter2",
        "postgresql://app:a@hunter2@127.0.0.1/db",
        "postgresql://app:12/hunter2@127.0.0.1/db",
        "postgresql://app:hunter2%zz@127.0.0.1/db",
        "postgresql://app:hunter2%ff@127.0.0.1/db",
        "postgresql://app:hunter2@[::1/db",
        "postgresql://app:hunter2@127.0.0.1/db?pool=5",
    ],
)
def test_a_bad_url_is_refused_without_its_password(tmp_path, url):
    with pytest.raises(InputError, match="TWICESHY_STORE_URL") as refusal:
        Database(tmp_path, url)
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def test_a_server_that_is_down_is_named_without_its_password(tmp_path, monkeypatch, capsys):
    place = f"127.0.0.1:{free_port()}/db"
    monkeypatch.setenv("TWICESHY_STORE_URL", url := f"Postgres://app:hunter2%40@{place}?password=hunter2")
    store = Database(tmp_path, url)
    with pytest.raises(OperationalError) as failure:
        Runs(store).latest(1)
    assert (explain(failure.value), store.name) == (1, f"postgresql://{place}")
    said = capsys.readouterr().err
    assert "TWICESHY_STORE_URL cannot be used" in said
    assert "hunter2" not in said


@pytest.mark.heavy
def test_dropped_connections_are_made_again(postgres, tmp_path):
    runs = Runs(Database(tmp_path, postgres.new_schema()))
    run, _ = runs.admit(TICKET, "lock")
    postgres.crash()
    postgres.resume()
    assert runs.latest(1) == [run]


@pytest.mark.heavy
def test_a_frozen_server_is_given_up_on(postgres, tmp_path, monkeypatch):
    store = Database(tmp_path, postgres.new_schema())
    with pytest.raises(OperationalError, match="stopped answering"), store.reading() as connection:
        backend = connection.scalar(select(func.pg_backend_pid()))
        os.kill(backend, signal.SIGSTOP)
        try:
            with monkeypatch.context() as patch:
                patch.setattr("twiceshy_core.store.postgresql._ANSWER_SECONDS", 0.2)
                connection.scalar(select(1))
        finally:
            os.kill(backend, signal.SIGCONT)
    assert Runs(store).latest(1) == []


@pytest.mark.heavy
def test_both_databases_find_the_same_lessons_and_rank_them_as_well(postgres, tmp_path):
    both = [Lessons(Database(tmp_path / "store.db", url)) for url in ("", postgres.new_schema())]
    for lessons in both:
        lessons.save(LESSONS)
    here, there = (partial(lessons.search, limit=len(LESSONS)) for lessons in both)
    for query, _ in QUERIES:
        assert set(there(query)) == set(here(query))
    assert recall_at(1, there) >= recall_at(1, here)
    assert recall_at(8, there) >= recall_at(8, here)
    assert mrr(there) >= mrr(here) - 0.01


@pytest.mark.heavy
@pytest.mark.parametrize("table", ["lesson_words", "trial_words"])
def test_the_words_that_0_3_0_kept_in_postgresql_are_still_found(postgres, tmp_path, table):
    url = postgres.new_schema()
    with PostgreSQLStore(url).engine().begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "twiceshy_core.store:migrations")
        command.upgrade(config, "0004")
        run = connection.exec_driver_sql
        run(f"CREATE TABLE {table} (id bigserial, key text PRIMARY KEY, size integer, stems text[])")
        run(f"CREATE INDEX ON {table} USING gin (stems) WITH (fastupdate = off)")
        insert = f"INSERT INTO {table} (key, size, stems)"
        run(f"{insert} VALUES ('down', 4, '{{replica,down,503}}'), ('empty', 1, '{{}}')")
        run(f"{insert} SELECT n::text, 3, '{{queri,deadlock}}' FROM generate_series(1, 2500) AS n")
    connection.engine.dispose()
    words = FullText(table)
    with Database(tmp_path, url).writing() as connection:
        words.put(connection, "new", "The host is down")
        assert set(words.search(connection, "down", 9)) == {"down", "new"}
        assert list(words.search(connection, "replicas said 503", 9)) == ["down"]
        assert len(words.search(connection, "queries", 9999)) == 2500
