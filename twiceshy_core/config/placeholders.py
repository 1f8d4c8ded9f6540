"""`{name}` in a playbook's commands, URLs and checks."""

import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|\{([A-Za-z_]\w*)\}")


def names_in(*templates: str) -> set[str]:
    return {match[2] for template in templates for match in _PLACEHOLDER.finditer(template) if match[2]}


def fill(template: str, values: Mapping[str, str]) -> str:
    """Substitute in one pass, so that a value that looks like a placeholder stays text."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], template)


def escape(text: str) -> str:
    """The template that `fill` turns into this very text."""
    return re.sub(r"\{[A-Za-z_]\w*\}", r"{\g<0>}", text)
