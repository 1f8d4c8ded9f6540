"""Tells when two spellings name one thing, so that a copy cannot pass for something else by its spelling."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

_URL = re.compile(r"(?i)\b[a-z][a-z\d+.-]{0,40}://[^\s'\"]*")
_SETTING = re.compile(r"\b(host|port|dbname) ?= ?'?([^\s']+)")
_FILE = re.compile(r"(?i)[^\s'\"=]+\.(?:db|sqlite3?)\b")
_THIS_MACHINE = re.compile(r"localhost|127(?:\.\d+){1,3}|0\.0\.0\.0|::1?|/.*|")
_PORTS = {"http": 80, "https": 443, "postgres": 5432, "mysql": 3306}
_KINDS = {"postgresql": "postgres", "postgis": "postgres", "pgsql": "postgres", "mariadb": "mysql", "mysql2": "mysql"}
_DATABASES = ("postgres", "mysql", "sqlite", "mssql", "sqlserver", "oracle", "cockroachdb", "mongodb")


def plain(word: str) -> str:
    """Without the letter case, the default port, the user and the like."""
    word = word.strip()
    if word.isdecimal():
        return word.lstrip("0")
    if _URL.search(word):
        return _URL.sub(lambda found: _url(found[0]), word).casefold()
    return _host(word.casefold()) if "/" not in word else posixpath.normpath(word).casefold()


def databases_in(words: Sequence[str]) -> Iterator[str]:
    """Each database that the words name by a URL, a connection string or a file."""
    for word in words:
        yield from (url for url in map(_url, _URL.findall(word)) if url.startswith(_DATABASES))
        bare = _URL.sub(" ", word)
        yield from (_url(f"sqlite:///{name}") for name in _FILE.findall(bare))
        if "dbname" in (given := dict(_SETTING.findall(bare))):
            yield _server("postgres", given.get("host", ""), given.get("port"), given["dbname"])


def names_address(words: Sequence[str], address: str, unless: str | None) -> bool:
    """Whether a word holds a URL at or below the address. `unless` is one that may lie below it, and does not count."""

    def is_below(url: str, base: str) -> bool:
        return f"{_url(url).partition('?')[0]}/".startswith(f"{_url(base)}/")

    own = unless if unless and not is_below(address, unless) else None
    urls = (url for word in words for url in _URL.findall(word))
    return any(is_below(url, address) and not (own and is_below(url, own)) for url in urls)


def _url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        scheme = parts.scheme.partition("+")[0]
        kind = _KINDS.get(scheme, scheme)
        path = unquote(parts.path).removeprefix("/")
        if kind.startswith("sqlite"):
            return f"sqlite:///{posixpath.normpath(parts.netloc + path)}"
        host = unquote(parts.hostname or "")
        if kind not in _DATABASES:
            return _server(kind, host, parts.port, path) + (f"?{parts.query}" if parts.query else "")
        given = dict(parse_qsl(parts.query))
        return _server(kind, given.get("host", host), given.get("port", parts.port), given.get("dbname", path))
    return url


def _server(kind: str, host: str, port: str | int | None, path: str) -> str:
    place = posixpath.normpath(f"/{path.strip('/')}").rstrip("/")
    return f"{kind}://{_host(host.casefold().rstrip('.'))}:{port or _PORTS.get(kind, '')}{place}"


def _host(name: str) -> str:
    return "localhost" if _THIS_MACHINE.fullmatch(name) else name
