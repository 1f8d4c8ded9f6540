"""A program's output as a person would read it in a terminal."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")


def clean(text: str) -> str:
    """Without colours, cursor movements, titles and links."""
    return _ESCAPE.sub("", text)
