"""Finds a known secret in a text, however a program has escaped, encoded or wrapped it.

The command supervisor imports this, so it imports only the standard library.
"""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from functools import cache
from html.entities import codepoint2name
from itertools import groupby
from urllib.parse import quote

# A line may end within margins, quotes and continuation marks. In JSON its end is escaped, as a colour is.
_MARGIN = r"""[ \t\\'"|│┃]"""
_BREAK = r"""(?:\n|(?<=\\)(?:r\\{1,4})?n)[\s\\'"|│┃>#]{0,200}"""
_COLOUR = r"(?:\\{1,4}+(?:u001[bB]|x1[bB]|033|e)|\^\[)\[[\d;]{0,30}[mK]"
_GAP = f"(?:{_MARGIN}{{0,200}}+{_BREAK}|(?:{_COLOUR}){{1,4}})?"
_HEX_GAP = r"(?:[\s:,%-]|\\{1,4}x|0x){0,40}"
# Quoting and wrapping add and change these: '\'' in a shell, '' in SQL, \\\" in nested JSON, a newline for a space.
_LOOSE = " \t\r\n'\"\\"
_SHORTEST_CORE = 6
_LONG = 200
_WORD = re.compile(r"[A-Za-z0-9]+")
_PIECE = re.compile(r"[A-Za-z0-9]{8,}")


def spans(secrets: Sequence[str], text: str) -> Iterator[tuple[int, int]]:
    """A pattern is slow to compile and to run, so each is used only if a plain search finds a part of it."""
    for spelling in _long_spellings(tuple(secrets)):
        while (start := text.find(spelling)) >= 0:
            yield start, start + len(spelling)
            text = text.replace(spelling, "\0" * len(spelling), 1)
    unwrapped = re.sub(f"{_BREAK}|{_COLOUR}", "", text)
    squeezed = text + re.sub(_MARGIN, "", unwrapped)
    digits = re.sub(r"[\s:,%\\-]+x?|0x", "", text.lower())
    for secret in secrets:
        patterns = [_escaped(secret)] if _longest_word(secret) in squeezed else []
        patterns += [_in_base64(code) for code, word in _base64(secret) if word in squeezed]
        if (code := _bytes(secret).hex()) in digits:
            patterns.append("(?i)" + _HEX_GAP.join(code))
        for pattern in patterns:
            yield from (match.span() for match in re.finditer(pattern, text))
    yield from _pieces(secrets, text)


@cache
def _long_spellings(secrets: tuple[str, ...]) -> list[str]:
    """The pattern for a whole key takes seconds to compile, and is not needed where the key stands unbroken."""
    long = [secret for secret in secrets if len(secret) > _LONG]
    return [*long, *(code for secret in long for code, _ in _base64(secret))]


def _pieces(secrets: Sequence[str], text: str) -> Iterator[tuple[int, int]]:
    """What is left of a secret that was cut short, or split over a table's cells. Only what reads as random counts."""
    known = " ".join(word for secret in secrets for word in _PIECE.findall(secret) if _is_random(word))
    if known:
        yield from (word.span() for word in _PIECE.finditer(text) if _is_random(word[0]) and word[0] in known)


def _is_random(word: str) -> bool:
    return not (word.isalpha() or word[1:] == word[1:].lower() or word == word.upper())


@cache
def _base64(secret: str) -> tuple[tuple[str, str], ...]:
    """Each with its longest word. A Kubernetes Secret holds a URL or JSON, and a registry's login is encoded twice."""
    texts = {secret, quote(_bytes(secret), safe=""), json.dumps(secret)[1:-1]}
    once = {code for text in texts for code in _alignments(text)}
    twice = {code for text in _alignments(secret) for code in _alignments(text)}
    return tuple((code, _longest_word(code)) for code in once | twice)


def _alignments(text: str) -> Iterator[str]:
    """The characters that depend on the text alone, for each of the three places at which it can start."""
    raw = _bytes(text)
    for offset, mixed in enumerate((0, 2, 3)):
        yield b64encode(bytes(offset) + raw).decode()[mixed : (offset + len(raw)) * 4 // 3]


def _in_base64(code: str) -> str:
    either = {"+": f"(?:-|{_character('+')})", "/": f"(?:_|{_character('/')})"}
    return _GAP.join(either.get(each, each) for each in code) + r"(?:[\w+/]{0,3}(?:=|%3[dD]){1,2})?"


@cache
def _escaped(secret: str) -> str:
    """No two neighbouring parts match the same text, or a search through blank lines would take for ever."""
    core = secret.strip(_LOOSE)
    runs = groupby(core if len(core) >= _SHORTEST_CORE else secret, _LOOSE.__contains__)
    return "".join(_loosely(len([*run])) if is_loose else _GAP.join(map(_character, run)) for is_loose, run in runs)


def _loosely(length: int) -> str:
    forms = "|".join(map(_encoded, _LOOSE))
    return rf"""(?>{forms}|{_COLOUR}|%2[bB]|(?<=\\)[nrt]|[\s'"\\+|│┃]){{1,{400 + 8 * length}}}"""


def _character(character: str) -> str:
    if _WORD.fullmatch(character):
        return character
    once = rf"(?:{_encoded(character)}|(?:\\{{1,4}}|%5[cC])?{re.escape(character)})"
    return f"{once}{{1,2}}" if character in "$%{}" else once


def _encoded(character: str) -> str:
    raw = _bytes(character)
    point = ord(character)
    utf16 = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    names = [f"#0*{point}", f"#x0*{point:x}", "apos" if character == "'" else codepoint2name.get(point, f"#{point}")]
    forms = [
        "".join(rf"(?:%(?:25){{0,2}}{byte:02x}|\\{{1,4}}(?:x{byte:02x}|{byte:03o}))" for byte in raw),
        "".join(rf"\\{{1,4}}u{half}" for half in utf16),
        rf"\\{{1,4}}(?:[xu]\{{?0*{point:x}\}}?)",
        f"&(?:amp;)?(?:{'|'.join(names)});",
    ]
    if not character.isascii():  # as a program in another locale prints it
        forms += [rf"[?\ufffd]{{1,{len(raw)}}}", re.escape(raw.decode("latin-1"))]
    return f"(?i:{'|'.join(forms)})"


@cache
def _longest_word(text: str) -> str:
    return max(_WORD.findall(text), key=len, default="")


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
