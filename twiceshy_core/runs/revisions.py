"""Where a text names a revision."""

import re

# 1.1 is not in 1.10, 2.1.1, 1.1.2 or 1.1-rc1.
_START = r"(?<![^\W_])(?<!\d[.-])"
_END = r"(?![^\W_])(?![.+~_-][^\W_])"
# A SHA may also follow a version, as in 1.4-a1b2c3d and in what `git describe` prints.
_SHA_START = r"(?:(?<![^\W_])|(?<=\d-g))"
_SHORTEST = 7
_SHA = r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}|(?=\d*[a-fA-F])[0-9a-fA-F]{7,64}"


def is_sha(text: str) -> bool:
    """Digits alone are a date or a build's number, in which a prefix means nothing."""
    return bool(re.fullmatch(_SHA, text))


def pattern(revision: str, around: tuple[str, ...] = ("", ""), other: str | None = None) -> str:
    """Matches the revision between the texts `around` it. A short form that `other` shares proves nothing."""
    forms = _forms(revision)
    if other and is_sha(revision):
        forms = f"(?:{re.escape(revision)}|(?!{_forms(other)}(?![^\\W_])){forms})"
    start = "" if around[0] else _SHA_START if is_sha(revision) else _START
    return start + forms.join(map(re.escape, around)) + ("" if around[-1] else _END)


def are_same(one: str, other: str) -> bool:
    return bool(re.fullmatch(_forms(one), other))


def is_named(revision: str, text: str) -> bool:
    """Whether a text such as `app:1.4`, `v1.4` or `releases/1.4.tar.gz` stands for the revision."""
    start = _SHA_START if is_sha(revision) else _START
    return bool(revision and re.search(rf"{start}v?{_forms(revision)}(?:{_END}|\.(?:tar|tgz|zip|jar|war)\b)", text))


def alike(revision: str, text: str) -> list[str]:
    """The words of a text that could be other revisions of the same service, each once."""
    return list(dict.fromkeys(re.findall(f"{_START}(?:{_shape(revision)}){_END}", text)))


def is_alike(revision: str, text: str) -> bool:
    return bool(re.fullmatch(_shape(revision), text))


def _shape(revision: str) -> str:
    if is_sha(revision):
        return "[0-9a-fA-F]{7,64}"
    parts = re.findall(r"[^\W_]+|.", revision)
    return "".join("[0-9a-f]{7,64}" if is_sha(part) else re.sub(r"\d+", r"\\d+", re.escape(part)) for part in parts)


def _forms(revision: str) -> str:
    """A SHA may be shown shorter or longer than a ticket writes it."""
    if is_sha(revision):
        shorter = "|".join(revision[:length] for length in range(len(revision) - 1, _SHORTEST - 1, -1))
        return f"(?i:{revision}[0-9a-f]*{'|' * bool(shorter)}{shorter})"
    if revision.isdecimal() and _SHORTEST <= len(revision) < 40:  # one short SHA in thirty has no letter
        return f"{revision}(?:[0-9a-f]{{{40 - len(revision)}}})?"
    return re.escape(revision)
