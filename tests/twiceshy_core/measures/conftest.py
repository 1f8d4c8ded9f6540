import pytest

from tests.support.stores import database, open_database
from tests.twiceshy_core.measures.past import Past

__all__ = ["database", "open_database"]


@pytest.fixture
def past(database):
    return Past(database)
