"""An error's words without what differs between two showings of it."""

import re
from functools import lru_cache

_LONGEST = 2000  # characters of a line
_UNIT = r"(?:[nuµm]?s|[mh]|(?:milli|micro)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|[kmgt]i?b?|bytes?)\b"
_HEX_ID = r"(?=[a-f]*\d)[\da-f]{7,}"

# These are taken out first, since they need hold no digit or would pass for a name.
_INCIDENTAL = re.compile(
    r"(?i:\b(?:x[-_])?(?:request|req|trace|span|correlation|session|transaction|run|job|task)[-_ ]?id\b[\"':= ]{1,4})"
    r"[\w.:/+=-]+"
    r"|(?i:\bpods?[/ =:\"']{1,3})\w+-[\w.-]+"
    r"|(?<![\w-])[a-z][a-z\d-]{0,60}-[b-df-hj-np-tv-xz2-9]{5}(?![\w-])"  # Kubernetes' suffixes have no vowels
    r"|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b,?|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?=[ /]+\d)"
    r"|\b\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M)?|^[IWEF]\d{4}(?= \d)|/(?:tmp|var/folders)/\S+|(?<=\w)\?\w+=[^\s\"']*"
    rf"|(?i:(?<![\w.])\d+(?:\.\d+)? ?{_UNIT})"
)
_STATUS = (
    r"\b(?:status|status_?code|code|errno|sqlstate|http(?:/[\d.]+)?)[\"':= (\[]{1,4}(?:\d[\dA-Z]{4}|\d{1,4})(?![\w:-])"
    r"|\b(?:\w*error|answer(?:s|ed)|return(?:s|ed)|responded with|got)[: ]{1,2}[1-5]\d\d(?![\w-]|[.,/]\d| \w+s\b| of)"
    r"|(?<![\w.:-])[45]\d\d(?=:? (?:bad|unauthorized|forbidden|not found|conflict|too many|internal|service|gateway))"
    r"|(?-i:\b[A-Z]{1,5}-?\d{4,5}\b|\bERROR \d{4}(?= \())"
)
_MIGRATION = (
    r"(?<![\w.:+-])(?:[a-z_]+\.)?(?:0\d{2,4}(?![\w:-]|\.\d)|v?\d[\d.]*_+[a-z]\w*)"
    r"|\b(?:migration|changeset)[\"':= ]{1,3}[\w.]*\d\w*|\bversion \d+(?![\w.]\w)|\brevision\D{1,18}[\da-f]{12}\b"
)
_TABLE = r"\b(?:table|relation|column|index|constraint|view)[\"'`: ]{1,3}[a-z_][\w.]*"
_PATH = r"(?<![\w/:])/[a-z][\w./-]*"
_ITS_STATUS = r"[ :=>-]{1,4}[1-5]\d\d(?![\w.,/-])"
_HOST = re.compile(r"(://[^/\s]+)(?=/)")
_SNAKE_CASE = r"\b(?!(?:req|pg_temp|pg_toast)_)[a-z]+(?:_[a-z]+)*_(?:[a-z]\d{1,2}|20\d\d(?:_\d\d)*)(?:_[a-z]+)*\b"
_WORDS = re.compile(
    rf"(?i)(?P<name>{_STATUS}|{_MIGRATION}|{_TABLE}|{_SNAKE_CASE})|(?P<path>{_PATH}(?:{_ITS_STATUS})?)"
    r"|(?<![\w.:-])(?=[\w.:-]*\d)[\w.:-]+"
)
_ID_IN_PATH = re.compile(
    rf"(?i)(?<=/)(?:(?!0\d{{2,4}}\b)r?\d[\d.]*|v\d+\.[\d.]+|[a-z]+-\d+|{_HEX_ID}|[\da-f]{{8}}-[\da-f-]{{27}})(?![\w-])"
)
_RUN_OF_MARKS = re.compile(r"#(?:[\s,/+]*#)*(?: (\w+?)s?\b(?: (?:is|are|was|were|has|have)\b)?)?")

_UNDER_WAY = re.compile(r"(?i)\b(?:applying|migrating|running upgrade [\w, ]{0,80}->) (?:migration )?[\"'`]?([\w.]+\w)")
_STATEMENT = re.compile(
    r"\b(?:(?:ALTER|CREATE|DROP|LOCK) TABLE|UPDATE|INSERT INTO|DELETE FROM)(?: IF| NOT| EXISTS| ONLY)* (\S+)"
)


@lru_cache(maxsize=5000)
def steady(line: str) -> str:
    """Times, counts, ids and the like become `#`. A status, a path and a table's or migration's name stay."""
    line = _HOST.sub(r"\1 ", " ".join(line[:_LONGEST].split()))
    line = _WORDS.sub(_kept, _INCIDENTAL.sub("#", line))
    return _RUN_OF_MARKS.sub(lambda found: f"# {found[1] or ''}".strip(), line)


def subjects(output: str) -> list[str]:
    """The migration and the table that a tool last said it was working on. Its error often names neither."""
    return [name for pattern in (_UNDER_WAY, _STATEMENT) for name in pattern.findall(output.replace("...", " "))[-1:]]


def _kept(found: re.Match[str]) -> str:
    return _ID_IN_PATH.sub("#", found["path"]) if found["path"] else found["name"] or "#"
