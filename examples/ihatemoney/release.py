"""Runs inside one release's virtual environment, started by ops.py.

`ihatemoney db ...` is of no use here: each of its commands, even `current`, first migrates to the newest schema.
Imports are local to the commands so that `schema`, which runs often, does not load the application.
"""

import os
import sys
import threading
from importlib.metadata import version
from pathlib import Path


class Settings:
    SQLALCHEMY_DATABASE_URI = os.environ["DATABASE_URL"]
    SQLALCHEMY_TRACK_MODIFICATIONS = False
    SECRET_KEY = os.environ["SECRET_KEY"]
    SESSION_COOKIE_SECURE = False  # plain HTTP, on loopback
    MAIL_SUPPRESS_SEND = True  # creating a project would send mail


def schema() -> None:
    from sqlalchemy import create_engine, inspect, text

    with create_engine(Settings.SQLALCHEMY_DATABASE_URI).connect() as database:
        is_migrated = inspect(database).has_table("alembic_version")
        revision = database.scalar(text("SELECT version_num FROM alembic_version")) if is_migrated else None
    print(revision or "base")  # Alembic's name for an empty database


def marker() -> None:
    from sqlalchemy import create_engine, text

    with create_engine(Settings.SQLALCHEMY_DATABASE_URI).connect() as database:
        print(*database.scalars(text("SELECT cfgname FROM pg_ts_config")))


def end_with_the_database() -> None:
    """twiceshy ends every session on a copy as it destroys it. The rehearsal's server then has nothing to serve."""
    from sqlalchemy import create_engine, text

    try:
        with create_engine(Settings.SQLALCHEMY_DATABASE_URI).connect() as database:
            database.execute(text("SELECT pg_sleep(3600)"))
    finally:
        os._exit(0)


def migrate(direction: str, target: str) -> None:
    import alembic.command
    from flask import Flask
    from flask_migrate import Migrate
    from ihatemoney import models

    app = Flask(__name__)
    app.config.from_object(Settings)
    models.db.init_app(app)
    migrations = Migrate(app, models.db, directory=str(Path(models.__file__).with_name("migrations")))
    with app.app_context():
        # Flask-Migrate's own commands would exit without printing the error.
        getattr(alembic.command, direction)(migrations.get_config(), target)


def serve(port: int) -> None:
    from ihatemoney.run import create_app

    if os.environ["SITE"] == "rehearsal":
        threading.Thread(target=end_with_the_database, daemon=True).start()
    app = create_app(Settings)
    running = version("ihatemoney")
    # Nothing else that the application answers says which release it is.
    app.add_url_rule("/version", "version", lambda: running)
    app.run(host="127.0.0.1", port=port)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["schema"]:
            schema()
        case ["marker"]:
            marker()
        case ["upgrade"]:
            migrate("upgrade", "head")
        case ["downgrade", target]:
            migrate("downgrade", target)
        case ["serve", port]:
            serve(int(port))
        case _:
            sys.exit("usage: release.py schema | marker | upgrade | downgrade REVISION | serve PORT")
