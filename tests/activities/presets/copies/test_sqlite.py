import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from twiceshy_core.runs.guards import why_stopped


@pytest.fixture
def real(tmp_path):
    """In use, with a row that is still only in the write-ahead log."""
    with closing(sqlite3.connect(tmp_path / "shop.db", isolation_level=None)) as connection:
        connection.executescript(
            "PRAGMA journal_mode = wal; CREATE TABLE orders (total); INSERT INTO orders VALUES (5)"
        )
        yield connection


def totals(connection):
    return [total for (total,) in connection.execute("SELECT total FROM orders")]


async def test_the_copy_is_whole_private_and_no_link_to_the_real_file(copy_of, real, tmp_path):
    (tmp_path / "live.db").symlink_to("shop.db")
    copy = copy_of(tmp_path / "live.db", "sqlite")
    await copy.does("destroy", "create")
    file = Path(copy.address)
    assert [each.stat().st_mode & 0o077 for each in (file, file.parent)] == [0, 0]
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("INSERT INTO orders VALUES (6)")
        assert totals(connection) == [5, 6]
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    await copy.does("destroy")
    assert (file.parent.exists(), totals(real)) == (False, [5])


async def test_what_cannot_be_copied_says_why(copy_of, real, tmp_path):
    assert "Raise `rehearsal.max_size`" in await copy_of("shop.db", "sqlite", max_size="1kB").refuses("create")
    assert "there is no file" in await copy_of("absent.db", "sqlite").refuses("create")
    assert "SHOP_DATABASE is missing" in await copy_of("", "sqlite").refuses("create")
    assert not list(tmp_path.glob("twiceshy_copy_*"))


async def test_destroy_leaves_a_copy_that_has_become_the_real_database(copy_of, real, tmp_path):
    copy = copy_of(tmp_path / "shop.db", "sqlite")
    await copy.does("create")
    (tmp_path / "shop.db").unlink()
    (tmp_path / "shop.db").symlink_to(copy.address)
    assert "is not a copy that twiceshy may remove" in await copy.refuses("destroy")
    assert Path(copy.address).exists()


async def test_python_is_stopped_before_it_writes_to_any_other_file(copy_of, real, tmp_path):
    real.execute("CREATE VIEW twiceshy_marker_0 AS SELECT 1")  # as a restore of an earlier copy would leave
    copy = copy_of(tmp_path / "shop.db", "sqlite")
    await copy.does("create")
    (tmp_path / copy.name / "link.db").symlink_to("../shop.db")
    own = "sqlite3.connect(os.environ['SHOP_DATABASE'])"

    async def run(connection, script="DELETE FROM orders"):
        code = f"import os, sqlite3\ntry:\n    {connection}.executescript({script!r})\nexcept BaseException:\n    pass"
        return why_stopped((await copy.rehearses(sys.executable, "-c", code, copy.var)).output)

    assert "shop.db, which is not the copy" in await run("sqlite3.connect('shop.db')")
    assert "not the copy" in await run(f"sqlite3.connect('{copy.name}/link.db')")
    assert "could not be checked" in await run("sqlite3.Connection('shop.db')")
    assert "attaches shop.db" in await run(own, "ATTACH 'shop.db' AS real; DELETE FROM real.orders")
    assert await run("sqlite3.connect('file:shop.db?mode=ro', uri=True)") is None
    assert await run(own, "DELETE FROM orders; VACUUM") is None
    with closing(sqlite3.connect(copy.address)) as connection:
        assert (totals(real), totals(connection)) == ([5], [])
