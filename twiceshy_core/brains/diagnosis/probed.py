"""Reads what a probe printed. Unlike an error, it names troubles even when there are none, if only in a heading."""

import re
from collections.abc import Iterator

from twiceshy_core.runs.failures import alarm_in

_LONGEST = 600  # characters of a line
_RULER = re.compile(r"[\s|+]*[-=─]{3}[-=─┼\s|+:]*")
_RECORD = re.compile(r"(?m)^-\[ RECORD \d+ \].*")
_CELLS = re.compile(r" *[|│\t] *| {2,}|,(?! )")
_CLAUSE_END = re.compile(r"[,;|]|\.\s|\bbut\b")
_DENIAL = re.compile(r"\b(?:no|not|none|nothing|never|without|zero|0)\b(?![/.:]\d)|n't\b")
_NOTHING = (
    r"(?:none|nothing|no|never|false|f|off|null|nil|n/a|ok|fine|healthy|normal|clear|empty(?: set)?|0|-+|\[\]|\{\}|"
    r"not (?:found|detected|seen|present))(?: (?:rows?|found|detected|seen|resources found.*|\([\d.]+ sec\)))?"
)
# Under ten seconds, or under 85 per cent.
_LITTLE = (
    r"(?:\d{1,4}(?:\.\d+)? ?[mu]s|\d(?:\.\d+)? ?(?:s|sec\w*)|0?0:00:0\d[.\d]*|0\.\d+"
    r"|(?:[1-7]?\d|8[0-4])(?:\.\d+)? ?%.*)"
)
_IS_NOTHING = re.compile(rf"(?i)[(<\s]*{_NOTHING}[)>.\s]*")
_ENDS_CALMLY = re.compile(rf"(?:.*[\s:=(<\"])?(?:{_NOTHING}|{_LITTLE})[\s)>\"}}.]*")
_SETTING = re.compile(r"\w*(?:time ?out|limit|max)\w*\"?\s*(?:[:=|]|is)?\s*['\"]?\d+ ?[a-z]{0,3}['\"]?\s*(?:[,;|]|$)")
_SHARE = re.compile(
    r"(?<![\w./])(\d{1,12}(?:\.\d+)?) ?(?:%|([a-z]{0,3}) ?(?:/|of|out of) ?([1-9][\d]{0,11})\2(?![\w/]))"
)
_FULL = 0.95
_GOOD_IF_HIGH = re.compile(r"\b(?:free|idle|avail\w*|healthy|ready|up|ok|hit|done|complete\w*)\b")
_TROUBLE = re.compile(
    r"\b(?:stuck|stalled|hung|blocked|locked|held|waiting|pending|behind|stale|expired|overdue|paused|down|not)\b"
)


def statements(output: str) -> list[str]:
    """Its lines, without a table's headings and without a title that has nothing under it."""
    if _RECORD.search(output):  # psql's expanded display, with a heading on each line
        output = re.sub(r"(?m)^(\S+) *\| ?", r"\1: ", _RECORD.sub("", output))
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


def trouble_in(line: str) -> int | None:
    """Where a lower-case line says that something is amiss. A state needs no word for an error."""
    found = _TROUBLE.search(line)
    return found.start() if found else alarm_in(line)


def with_full_marked(line: str) -> str:
    """A lower-case line, with `<full>` in place of each "99%" or "200 of 200" that is bad news."""

    def marked(share: re.Match[str]) -> str:
        clause = _CLAUSE_END.split(line[: share.start()])[-1] + _CLAUSE_END.split(line[share.end() :])[0]
        is_full = float(share[1]) >= _FULL * float(share[3] or 100)
        return "<full>" if is_full and not _GOOD_IF_HIGH.search(clause) else share[0]

    return _SHARE.sub(marked, line)


def _names_a_setting(line: str, start: int, end: int) -> bool:
    is_an_event = re.search(r"cancel|exceed|error|fatal|timed out|due to", line)
    return not is_an_event and any(each.start() < end and start < each.end() for each in _SETTING.finditer(line))


def _without_headings(lines: list[str]) -> Iterator[str]:
    """A heading is kept only beside a cell that holds something, as in "invalid index: orders_id"."""
    headings: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _RULER.fullmatch(line):
            continue
        cells = _cells(line)
        is_wordy = re.search(r'\d|: |":', line)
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
    is_empty = not cell or (_IS_NOTHING.fullmatch(cell) and cell.lower() not in ("f", "false"))
    return "" if is_empty else f"{heading}: {cell}"
