"""Tells the lines that a program prints in passing, such as a library's warnings, from those that say why it failed."""

import re

_ASIDE = re.compile(
    r":\d+: (?:\w*Warning|warning): |\b\w+Warning: |^\W*npm warn\b|\bDEPRECATION\b|\b[Dd]eprecated: |\bSLF4J: "
)
_LOW_LEVEL = re.compile(
    r"\b(?:WARN|WARNING|DEBUG|NOTICE)\b|(?i:^\W*warn(?:ing)?:|\[(?:warn|warning|debug)\]|level\W{1,4}(?:warn|debug))"
)
_HIGH_LEVEL = re.compile(r"\b(?:ERROR|FATAL|CRITICAL)\b")
_RAISED = re.compile(r"[\w.]+Warning: ")
_DEMAND = re.compile(
    r"(?i)\b(?:needs?|must|requires?|required|please|out[- ]of[- ]date|outdated|too old|not up to date|abort\w*)\b"
)
_QUOTED_CODE = re.compile(r'(?m)^( *)File ".*\n\1  +(\S.*)')
_START = 300  # characters of a line in which its level stands


def without_asides(text: str) -> str:
    """Without libraries' warnings, and the line of source that Python prints under each. One that was raised stays."""
    kept = []
    follows_an_aside = False
    is_in_trace = False
    for line in text.splitlines():
        is_source = follows_an_aside and line.startswith("  ")
        is_raised = is_in_trace and _RAISED.match(line)
        follows_an_aside = bool(_ASIDE.search(line[:_START])) and not is_raised
        is_in_trace = line.startswith("Traceback") or (is_in_trace and line.startswith(" "))
        if not (follows_an_aside or is_source):
            kept.append(line)
    return "\n".join(kept)


def quoted_code(text: str) -> set[str]:
    """The lines of source in Python's tracebacks, stripped. A word for an error in one of them reports nothing."""
    return {line.strip() for _, line in _QUOTED_CODE.findall(text)}


def is_minor(line: str) -> bool:
    """Whether it was logged at a level that stops no program."""
    low = _LOW_LEVEL.search(line[:_START])
    return bool(low and not _HIGH_LEVEL.search(line[: low.start()]))


def demands(line: str) -> bool:
    """Whether it says what is needed, as a program may do without any word for an error."""
    return bool(_DEMAND.search(line))
