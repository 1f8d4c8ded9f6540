import pytest

from twiceshy_core.runs import half_applied

ALEMBIC = "INFO  [alembic.runtime.migration] "
TIMEOUT = "ERROR:  canceling statement due to lock timeout"
BUILD = "(psycopg.errors.LockNotAvailable) lock timeout\n[SQL: CREATE UNIQUE INDEX CONCURRENTLY a ON b (c)]"


@pytest.fixture
def judged(tmp_path):
    def judged(output, step="migrate", argv=("./migrate",)):
        said = any(phrase.casefold() in output.casefold() for phrase in half_applied.PHRASES)
        return said or bool(half_applied.sign(step, argv, tmp_path, output))

    return judged


@pytest.mark.parametrize(
    "output",
    [
        BUILD,
        "    schema_editor.add_index(model, self.index, concurrently=True)\nOperationalError: deadlock detected",
        "reindex table concurrently bills\nERROR: deadlock detected",
        'WARNING: index "bills_due" is marked invalid',
        "the build left an invalid index",
        "INFO  [sqlalchemy.engine.Engine] UPDATE a SET b = b * 10\nINFO  [sqlalchemy.engine.Engine] COMMIT\nKeyError",
        "2026-01-01 10:00:00,000 INFO sqlalchemy.engine.Engine COMMIT\nKeyError",
        "Executing (default): COMMIT;\nERROR: no",
        "BEGIN\nUPDATE 5\nCOMMIT\nERROR:  division by zero",
        "UPDATE 5\nERROR:  division by zero",
        "BEGIN\nROLLBACK\nALTER TABLE\nERROR:  division by zero",
        f"{ALEMBIC}Will assume non-transactional DDL.\n{ALEMBIC}Running upgrade a -> b\nOperationalError",
        "applying 0007 (non-atomic)\nerror",
        "ERROR 1054 (42S22) at line 2: Unknown column 'x' in 'SET'",
        "error: Dirty database version 7. Fix and force version.",
        "error: migration failed in line 0: ALTER TABLE a ADD b int (details: Error 1060: Duplicate column name 'b')",
        "ERROR: Migration of schema `a` to version 3 failed! Please restore backups and roll back database and code!",
        "FlywayMigrateException: Schema `a` contains a failed migration to version 2.2 !",
        "error: migration 5 is partially applied; fix and remove row from `_sqlx_migrations` table",
        "StandardError: An error has occurred, all later migrations canceled:",
    ],
)
def test_committed_or_non_transactional_work_is_found(judged, output):
    assert judged(output)


@pytest.mark.parametrize(
    "output",
    [
        f"SET\n{TIMEOUT}",
        f"BEGIN\nUPDATE 5\nALTER TABLE\n{TIMEOUT}\nROLLBACK",
        f'NOTICE:  relation "versions" already exists, skipping\nCREATE TABLE\nUPDATE 0\n{TIMEOUT}',
        "ERROR:  CREATE INDEX CONCURRENTLY cannot run inside a transaction block",
        'ERROR:  cannot cluster on invalid index "a"',
        'ERROR:  index "a" is not valid',
        "Error: Invalid index\n\n  on main.tf line 3",
        "IndexError: invalid index to scalar variable.",
        "commit 3f2a9c1\nfatal: cannot check out COMMIT",
        "+ psql -c BEGIN; UPDATE a SET b = 1; COMMIT\nerror",
        "ERROR:  could not serialize access\nSTATEMENT:  COMMIT",
        f"{ALEMBIC}Will assume transactional DDL.\n{ALEMBIC}Running upgrade a -> b\nOperationalError",
        f"{ALEMBIC}Will assume non-transactional DDL.\nFAILED: Multiple head revisions are present",
        "ERROR 1205 (HY000) at line 1: Lock wait timeout exceeded; try restarting transaction",
        "ERROR 2002 (HY000): Can't connect to server on 'db' (115)",
        "ERROR: Migration of schema a to version 3 failed! Changes successfully rolled back.",
        "StandardError: An error has occurred, this and all later migrations canceled:",
    ],
)
def test_other_failures_may_be_run_again(judged, output):
    assert not judged(output)


def test_psql_shows_no_begin_for_its_single_transaction(judged):
    assert not judged("UPDATE 5\nERROR:  no", argv=["psql", "-1", "-f", "up.sql"])


def test_the_statement_that_psql_names_is_looked_up(judged, tmp_path):
    (tmp_path / "up.sql").write_text("LOCK a;\nCREATE INDEX -- slow; so\n CONCURRENTLY i\n ON a (b);\nLOCK b;\n")
    assert [judged(f"psql:up.sql:{line}: {TIMEOUT}") for line in (1, 4, 5)] == [False, True, False]
    assert not judged(f"psql:gone.sql:1: {TIMEOUT}")
    argv = ["psql", "-c", "CREATE INDEX CONCURRENTLY i ON a (b)"]
    assert judged(TIMEOUT, argv=argv)
    assert not judged('psql: error: connection to server at "db" failed', argv=argv)


def test_an_applications_log_does_not_keep_a_failed_deploy_from_being_undone(judged):
    assert not judged("query: CREATE INDEX CONCURRENTLY a ON b (c)\nquery: COMMIT\nnot healthy", "deploy")
    assert judged(BUILD, "deploy")


def test_an_index_is_in_doubt_only_if_it_appeared_during_a_failed_run():
    notice = 'NOTICE:  relation "due" already exists, skipping'
    passed = f"CREATE INDEX\n{notice}"
    assert half_applied.skipped_index(passed, TIMEOUT) == '"due"'
    for before in (None, f"{notice}\n{TIMEOUT}", "the flag is off"):
        assert half_applied.skipped_index(passed, before) is None
