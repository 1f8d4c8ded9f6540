"""Which tables PostgreSQL locks for some SQL, and which other locks it then has to wait for."""

import re
from collections.abc import Iterator

_MODES = ("AccessShare", "RowShare", "RowExclusive", "ShareUpdateExclusive", "Share")
# The weakest lock of another's that a statement waits for, as a place in that list. All stronger ones come after it.
READERS = 0
_WRITERS = 2
_MAINTENANCE = 3
_BUILDS = 4

_NAME = r"[^\s,();]+"
_NAMES = rf"(?: if exists)?(?: only)? ({_NAME}(?: ?, ?{_NAME})*)"
_TABLE = rf"(?: only)? ({_NAME})"
_NOT_RUN = re.compile(r"(?s)'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/|\bas\s+(\$\w*\$).*?\1")  # the last is a function's body
_ALTERS = re.compile(rf"\balter table(?: if exists)?{_TABLE} (.*)")
_CLAUSES = (
    (re.compile(r"validate constraint |(re)?set \(|alter (column )?\S+ set statistics|attach partition"), _MAINTENANCE),
    (re.compile(r"add (constraint \S+ )?foreign key|(en|dis)able trigger"), _WRITERS),
)
_STATEMENTS = (
    (rf"\bdrop (?:table|view|materialized view|index(?: concurrently)?){_NAMES}", READERS),
    (rf"^(?:truncate|lock)(?: table)?{_NAMES}", READERS),
    (rf"(?:^cluster|^vacuum full|\bcreate or replace view|\bpartition of){_TABLE}", READERS),
    (rf"\b(?:refresh materialized view(?! concurrently)|drop trigger .*?\bon){_TABLE}", READERS),
    (rf"\b(?:references|create (?:unique |or replace )?(?:index|trigger)\b.*?\bon){_TABLE}", _WRITERS),
    (rf"\breindex (?:table|index)(?: concurrently)?{_TABLE}", _WRITERS),
    (rf"\b(?:insert into|delete from|update(?=(?: \S+){{1,4}} set )){_TABLE}", _BUILDS),
)


def locked_by(sql: str) -> dict[str, int]:
    """Each table or index, in lower case, with the weakest lock on it that would hold the SQL up."""
    found: dict[str, int] = {}
    for statement in _statements(sql):
        for name, weakest in _locks(statement):
            found[name] = min(weakest, found.get(name, weakest))
    return found


def holds_up(mode: str, weakest: int) -> bool:
    """`mode` is as `pg_locks` writes it."""
    return mode.removesuffix("Lock") not in _MODES[:weakest]


def mends(sql: str, index: str, table: str) -> bool:
    """Whether the SQL drops or rebuilds the index."""
    names = "|".join(re.escape(plain(name).rpartition(".")[2]) for name in (index, table))
    mention = rf"\b(?:drop (?:index|table)|reindex)\b.*(?<!\w)(?:{names})(?!\w)"
    return any(re.search(mention, statement) for statement in _statements(sql))


def plain(name: str) -> str:
    return name.replace('"', "").lower()


def _statements(sql: str) -> list[str]:
    return [" ".join(each.split()) for each in _NOT_RUN.sub(" ", plain(sql)).split(";")]


def _locks(statement: str) -> Iterator[tuple[str, int]]:
    if altered := _ALTERS.search(statement):
        for clause in re.split(r", ?(?![^(]*\))", altered[2]):
            yield altered[1], next((weakest for pattern, weakest in _CLAUSES if pattern.match(clause)), READERS)
    for pattern, weakest in _STATEMENTS:
        for names in re.findall(pattern, statement):
            yield from ((name, weakest) for name in re.findall(_NAME, names))
