"""For tools that keep a row for each migration's number, and apply every file that has none, as Rails and dbmate do.

A migration's name is its number, since that is all that the database has of one whose file is missing.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache, reduce
from hashlib import sha256
from itertools import combinations
from operator import xor

from activities.presets.migrator import DatabaseSurvey, MigrationFile
from activities.presets.outlook import BadMigrations
from activities.presets.tool import Failed

_NONE = "0"
_MOST_OUT_OF_ORDER = 3
_AMONG_THE_LAST = 100


def checksum(source: bytes) -> str:
    return sha256(source).hexdigest()[:16]


def version(rows: Collection[str]) -> str:
    """The highest number, and a digest of them all, because a lower one may be applied later."""
    return f"{max(rows, key=int)}-{_digest(rows):010x}" if rows else _NONE


def survey(files: Sequence[MigrationFile], rows: Collection[str]) -> DatabaseSurvey:
    if twice := [name for name, count in Counter(each.name for each in files).items() if count > 1]:
        raise BadMigrations(f"error: several migrations have the number {twice[0]}; give each its own")
    applied = [each for each in files if each.name in rows]
    others = sorted(set(rows) - {each.name for each in files}, key=int)
    oldest = min((int(each.name) for each in files), default=0)
    newest = max((int(each.name) for each in applied), default=oldest)
    return DatabaseSurvey(
        pending=[each for each in files if each.name not in rows],
        applied=applied,
        ahead=[name for name in others if int(name) > newest],
        strays=[name for name in others if oldest <= int(name) <= newest],
        leftovers=[name for name in others if int(name) < oldest],
    )


def to_reverse(files: Sequence[MigrationFile], rows: Collection[str], earlier: str) -> list[str]:
    """What was applied since the database had that version, the last first. Fails unless all can be reversed."""
    names = _since(rows, earlier)
    reversible = {each.name: each.reversible for each in files}
    for name in names:
        if name not in reversible or reversible[name] is False:
            why = "is not reversible" if name in reversible else "has no file in this revision"
            raise Failed(f"error: {name} {why}, so no migration was reversed")
    return names


def _since(rows: Collection[str], earlier: str) -> list[str]:
    highest, _, digest = earlier.partition("-")
    newest_first = sorted(rows, key=int, reverse=True)
    lower = [name for name in newest_first if digest and int(name) <= int(highest)]
    difference = _digest(lower) ^ int(digest or "0", 16)
    for count in range(_MOST_OUT_OF_ORDER + 1):
        for late in combinations(lower[:_AMONG_THE_LAST], count):
            if _digest(late) == difference:
                return [*newest_first[: len(rows) - len(lower)], *late]
    raise Failed(
        f"error: the database does not show which migrations came after {earlier}, so none was reversed; "
        "reverse them with the tool itself"
    )


def _digest(names: Iterable[str]) -> int:
    return reduce(xor, map(_hash, names), 0)


@cache
def _hash(name: str) -> int:
    return int(sha256(name.encode()).hexdigest()[:10], 16)
