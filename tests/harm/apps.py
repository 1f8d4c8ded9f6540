"""The two third-party applications, and how a visitor uses each."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.support.components import COMPONENTS

_VENV = COMPONENTS / "harm"
_PACKAGES = ("ihatemoney[database]==7.0.1", "django-contrib-comments==2.2.0", "django>=5.2,<5.3", "gunicorn")
PYTHON = str(_VENV / "bin/python")
_CSRF = "a" * 32


@dataclass(frozen=True)
class App:
    name: str
    package: str
    preset: str
    tool: list[str]
    upgrade: list[str]
    downgrade: list[str]
    schema: str
    """The query that gives the version to which `downgrade` goes back."""
    last_migration: str
    migration_file: str
    migration_text: str
    libraries: list[str]
    read: str
    write: str
    written: int
    """The status that acknowledges a write."""
    headers: dict[str, str]
    form: Callable[[str, bool], dict[str, Any]]
    """The fields of a write, from its unique text and whether its visitor is French."""
    rows: dict[str, tuple[str, str]]
    """The table and the column in which each kind of write ends up. Every write is of the first kind."""


_COMMENTS = App(
    name="comments",
    package="django_comments",
    preset="django",
    tool=[PYTHON, "manage.py"],
    upgrade=["migrate", "--noinput"],
    downgrade=["migrate", "django_comments"],
    schema="SELECT max(name) FROM django_migrations WHERE app = 'django_comments'",
    last_migration="0004_add_object_pk_is_removed_index",
    migration_file="migrations/{name}.py",
    migration_text=(
        "from django.db import migrations, models\n\n\nclass Migration(migrations.Migration):\n"
        "    dependencies = [('django_comments', {parent!r})]\n    operations = [\n{up}\n    ]\n"
    ),
    libraries=["django.core.wsgi", "django.db.models", "django.db.backends.postgresql.base", "django.shortcuts"],
    read="/page",
    write="/comments/post/",
    written=302,
    headers={"Cookie": f"csrftoken={_CSRF}"},
    form=lambda text, french: {
        "name": "Invité" if french else "Guest",
        "email": f"{text}@example.com",
        "comment": text,
        "csrfmiddlewaretoken": _CSRF,
    },
    rows={"comment": ("django_comments", "comment"), "subscription": ("django_comments_subscription", "comment")},
)
_IHATEMONEY = App(
    name="ihatemoney",
    package="ihatemoney",
    preset="alembic",
    tool=[PYTHON, "manage.py", "db"],
    upgrade=["upgrade"],
    downgrade=["downgrade"],
    schema="SELECT version_num FROM alembic_version",
    last_migration="06884b17c50f",
    migration_file="migrations/versions/{name}.py",
    migration_text=(
        "import sqlalchemy as sa\nfrom alembic import op\n\nrevision = {name!r}\ndown_revision = {parent!r}\n\n\n"
        "def upgrade():\n{up}\n\n\ndef downgrade():\n{down}\n"
    ),
    libraries=[
        *("flask_babel", "flask_cors", "flask_limiter", "flask_mail", "flask_migrate", "flask_restful", "flask_wtf"),
        *("flask_sqlalchemy", "sqlalchemy_continuum", "sqlalchemy.dialects.postgresql", "psycopg2.extras"),
        *("email_validator", "qrcode.image.svg", "requests", "dateutil.parser"),
    ],
    read="/api/projects/flat/bills/1",
    write="/api/projects/flat/bills",
    written=201,
    headers={},
    form=lambda text, french: {"what": text, "amount": "12.50" if french else "12"},
    rows={"bill": ("bill", "what"), "receipt": ("receipt", "what")},
)
APPS = {app.name: app for app in (_COMMENTS, _IHATEMONEY)}


def installed() -> Path:
    """The folder of the applications' packages, which the first call takes from PyPI."""
    done = _VENV / "installed"
    if not done.exists() or done.read_text() != str(_PACKAGES):
        uv = Path(sys.executable).with_name("uv")
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, _VENV], check=True)
        subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "--python", PYTHON, *_PACKAGES], check=True)
        done.write_text(str(_PACKAGES))
    return next(_VENV.glob("lib/*/site-packages"))
