"""What a seed decides: each ticket's revisions, and the names of its column, flag and file."""

import re
from random import Random
from typing import Any

from twiceshy_core.model import Model

_COLUMNS = ("due_at", "region", "currency", "locale", "priority", "tax_code", "channel", "tier", "origin", "score")
_OLD_COLUMNS = ("legacy_ref", "fax", "old_status", "nickname", "import_id", "sort_key", "batch_no")
_FEATURES = ("v2", "dual_write", "new_layout", "bulk_edit", "fast_path", "rounding", "self_serve")
_FILES = ("rates.json", "regions.yaml", "limits.toml", "routes.json", "tenants.yaml", "plans.json")


class Names(Model):
    """In a fault's SQL and code, each is written with a dollar sign: `$table`."""

    ticket: str
    previous: str
    revision: str
    table: str
    column: str
    old_column: str
    flag: str
    file: str
    closed_port: int
    """A loopback port that the staging holds, and on which nothing listens."""

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.fill(each) for each in value]
        if isinstance(value, str):
            return re.sub(rf"\$({'|'.join(Names.model_fields)})", lambda name: str(getattr(self, name[1])), value)
        return value


def drawn(random: Random, table: str, tickets: int, closed_port: int) -> list[Names]:
    major = random.randint(1, 9)
    minor = random.randint(0, 30)
    ticket = random.randint(100, 8000)
    pools = [random.sample(pool, tickets) for pool in (_COLUMNS, _OLD_COLUMNS, _FEATURES, _FILES)]
    return [
        Names(
            ticket=f"OPS-{ticket + 7 * n}",
            previous=f"{major}.{minor + n}.0",
            revision=f"{major}.{minor + n + 1}.0",
            table=table,
            column=column,
            old_column=old_column,
            flag=f"{table}_{feature}",
            file=file,
            closed_port=closed_port,
        )
        for n, (column, old_column, feature, file) in enumerate(zip(*pools, strict=True))
    ]
