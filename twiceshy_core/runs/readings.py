"""What the `current` commands printed, where a step that runs on each target has a reading for each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

_ON = " on "  # no step's or target's name holds a space
_NAMED = 6


def key(step: str, target: str) -> str:
    return f"{step}{_ON}{target}"


def target_of(name: str) -> str | None:
    return None if name.startswith("flag ") else name.partition(_ON)[2] or None


def of_target(readings: Mapping[str, str], target: str) -> dict[str, str]:
    return {name.partition(_ON)[0]: value for name, value in readings.items() if target_of(name) == target}


def by_target(readings: Mapping[str, str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, value in readings.items():
        if target := target_of(name):
            found[target][name.partition(_ON)[0]] = value
    return dict(found)


def with_commonest(readings: Mapping[str, str]) -> dict[str, str]:
    """Such a step's own reading is the one that most targets have."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for values in by_target(readings).values():
        for step, value in values.items():
            counts[step][value] += 1
    return {step: count.most_common(1)[0][0] for step, count in counts.items()} | dict(readings)


def grouped(readings: Mapping[str, str]) -> dict[str, str]:
    """For a person: targets with the same value share an entry, and the commonest value has none of its own."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for target, values in by_target(readings).items():
        for step, value in values.items():
            alike[step, value].append(target)
    steps = {step for step, _ in alike}
    plain = {name: value for name, value in readings.items() if name not in steps and not target_of(name)}
    return plain | {key(step, listed(targets)): value for (step, value), targets in alike.items()}


def listed(targets: Sequence[str]) -> str:
    more = len(targets) - _NAMED
    return ", ".join(targets[:_NAMED]) + (f" and {more} more" if more > 0 else "")
