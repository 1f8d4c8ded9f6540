"""Finds a ticket's fields in an issue's Markdown: in an issue form, in fenced YAML, or on `key: value` lines.

Nothing is guessed. Two values for one field, or a misspelt field, raise an `InputError` that says so.
"""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from textwrap import dedent, indent

from twiceshy_core.config import documents
from twiceshy_core.intake import values
from twiceshy_core.intake.markdown import Block, blocks
from twiceshy_core.model import InputError
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.text.quoting import quoted

_MAX_CHARACTERS = 65_536  # GitHub's own limit
# A line or a heading that says "Hotfix" is prose, so only a code block can give that field.
_NAMES = {name: name for name in Ticket.model_fields if name != "hotfix"} | {"feature flags": "flags"}
_OPTIONAL = ("flags", "feature flags", "labels", "rollback")
_LABEL = r"([a-z][a-z _-]{0,20}[a-z](?: \([^()]{1,40}\))?) {0,20}"
_LINE = re.compile(
    rf" {{0,8}}(?:[-*+] (?:\[x\] )?|\d{{1,2}}\. )?[*_`]{{0,2}}{_LABEL}[*_`]{{0,2}} ?:(?:[*_]{{1,2}}(?= |$))?(.*)", re.I
)
_ROW = re.compile(r"\|{1,2} {0,20}[*_`]{0,2}" + _LABEL + r"[*_`:]{0,3} {0,20}\|([^|]*)\| *", re.I)
_FLAGS_ALONE = re.compile(r"(?im)^( {0,8})[*_]{0,2}((?:feature[ _-])?flags)[*_]{0,2}$")
_ITEM = re.compile(r"\s*[-*+] ")
_KEY = re.compile(r"""(?im)(?:^ *|[{,] *)["']?(playbook|environment|revision|flags)["']? *:""")

_Found = Iterator[tuple[str, object]]


def fields(body: str, title: str = "") -> dict[str, object]:
    """The title, and whatever is no field, become the description."""
    if len(body) > _MAX_CHARACTERS:
        raise InputError(f"The text is longer than the limit of {_MAX_CHARACTERS:,} characters. Shorten it.")
    found: dict[str, object] = {}
    prose = [title]
    for name, value in _fields(blocks(body)):
        if name == "description":
            prose.append(str(value))
        elif value is not None and _spelling(name, found.setdefault(name, value)) != _spelling(name, value):
            raise InputError(f"Which {name}: {quoted(str(found[name]))} or {quoted(str(value))}? Give only one.")
    return found | {"description": "\n".join(prose).strip()}


def _spelling(name: str, value: object) -> object:
    return str(value).casefold() if name in ("playbook", "environment") else value


def _fields(parts: list[Block]) -> _Found:
    sections: list[tuple[str | None, list[Block]]] = [(None, [])]
    for part in parts:
        if part.kind == "heading":
            name = _field(part.text.strip("*_`: "))
            sections.append((name, [] if name else [part]))
        else:
            sections[-1][1].append(part)
    is_form = any(name not in (None, "description") for name, _ in sections)
    in_description = False  # a form's free text may hold headings of its own, and anything under them
    for name, content in sections:
        in_description = is_form and (name == "description" if name else in_description)
        text = "\n".join(part.text for part in content).strip("\n")
        if in_description:
            yield "description", "" if values.is_blank(text) else text
        elif name and name != "description":
            answer, _, rest = (text, "", "") if name in ("flags", "labels") else text.strip().partition("\n\n")
            yield name, values.read(name, answer)
            yield from _lines(rest)
        else:
            for part in _with_fenced_flags(content):
                yield from _fenced(part) if part.kind == "code" else _lines(part.text)


def _with_fenced_flags(parts: list[Block]) -> list[Block]:
    """A code block right below an empty `flags:` is its value."""
    joined: list[Block] = []
    for part in parts:
        above = joined[-1].text.rstrip() if joined and joined[-1].kind == "prose" else ""
        line = _LINE.fullmatch(above.rpartition("\n")[2])
        if part.kind == "code" and line and not line[2] and _field(line[1]) == "flags" and not _KEY.search(part.text):
            joined[-1] = Block("prose", f"{above}\n{indent(part.text.strip(), ' ' * 9, lambda _: True)}")
        else:
            joined.append(part._replace(text=_FLAGS_ALONE.sub(r"\1\2:", part.text)) if part.kind == "prose" else part)
    return joined


def _fenced(code: Block) -> _Found:
    keys = {key.casefold() for key in _KEY.findall(code.text)}
    is_ticket = "playbook" in keys or len(keys) > 1 or code.text.lstrip().casefold().startswith("flags:")
    if code.language not in ("", "yaml", "yml", "json", "text") or not is_ticket:
        yield "description", code.text  # a log, say
        return
    try:
        given = documents.values(dedent(code.text), is_json=code.language == "json")
    except InputError as error:
        raise InputError(f"In the code block: {error}") from None
    if not isinstance(given, dict):
        raise InputError("The code block must hold `name: value` pairs.")
    yield from ((key.strip().casefold(), value) for key, value in given.items())


def _lines(text: str) -> _Found:
    lines = text.split("\n")[::-1]
    while lines:
        line = lines.pop()
        match = _LINE.fullmatch(line) or _ROW.fullmatch(line)
        if not match or not (name := _field(match[1])):
            yield "description", line
            continue
        value = match[2]
        while name in ("flags", "labels") and lines and _belongs(lines[-1], line, is_empty=not match[2].strip()):
            value += "\n" + lines.pop()
        if name == "flags" and not match[2].strip() and (below := next(filter(str.strip, reversed(lines)), "")):
            values.refuse_stray_flag(below)
        yield name, value.strip() if name == "description" else values.read(name, value)


def _belongs(line: str, parent: str, *, is_empty: bool) -> bool:
    """Whether it is indented under `parent`, or is an item of a list that starts below an empty one."""
    if len(line) - len(line.lstrip()) > len(parent) - len(parent.lstrip()):
        return True
    is_field = (other := _LINE.fullmatch(line)) and other[1].casefold() in _NAMES
    return is_empty and bool(_ITEM.match(line)) and not _ITEM.match(parent) and not is_field


def _field(label: str) -> str | None:
    """A misspelt `flags` that passed for prose would deploy without them."""
    folded = re.sub("[_-]", " ", label.strip().casefold()[:40]).removesuffix(" (optional)").removesuffix(" (required)")
    meant = folded.partition(" (")[0] if "flags (" in folded else folded  # "Flags (before)" may not be the wanted ones
    if folded not in _NAMES and (near := get_close_matches(meant, _OPTIONAL, 1, 0.8)):
        raise InputError(f"Does {label.strip()!r} mean {near[0]!r}? Spell it so, or reword it.")
    return _NAMES.get(folded)
