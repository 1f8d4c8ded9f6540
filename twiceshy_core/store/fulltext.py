"""Search by words, as each database does it: FTS5 and BM25 in SQLite, `tsvector` and `ts_rank` in PostgreSQL."""

import json
import re
import unicodedata
from hashlib import sha256

from sqlalchemy import Connection

_WORD = re.compile(r"[^\W\d_]{2,40}|\b\d{3,5}\b")  # such a number may be a status, an exit code or a port
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = frozenset(
    _WORD.findall("an and are as at be but by for from had has have in is it its no not of on or so")
    + _WORD.findall("that the this to was we were with")
)
_MAX_WORDS = 40
_MAX_MATCHES = 2000
_BY_LENGTH = 1  # `ts_rank` then divides by the logarithm of a text's length, so that long logs do not always win


class FullText:
    """Texts by key. The first write makes the table, and not a migration, as it differs between the databases."""

    def __init__(self, table: str) -> None:
        self._table = table

    def put(self, connection: Connection, key: str, text: str | None) -> None:
        """Replace the key's text. None removes it."""
        index = self._index(connection)
        if not index.exists():
            index.create()
        index.remove(key)
        if text is not None:
            index.add(key, words_of(text))

    def search(self, connection: Connection, query: str, limit: int) -> dict[str, float]:
        """Keys and their scores, best first. The query is plain text: nothing in it is an operator."""
        index = self._index(connection)
        words = list(dict.fromkeys(words_of(query[:4000])))[:_MAX_WORDS]
        telling = _telling(index.matches(words)) if words and index.exists() else []
        return index.best(telling, limit) if telling else {}

    def _index(self, connection: Connection) -> "_Fts5 | _TsVector":
        return (_Fts5 if connection.dialect.name == "sqlite" else _TsVector)(connection, self._table)


class _Fts5:
    def __init__(self, connection: Connection, table: str) -> None:
        self._run = connection.exec_driver_sql
        self._table = table

    def exists(self) -> bool:
        return bool(self._run("SELECT 1 FROM sqlite_master WHERE name = ?", (self._table,)).first())

    def create(self) -> None:
        self._run(f"CREATE VIRTUAL TABLE {self._table} USING fts5(key UNINDEXED, tag, words, tokenize=porter)")

    def remove(self, key: str) -> None:
        self._run(f"DELETE FROM {self._table} WHERE tag MATCH ?", (_tag(key),))

    def add(self, key: str, words: list[str]) -> None:
        self._run(f"INSERT INTO {self._table} VALUES (?, ?, ?)", (key, _tag(key), " ".join(words)))

    def matches(self, words: list[str]) -> dict[str, int]:
        count = f"SELECT count(*) FROM (SELECT 1 FROM {self._table}(value) LIMIT {_MAX_MATCHES})"
        quoted = json.dumps({word: f'"{word}"' for word in words})
        return dict(self._run(f"SELECT json_each.key, ({count}) FROM json_each(?)", (quoted,)).all())

    def best(self, words: list[str], limit: int) -> dict[str, float]:
        table = self._table
        # Faster than ORDER BY rank, which sorts every match and then scores the best again.
        best = f"SELECT rowid AS id, -bm25({table}) AS score FROM {table}(?) ORDER BY score DESC, id DESC LIMIT ?"
        found = f"SELECT key, score FROM ({best}) JOIN {table} ON {table}.rowid = id ORDER BY score DESC, id DESC"
        return dict(self._run(found, (" OR ".join(f'"{word}"' for word in words), limit)).all())


class _TsVector:
    """It is given stems, since PostgreSQL's `english` configuration drops such words as "down" and "out"."""

    def __init__(self, connection: Connection, table: str) -> None:
        self._run = connection.exec_driver_sql
        self._table = table

    def exists(self) -> bool:
        return bool(self._run(f"SELECT to_regclass('{self._table}')").scalar())

    def create(self) -> None:
        self._run(f"CREATE TABLE {self._table} (id bigserial, key text PRIMARY KEY, words tsvector)")
        self._run(f"CREATE INDEX ON {self._table} USING gin (words) WITH (fastupdate = off)")

    def remove(self, key: str) -> None:
        self._run(f"DELETE FROM {self._table} WHERE key = %s", (key,))

    def add(self, key: str, words: list[str]) -> None:
        insert = f"INSERT INTO {self._table} (key, words) VALUES (%s, to_tsvector('simple', %s))"
        self._run(insert, (key, " ".join(_stems(words))))

    def matches(self, words: list[str]) -> dict[str, int]:
        count = f"SELECT count(*) FROM {self._table} WHERE words @@ plainto_tsquery('simple', stem)"
        asked = "unnest(%s::text[], %s::text[]) AS asked (word, stem)"
        return dict(self._run(f"SELECT word, ({count}) FROM {asked}", (words, _stems(words))).all())

    def best(self, words: list[str], limit: int) -> dict[str, float]:
        found = f"""
            SELECT key, ts_rank(words, query, {_BY_LENGTH}) AS score
            FROM {self._table}, websearch_to_tsquery('simple', %s) AS query
            WHERE words @@ query ORDER BY score DESC, id DESC LIMIT %s
        """
        return dict(self._run(found, (" or ".join(_stems(words)), limit)).all())


def words_of(text: str) -> list[str]:
    return [word for word in _WORD.findall(_HUMP.sub(" ", text).lower()) if word not in _FILLER]


def _telling(matches: dict[str, int]) -> list[str]:
    """The rarest words. Common ones take most of a search's time, and add least to a score."""
    kept: list[str] = []
    total = 0
    for count, word in sorted((count, word) for word, count in matches.items()):
        total += count
        if count and (not kept or total <= _MAX_MATCHES):
            kept.append(word)
    return kept


def _stems(words: list[str]) -> list[str]:
    """As FTS5 makes them: without accents, by Porter's rules."""
    import snowballstemmer  # it loads every language

    bare = ("".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)) for word in words)
    return list(snowballstemmer.stemmer("porter").stemWords(bare))


def _tag(key: str) -> str:
    """The key as one token that no query can hold, since FTS5 finds rows quickly only by their tokens."""
    return f"{int(sha256(key.encode()).hexdigest()[:16], 16):020}"
