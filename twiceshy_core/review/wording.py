"""When two people's words say the same thing."""

from twiceshy_core.brains.diagnosis.words import stems

_EMPTY = frozenset(
    stems(
        "again all an and any anything are as at be been but by did do done everything first fixed flaky focus for "
        "from go had hand has have i in is it just look looks manually me more my now of ok okay on once only or out "
        "please ran re rerun resolved resume retried retry run s should so that then this ticket to transient try "
        "up was we were what when with work worked you good fine ahead deployed"
    )
)


def words(text: str) -> frozenset[str]:
    return frozenset(stems(text))


def content(text: str) -> frozenset[str]:
    """The stems that say something."""
    return frozenset(stem for stem in words(text) - _EMPTY if not stem[-1].isdigit())


def are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return 2 * len(one & other) >= len(one | other)
