import os
import subprocess
from contextlib import closing

import pytest

from tests.activities.presets.shops import AlembicShop, Database, DjangoShop
from tests.support.mariadb import MariaDB


@pytest.fixture(scope="session")
def mariadb():
    with closing(MariaDB()) as server:
        server.start()
        yield server


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def database(request, tmp_path):
    if request.param == "sqlite":
        return Database("sqlite", f"sqlite:///{tmp_path}/shop.db")
    url = request.getfixturevalue(request.param).new_database()
    return Database(request.param, url.replace("postgresql:", "postgresql+psycopg:"))


@pytest.fixture(params=[AlembicShop, DjangoShop], ids=["alembic", "django"])
def shop(request, database, tmp_path, monkeypatch):
    """At release 1.0, with one order."""
    monkeypatch.setenv("SHOP_DATABASE", database.url)
    shop = request.param(tmp_path)
    shop.release("1.0")
    # By the tool itself, since the preset would start it four times.
    subprocess.run(shop.upgrade, cwd=tmp_path / "code/1.0", env=os.environ | {"DATABASE_URL": database.url}, check=True)
    database.run("INSERT INTO shop_order (id, total) VALUES (1, 5)")
    return shop
