"""Splits Markdown into headings, code and prose. What a reader would not see, or would take as quoted, is left out."""

import re
from typing import Literal, NamedTuple

_FENCE = re.compile(r" {0,8}(`{3,}(?!.*`)|~{3,}) *(\w*).*")
_HEADING = re.compile(r" {0,3}#{1,6} (.*)")
_LOOK_ALIKES = str.maketrans({"\xa0": " ", "\ufeff": None, "\u200b": None, "\r": "\n"})
_LOOK_ALIKES |= dict.fromkeys(range(0xD800, 0xE000))  # half an emoji, which JSON can carry and UTF-8 cannot


class Block(NamedTuple):
    kind: Literal["heading", "code", "prose"]
    text: str
    language: str = ""


def blocks(markdown: str) -> list[Block]:
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", markdown.replace("\r\n", "\n").translate(_LOOK_ALIKES))
    lines = iter(text.expandtabs(4).split("\n"))
    found = []
    prose = list[str]()
    for line in lines:
        if fence := _FENCE.fullmatch(line):
            code = []
            for inner in lines:
                if inner.strip().startswith(fence[1]) and not inner.strip(fence[1][0] + " "):
                    break
                code.append(inner)
            block = Block("code", "\n".join(code), fence[2].lower())
        elif heading := _HEADING.fullmatch(line):
            block = Block("heading", heading[1].strip("# "))
        else:
            prose += [] if line.lstrip().startswith(">") else [line.rstrip()]
            continue
        found += [Block("prose", "\n".join(prose)), block]
        prose = []
    return [*found, Block("prose", "\n".join(prose))]
