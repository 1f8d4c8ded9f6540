"""Jira's rich text, as wiki markup or as ADF, turned into as much Markdown as it takes to read a ticket."""

import re
from textwrap import indent
from typing import Any

_CODE = re.compile(r"(?s)\{(code|noformat)(?::(\w{0,20})[^{}\n]{0,200})?\}(.*?)(?:\{\1\}|\Z)")
_WIKI = (
    (r"(?s)\{quote\}.*?(?:\{quote\}|\Z)|(?m:^bq\. [^\n]*)", ""),
    (r"\{(?:color|panel)(?::[^{}\n]{0,200})?\}", ""),
    (r"(?m)^([*#-]{1,6}) ", lambda item: "  " * (len(item[1]) - 1) + "- "),
    (r"(?m)^h[1-6]\. ", "### "),
    (r"\{\{(?:\{\})?([^{}\n]{1,300})(?:\{\})?\}\}", r"`\1`"),
    (r"\{([*_])\}", r"\1"),
    (r"\[([^|\[\]\n]{1,300})\|[^\[\]\n]{1,1000}\]", r"\1"),
    (r"\\\\", "\n"),
    (r"\\([^\w\s]|_)", r"\1"),
)
_MAX_DEPTH = 30


def as_markdown(text: object) -> str:
    if not isinstance(text, str):
        return _adf(text, 0)
    markdown = ""
    at = 0
    for code in _CODE.finditer(text):
        language = (code[2] or "").lower()
        # Jira's editor calls a block Java unless told otherwise.
        markdown += _wiki(text[at : code.start()]) + _fenced(
            code[3], "" if language in ("java", "none", "title") else language
        )
        at = code.end()
    return markdown + _wiki(text[at:])


def _wiki(text: str) -> str:
    for pattern, replacement in _WIKI:
        text = re.sub(pattern, replacement, text)
    return text


def _fenced(code: str, language: str) -> str:
    return f"\n~~~~~~{language}\n{code}\n~~~~~~\n"


def _adf(node: Any, depth: int) -> str:
    if not isinstance(node, dict) or depth > _MAX_DEPTH:
        return ""
    children = node.get("content")
    parts = [_adf(child, depth + 1) for child in children] if isinstance(children, list) else []
    inner = "".join(parts)
    match node:
        case {"type": "text", "marks": list(marks)} if {"type": "strike"} in marks:
            return ""
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "hardBreak"}:
            return "\n"
        case {"type": "heading"}:
            return f"### {inner}\n"
        case {"type": "codeBlock", "attrs": {"language": str(language)}} if language not in ("none", "plaintext"):
            return _fenced(inner, language)
        case {"type": "codeBlock"}:
            return _fenced(inner, "")
        case {"type": "blockquote"}:
            return indent(inner, "> ")
        case {"type": "listItem"}:
            return "- " + indent(inner, "  ").lstrip()
        case {"type": "taskItem", "attrs": {"state": state}}:
            return f"- [{'x' if state == 'DONE' else ' '}] {inner}\n"
        case {"type": "tableRow"}:
            return f"| {' | '.join(' '.join(cell.split()) for cell in parts)} |\n"
        case {"type": "paragraph"}:
            return f"{inner}\n"
        case {"attrs": {"text": str(text)}} | {"attrs": {"url": str(text)}}:  # a mention, a status or a link's card
            return text
    return inner
