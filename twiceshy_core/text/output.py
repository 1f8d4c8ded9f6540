"""A program's output as a person would read it in a terminal. The supervisor imports this, so it imports little."""

import re

_TO_MARGIN = r"(?:\r|\x1b\[[01]?G)"
# What a spinner or a progress bar wrote and then wiped from its line.
_ERASED = re.compile(rf"^.*(?:{_TO_MARGIN}\x1b\[[02]?K|\x1b\[2K{_TO_MARGIN})", re.MULTILINE)
_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor movements
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # titles, links and other strings for the terminal
    r"|\x1b[ -/]*[0-~]"
)
_RETURNS = re.compile(r"\r+\n?")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")


def clean(text: str) -> str:
    """With no control characters but tabs and newlines. A bare carriage return ends a line, so no error is lost."""
    if "\x1b" in text or "\x9b" in text:
        text = _ESCAPE.sub("", _ERASED.sub("", text))
    if "\b" in text:
        text = _backspaced(text)
    return _CONTROLS.sub("", _RETURNS.sub("\n", text))


def _backspaced(text: str) -> str:
    kept: list[str] = []
    for character in text:
        if character != "\b":
            kept.append(character)
        elif kept and kept[-1] not in "\r\n":
            kept.pop()
    return "".join(kept)
