"""Text as stems, so that "Suspends the exporters" meets "suspend" and "export"."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_TOKEN = re.compile(r"[\w./-]+")
_COMPOUND = re.compile(r"[A-Za-z][_./][A-Za-z]|[a-z][A-Z]")
_QUANTITY = re.compile(r"(?<![\w.:-])(\d{1,12}(?:\.\d{1,6})?)(?![\d:-]) ?(ms|milli|mi?b|mi\b|gi?b|gi\b|s|m|h)?")
_OTHER_UNITS = {"ms": (0.001,), "milli": (0.001,), "s": (1000, 1 / 60), "m": (60,), "h": (60, 3600)}
_ARTICLES = frozenset({"a", "an", "the", "its", "their", "our", "s"})
# The stemmer would confuse these with everyday words: "setting" with "set", "locale" with "local".
_UNSTEMMED = frozenset({"setting", "locale", "paging", "documentation", "operator", "pooled", "requirement", "staging"})


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    if (singular := word.removesuffix("s")) in _UNSTEMMED:
        return singular
    import snowballstemmer  # it loads every language, and only a failure needs it

    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


@lru_cache(maxsize=10_000)
def stems(text: str) -> tuple[str, ...]:
    """`snake_case` and `CamelCase` are split. Articles are dropped, so a phrase matches with or without them."""
    words = (word.lower() for word in _WORD.findall(text))
    return tuple(_stem(word) for word in words if word not in _ARTICLES and len(word) < 40)


@dataclass(frozen=True)
class Words:
    """A text, ready to be searched for phrases."""

    stems: frozenset[str]
    identifiers: frozenset[str]
    """Names from code, such as `REDIS_URL` or `manifest.json`. Two texts rarely share one by chance."""
    _spaced: str

    @classmethod
    def of(cls, text: str) -> "Words":
        tokens = [token.strip("./-") for token in _TOKEN.findall(text)]
        # The second reading keeps "PgBouncer" and "OpenSearch" whole.
        readings = [[stem for token in tokens for stem in stems(case(token))] for case in (str, str.lower)]
        return cls(
            frozenset(readings[0] + readings[1]),
            frozenset(token.lower() for token in tokens if _COMPOUND.search(token)),
            " | ".join(f" {' '.join(reading)} " for reading in readings),
        )

    def among(self, phrases: Iterable[str]) -> set[str]:
        """The phrases that occur here, as stems."""
        stemmed = (" ".join(stems(phrase)) for phrase in phrases)
        return {phrase for phrase in stemmed if phrase and f" {phrase} " in self._spaced}


def quantities(text: str) -> frozenset[float]:
    """The numbers in a text. A duration also counts in other units: `2m0s` gives 2 and 120."""
    found: set[float] = set()
    for digits, unit in _QUANTITY.findall(text.lower()):
        factors = (1024,) if unit.startswith("g") else _OTHER_UNITS.get(unit, ())
        found |= {round(float(digits) * factor, 6) for factor in (1, *factors)}
    return frozenset(found)
