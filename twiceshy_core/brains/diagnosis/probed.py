"""Reads what a probe printed. Unlike an error, it names troubles even when there are none, if only in a heading."""

import re
from collections.abc import Iterator

_LONGEST = 600  # characters of a line
_RULER = re.compile(r"[\s|+]*[-=─]{3}[-=─┼\s|+:]*")
_CELLS = re.compile(r" *[|│\t] *| {2,}|,(?! )")
_CLAUSE_END = re.compile(r"[,;|]|\.\s|\bbut\b")
_DENIAL = re.compile(r"\b(?:no|not|none|nothing|never|without|zero|0)\b(?![/.:]\d)|n't\b")
_NOTHING = (
    r"(?:none|nothing|no|never|false|f|off|null|nil|n/a|ok|fine|healthy|normal|clear|empty(?: set)?|0|-+|\[\]|\{\}|"
    r"not (?:found|detected|seen|present))(?: (?:rows?|found|detected|seen|resources found.*|\([\d.]+ sec\)))?"
)
# Under ten seconds, or under 85 per cent.
_LITTLE = (
    r"(?:[\d.]+ ?[mu]s|\d(?:\.\d+)? ?(?:s|sec\w*)|0?0:00:0\d[.\d]*|0\.0+"
    r"|(?:[1-7]?\d|8[0-4])(?:\.\d+)? ?%.*)"
)
_IS_NOTHING = re.compile(rf"(?i)[(<\s]*{_NOTHING}[)>.\s]*")
_ENDS_CALMLY = re.compile(rf"(?:.*[\s:=(<\"])?(?:{_NOTHING}|{_LITTLE})[\s)>\"}}.]*")
_SETTING = re.compile(r"\w*(?:time ?out|limit|max)\w*\"?\s*(?:[:=|]|is)?\s*['\"]?\d+ ?[a-z]{0,3}['\"]?\s*(?:[,;|]|$)")


def statements(output: str) -> list[str]:
    """Its lines, without a table's headings and without a title that has nothing under it."""
    lines = list(_without_headings([line[:_LONGEST] for line in output.splitlines() if line.strip()]))
    kept = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        is_title = line.endswith(":") or not re.search(r"\d", line)
        is_bare = _IS_NOTHING.fullmatch(following) or (line.endswith(":") and following[-1:] in ("", ":"))
        if not (is_title and is_bare) and not _IS_NOTHING.fullmatch(line):
            kept.append(line)
    return kept


def affirms(line: str, start: int, end: int) -> bool:
    """Whether a lower-case line reports the trouble that it names there, and does not deny it or put it near zero."""
    ahead = _CLAUSE_END.split(line[:start])[-1].rpartition(": ")[2]
    behind = _CLAUSE_END.split(line[end:])[0]
    return not (_DENIAL.search(ahead) or _ENDS_CALMLY.fullmatch(behind) or _names_a_setting(line, start, end))


def _names_a_setting(line: str, start: int, end: int) -> bool:
    is_an_event = re.search(r"cancel|exceed|error|fatal|timed out|due to", line)
    return not is_an_event and any(each.start() < end and start < each.end() for each in _SETTING.finditer(line))


def _without_headings(lines: list[str]) -> Iterator[str]:
    """A heading is kept only beside a cell that names something, as in "invalid index: orders_id"."""
    headings: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _RULER.fullmatch(line):
            continue
        cells = _cells(line)
        is_wordy = re.search(r"\d|: ", line)
        opens = (
            not headings
            and len(cells) > 1
            and not is_wordy
            and (line.isupper() or not following or _cells(following)[1:])
        )
        if opens or (not headings and _RULER.fullmatch(following)):
            headings = [cell.replace("_", " ") for cell in cells]
        elif re.fullmatch(r"\(\d+ rows?\)|\d+ rows? in set.*", line.strip()):
            headings = []
            yield "none" if re.match(r"\D*0 ", line) else ""
        elif len(cells) == len(headings):
            yield ", ".join(filter(None, map(_labelled, headings, cells)))
        else:
            yield line.strip()


def _cells(line: str) -> list[str]:
    return _CELLS.split(
        line.strip().removeprefix("|").removesuffix("|").strip() if line.startswith("|") else line.strip()
    )


def _labelled(heading: str, cell: str) -> str:
    if not cell or _IS_NOTHING.fullmatch(cell):
        return ""
    names_something = cell[0].isalpha() and cell.lower() not in ("t", "true", "yes", "on", "default")
    return f"{heading}: {cell}" if names_something else cell
