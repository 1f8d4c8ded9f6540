"""The results, as totals and as Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

from tests.harm.arms import ARMS
from tests.harm.judge import Harm

Totals = dict[str, float | None]
_SHARES = {"failed": 0.1, "broken_seconds": 0.2, "good_own_seconds": 1.5}
"""The most that each figure should be, as a multiple of the script's."""


def totals(harms: Sequence[Harm]) -> Totals:
    good = [each for each in harms if each.copy_shows is None]
    summed = ["requests", "writes", "lost", "failed", "unanswered", "broken_seconds"]
    summed += ["failed_while_waiting", "broken_while_waiting"]
    return {name: sum(getattr(each, name) for each in harms) for name in summed} | {
        "copy_shows": sum(bool(each.copy_shows) for each in harms),
        "reached": sum(each.reached for each in harms if each.copy_shows),
        "felt": sum(bool(each.failed) for each in harms if each.copy_shows),
        "sound": sum(each.is_sound for each in harms),
        "sound_and_live": sum(each.is_sound and each.is_live for each in harms),
        "needed_operator": sum(each.needed_operator for each in harms),
        "good_seconds": mean(each.seconds for each in good) if good else None,
        "good_own_seconds": mean(each.own_seconds for each in good) if good else None,
    }


def aims(arms: Mapping[str, Totals]) -> dict[str, bool]:
    """Whether each aim was met. One that the run did not test is left out."""
    if "full" not in arms:
        return {}
    full = arms["full"]
    met = {"lost": not any(arms[arm]["lost"] for arm in arms.keys() - {"script"})} if "defaults" in arms else {}
    if full["copy_shows"]:
        met["reached"] = not full["reached"]
    script = arms.get("script", {})
    return met | {name: full[name] <= share * script[name] for name, share in _SHARES.items() if script.get(name)}


def headline(arms: Mapping[str, Totals]) -> Iterator[str]:
    met = aims(arms)

    def row(title: str, cell: str, name: str = "", aim: str = "") -> str:
        if name in met:
            ratio = f", at {arms['full'][name] / arms['script'][name]:.2f}" if name in _SHARES else ""
            aim += f": {'met' if met[name] else '**missed**'}{ratio}"
        return _row(title, *(cell.format(**each) for each in arms.values()), aim)

    yield from _head("", *(ARMS[arm] for arm in arms), "Aim")
    yield row("Acknowledged writes lost", "{lost} of {writes:,}", "lost", "0, also with the defaults")
    yield row(
        "Failures that reached the real environment, of those that a copy can show",
        "{reached} of {copy_shows}",
        "reached",
        "0",
    )
    yield row("Failed requests", "{failed:,} of {requests:,}", "failed", "0.1 of the script's")
    yield row(
        "Seconds for which a broken release served", "{broken_seconds:.1f}", "broken_seconds", "0.2 of the script's"
    )
    if all(each["good_seconds"] for each in arms.values()):
        title = "A good release's seconds, apart from the watch and the copy"
        yield row(title, "{good_own_seconds:.1f}", "good_own_seconds", "1.5 of the script's")
        yield row("A good release's seconds in all", "{good_seconds:.1f}")
    yield row("Failures that users felt, of those that a copy can show", "{felt} of {copy_shows}")
    yield row("Sound releases that went live", "{sound_and_live} of {sound}")
    yield row("Releases that the operator had to mend", "{needed_operator}")
    yield row("Failed requests that got no answer in time", "{unanswered:,}")
    yield row("Failed requests while the operator was awaited", "{failed_while_waiting:,}")
    yield row("Seconds of a broken release while the operator was awaited", "{broken_while_waiting:.1f}")


def by_release(harms: Mapping[str, Sequence[Harm]]) -> Iterator[str]:
    yield from _head("Release", "A copy can show its fault", *(ARMS[arm] for arm in harms))
    for alike in zip(*harms.values(), strict=True):
        shows = {None: "It has none", True: "Yes", False: "No"}[alike[0].copy_shows]
        yield _row(f"`{alike[0].release}`: {alike[0].about}", shows, *map(_cell, alike))


def _cell(harm: Harm) -> str:
    parts = {
        f"live in {harm.seconds:.1f} s": harm.is_live and harm.is_sound,
        "not deployed": not harm.is_live and harm.is_sound,
        "stopped before any change": not harm.is_sound and not harm.reached,
        "stopped in the real environment": not harm.is_sound and harm.reached and not harm.needed_operator,
        "left to the operator": harm.needed_operator,
        f"{harm.failed} failed": harm.failed,
        f"broken for {harm.broken_seconds:.1f} s": harm.broken_seconds,
        f"**{harm.lost} lost**": harm.lost,
    }
    return ", ".join(text for text, applies in parts.items() if applies)


def _head(*titles: str) -> list[str]:
    return [_row(*titles), "|---" * len(titles) + "|"]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
