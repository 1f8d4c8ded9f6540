"""Where a database preset's copy is, worked out from where the real database is.

An address that is in a worker's variable may hold a password, so the config gets only the name of another variable.
That name says how to work its value out. Every command imports this module, which imports only the standard library.
"""

import posixpath
import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

POSTGRES = "postgres"
SQLITE = "sqlite"

# A password that is not percent-encoded may hold `@` or `/`, and frameworks accept one or the other.
POSTGRES_URL = re.compile(
    r"(?P<scheme>[\w+:.-]+://)(?P<login>(?P<user>[^:/?]*)(?::(?P<password>[^/]*|(?!\d+/)[^@]*))?@)?"
    r"(?P<hosts>[^/?@]*)(?P<path>/[^?@]*)?(?:\?(?P<query>.*))?"
)
_SQLITE_URL = re.compile(r"(?i)(?P<scheme>(?:sqlite[\w+]*:(?:///)?)?(?:file:(?://)?)?)(?P<path>[^?]*)(?P<query>.*)")
_SETTING = re.compile(r"(\w+)\s*=\s*(?:'(?:\\.|[^'\\])*'|(?:\\.|[^\s\\])*)")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_COPY_VARIABLE = re.compile(r"TWICESHY_(POSTGRES|SQLITE)_COPY_([A-Za-z\d]+)_(?:ON_([\da-f]+)_)?OF_(\w+)")


def copy_name(copy: str) -> str:
    """Of the copy's database, or of its folder."""
    return f"twiceshy_copy_{copy}"


def variable_in(text: str) -> str | None:
    """The worker's variable that a setting names, if it is one."""
    return (found := _VARIABLE.fullmatch(text.strip())) and (found[1] or found[2])


def value_of(text: str, environment: Mapping[str, str]) -> str:
    return (environment.get(name, "") if (name := variable_in(text)) else text).strip()


def copy_var(kind: str, copy: str, real: str, server: str = "") -> str:
    """What stands for the copy in a playbook, where `real` stands for the real database."""
    if not (name := variable_in(real)):
        return copy_address(kind, copy, real.strip(), server.strip())
    on = f"ON_{server.encode().hex()}_" if server else ""
    return f"$TWICESHY_{kind.upper()}_COPY_{copy}_{on}OF_{name}"


def with_copies(argv: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
    """The variables for a command. If it names a copy, the real database's own variable leads to that copy too."""
    changes = {}
    for found in _COPY_VARIABLE.finditer(" ".join(argv)):
        kind, copy, on, name = found.groups("")
        real = environment.get(name, "").strip()
        server = value_of(bytes.fromhex(on).decode(), environment)
        changes[found[0]] = changes[name] = real and copy_address(kind.lower(), copy, real, server)
    return {**environment, **changes}


def copy_address(kind: str, copy: str, real: str, server: str = "") -> str:
    """In the same form as the real one, so that the team's tools understand it."""
    name = copy_name(copy)
    if kind == SQLITE:
        scheme, path, options = _sqlite_parts(real)
        folder, file = posixpath.split(path)
        return scheme + posixpath.join(folder, name, file) + options
    address = server or real
    if url := POSTGRES_URL.fullmatch(address):
        real_url = POSTGRES_URL.fullmatch(real) or url
        query = [each for each in _query(url) if not each.startswith(("dbname=", "database="))]
        if not any(each.startswith("options=") for each in query):  # it may choose the schema
            query += [each for each in _query(real_url) if each.startswith("options=")]
        return f"{real_url['scheme']}{url['login'] or ''}{url['hosts']}/{name}?{'&'.join(query)}".rstrip("?")
    if "=" not in address:
        return name
    return " ".join([*(each[0] for each in _SETTING.finditer(address) if each[1] != "dbname"), f"dbname={name}"])


def sqlite_file(address: str) -> str:
    scheme, path, _ = _sqlite_parts(address)
    return unquote(path) if "file:" in scheme else path


def _sqlite_parts(address: str) -> tuple[str, ...]:
    found = _SQLITE_URL.match(address)
    return found.groups() if found and found["scheme"] else ("", address, "")


def _query(url: re.Match[str]) -> list[str]:
    return url["query"].split("&") if url["query"] else []
