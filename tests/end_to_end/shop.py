"""The team's service. Each release adds a table, which its migration fills only once a flag is on in Unleash."""

import json
import shutil

from tests.support.project import EXAMPLES

_MIGRATION = """\
import os

import httpx
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{feature}", "{parent}"


def upgrade():
    op.create_table("{feature}", sa.Column("id", sa.Integer, primary_key=True))
    url, token = os.environ["FLAGS_URL"] + "/api/client/features/{feature}", os.environ["FLAGS_SDK_TOKEN"]
    if not httpx.get(url, headers=dict(Authorization=token), timeout=60).json()["enabled"]:
        raise RuntimeError("a backfill would miss new rows, since {feature} is disabled")
    op.execute("INSERT INTO {feature} VALUES (1)")


def downgrade():
    op.drop_table("{feature}")
"""


class Shop:
    def __init__(self, folder, podman):
        self._releases = folder / "releases"
        self._podman = podman
        self._latest = EXAMPLES / "alembic/releases/1.0"
        self._head = "invoices"

    def release(self, revision, feature=None):
        """Build its folder of migrations and its image. `feature` names both its table and its flag."""
        self._latest = shutil.copytree(self._latest, self._releases / revision)
        if feature:
            migration = _MIGRATION.format(feature=feature, parent=self._head)
            (self._latest / f"migrations/versions/{feature}.py").write_text(migration)
            self._head = feature
        self._podman.image(f"localhost/shop:{revision}", files={"www/version.json": json.dumps({"revision": revision})})
        return self._latest
