"""Import both fixtures into a conftest.py, and each test that takes one runs on SQLite and on PostgreSQL."""

from functools import partial

import pytest

from twiceshy_core.store.database import Database

KINDS = ("sqlite", pytest.param("postgresql", marks=pytest.mark.heavy))


@pytest.fixture(params=KINDS)
def open_database(request, tmp_path):
    """Each call opens the same new store, as another process would."""
    url = request.getfixturevalue("postgres").new_schema() if request.param == "postgresql" else ""
    return partial(Database, tmp_path / "store.db", url)


@pytest.fixture
def database(open_database):
    return open_database()
