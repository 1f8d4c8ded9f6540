import pytest

from tests.measures.past import Past
from tests.support.stores import database, open_database

__all__ = ["database", "open_database"]


@pytest.fixture
def past(database):
    return Past(database)
