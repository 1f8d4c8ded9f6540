"""The little that twiceshy reads of a PromQL query: where its strings are, and how far back it looks."""

import json
import re
from collections.abc import Mapping
from datetime import timedelta

from twiceshy_core.config.placeholders import fill, names_in

_STRING = re.compile(r"""#.*|(?P<regex>[=!]~\s*)?(?P<text>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`)""")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_PART = r"(\d{1,5})(ms|[smhdwy])"
_RANGE = re.compile(rf"\[\s*((?:{_PART}){{1,7}})\s*[]:]")
_FROM_TICKETS = {"revision", "ticket"}


def fault(template: str) -> str | None:
    """Why a placeholder could not be kept as data."""
    loose = names_in(_STRING.sub(" ", template)) & _FROM_TICKETS
    raw = names_in(*(found["text"] for found in _STRING.finditer(template) if (found["text"] or "").startswith("`")))
    return f'put {{{min(loose | raw)}}} in double quotes, as in label="{{{min(loose | raw)}}}"' if loose | raw else None


def filled(template: str, values: Mapping[str, str]) -> str:
    """In a string a value stands only for itself, even where that string is a regular expression."""
    query = ""
    end = 0
    for found in _STRING.finditer(template):
        query += fill(template[end : found.start()], values)
        end = found.end()
        if text := found["text"]:
            escaped = {name: _escaped(values[name], text[0], bool(found["regex"])) for name in names_in(text)}
            query += fill(found[0], escaped)
    return query + fill(template[end:], values)


def window(query: str) -> timedelta:
    """The longest range in it, such as the 5m of `rate(errors[5m])`."""
    ranges = (re.findall(_PART, found[1]) for found in _RANGE.finditer(_STRING.sub(" ", query)))
    return timedelta(seconds=max((sum(int(n) * _SECONDS[unit] for n, unit in each) for each in ranges), default=0))


def _escaped(value: str, quote: str, is_regex: bool) -> str:
    text = json.dumps(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) if is_regex else value, ensure_ascii=False)
    return text[1:-1] if quote == '"' else text[1:-1].replace('\\"', '"').replace("'", "\\'")
