from tests.support.stores import database, open_database

__all__ = ["database", "open_database"]
