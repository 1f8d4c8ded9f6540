"""What a migration's operations do to the tables that earlier code relies on, whichever tool they are written for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

ADDITIVE = "additive"
UNKNOWN = "unknown"
DESTRUCTIVE = "destructive"

_NAME = r"[^\s,()]+"
_COMMENT = re.compile(r"(?s)('(?:[^']|'')*')|--[^\n]*|/\*.*?\*/")
_ADDS = re.compile(
    r"(?i)(create (table|index|sequence|schema|type|extension|(materialized )?view)|comment on) .*"
    r"|alter type \S+ add value .*|set (local )?\w+_timeout\b.*|"
)
_DROPS = re.compile(
    rf"(?i)(?:drop (table|schema|view|materialized view|sequence|type)(?: if exists)?|truncate(?: table)?|delete from)"
    rf"(?: only)? ({_NAME}(?: ?, ?{_NAME})*)"
)
_ALTERS = re.compile(rf"(?i)alter table(?: if exists)?(?: only)? ({_NAME}) (.*)")
_CREATES = re.compile(rf"(?i)create table (?!if not exists )({_NAME})")
_MAKES_UNIQUE = re.compile(rf"(?i)create unique index .*?\bon(?: only)? ({_NAME})")
_NO_COLUMN = r"(?!(?:constraint|index|key|primary|foreign|check|unique|partition|exclude|system|period)\b)"


class Effect(NamedTuple):
    kind: str
    table: str | None = None
    drops: str | None = None
    creates: bool = False


def summarised(effects: Iterable[Effect]) -> tuple[str, list[str]]:
    """Their kind, and what they drop. Anything may be done to a table that one of them has created."""
    created: set[str | None] = set()
    felt = []
    for effect in effects:
        if effect.creates and effect.table:
            created.add(effect.table)
        elif effect.table not in created:
            felt.append(effect)
    kind = max((each.kind for each in felt), key=(ADDITIVE, UNKNOWN, DESTRUCTIVE).index, default=ADDITIVE)
    return kind, list(dict.fromkeys(each.drops for each in felt if each.drops))


def of_sql(sql: str) -> Iterator[Effect]:
    bare = _COMMENT.sub(lambda found: "''" if found[1] else " ", sql).replace('"', "").replace("`", "")
    for statement in (" ".join(each.split()) for each in bare.split(";")):
        if dropped := _DROPS.match(statement):
            for name in re.findall(_NAME, dropped[2]):
                yield Effect(DESTRUCTIVE, name, f"{(dropped[1] or 'rows of').lower()} {name}")
        elif altered := _ALTERS.fullmatch(statement):
            yield from (_of_clause(altered[1], each.strip()) for each in _clauses(altered[2]))
        elif created := _CREATES.match(statement):
            yield Effect(ADDITIVE, created[1], creates=True)
        elif indexed := _MAKES_UNIQUE.match(statement):
            yield Effect(UNKNOWN, indexed[1])
        else:
            yield Effect(ADDITIVE if _ADDS.fullmatch(statement) else UNKNOWN)


def _clauses(text: str) -> Sequence[str]:
    return re.split(r",(?![^(]*\))", text)


def _of_clause(table: str, clause: str) -> Effect:
    if dropped := re.match(rf"(?i)drop (?:column |{_NO_COLUMN})(?:if exists )?({_NAME})", clause):
        return Effect(DESTRUCTIVE, table, f"column {table}.{dropped[1]}")
    if re.match(rf"(?i)add (column |{_NO_COLUMN})", clause):
        is_required = re.search(r"(?i)not null|primary key", clause) and not re.search(r"(?i)\bdefault\b", clause)
        return Effect(DESTRUCTIVE if is_required else ADDITIVE, table)
    return Effect(DESTRUCTIVE if re.match(r"(?i)rename\b", clause) else UNKNOWN, table)
