"""Outside text, in an error's message."""

import re


def quoted(text: str, limit: int = 200) -> str:
    """Whole or not at all, because redaction does not recognise half a secret, nor one behind an escaped newline."""
    return repr(re.sub(r"[\t\r\n]", " ", text)) if len(text) <= limit else f"a text of {len(text):,} characters"
