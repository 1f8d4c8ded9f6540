"""A field's value, as people type it into an issue or as an issue form renders it."""

import re

from twiceshy_core.model import InputError
from twiceshy_core.text.quoting import quoted

_BOX = re.compile(r"\[([ xX])\] +(.*)")
_LINK = re.compile(r"\[([^\[\]]+)\]\(\S+\)")
_STATE = re.compile(r"(.{1,220})[:=] *[`\"']?(true|false|on|off|yes|no)[`\"']?", re.I)


def is_blank(text: str) -> bool:
    """An empty field of a form reads `_No response_`, and an empty drop-down `None`."""
    return text.strip().casefold() in ("", "_no response_", "none", "n/a", "-", "null", "[]", "{}")


def read(name: str, text: str) -> object:
    """None for an empty one."""
    if is_blank(text):
        return None
    if name == "flags":
        return _flags(_items(text))
    if name == "labels":
        return _items(text)
    if name == "rollback" and (box := _BOX.search(text)):
        return box[1] != " "
    return _bare(text)


def refuse_stray_flag(line: str) -> None:
    """Rich-text editors lose the indentation, or add the blank line, that parts a flag from `flags:`."""
    if (state := _STATE.fullmatch(line.strip())) and "rollback" not in state[1].casefold():
        raise InputError(f"Is {quoted(line.strip())} a flag? Put it on the same line as `flags:`.")


def _bare(text: str) -> str:
    """Without a YAML comment or a full stop, or the link, quotes, backticks or emphasis around it."""
    text = text.strip()
    text = text if "\n" in text else text.partition(" # ")[0].rstrip().removesuffix(".")
    text = link[1] if (link := _LINK.fullmatch(text)) else text
    while len(text) > 2 and text[0] + text[-1] in ("``", "**", '""', "''", "\u201c\u201d"):
        text = text[1:-1].strip()
    return text


def _items(text: str) -> list[str]:
    """From lines, a list, ticked boxes, or one line with commas."""
    text = _bare(text) if text.count("`") <= 2 else text.strip()
    items = []
    if text[:1] + text[-1:] in ("{}", "[]"):
        text = text[1:-1]
    for item in re.split(r"[\n,]", text):
        item = re.sub(r"^[-*+] +", "", item.strip())
        if box := _BOX.fullmatch(item):
            item = "" if box[1] == " " else box[2]
        items.append(_bare(item))
    return list(filter(None, items))


def _flags(items: list[str]) -> dict[str, str]:
    flags: dict[str, str] = {}
    for item in items:
        if not (state := len(item) <= 300 and _STATE.fullmatch(item)):
            raise InputError(f"Should the flag {quoted(item)} be on or off? Write `name: true` or `name: false`.")
        if flags.setdefault(key := _bare(state[1]), state[2].lower()) != state[2].lower():
            raise InputError(f"Should the flag {quoted(key)} be on or off? It is given twice.")
    return flags
