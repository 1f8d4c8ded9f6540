"""Where a watched check's marks go. Positions are percentages, as in the report's plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from twiceshy_core.messages.watches import span
from twiceshy_core.runs.watches import INFINITE, Point, Track, Watched, number

_DEPLOY = 8.0  # the value from before the release stands to its left


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    quality: str
    says: str


@dataclass(frozen=True)
class Chart:
    dots: list[Dot]
    lines: list[tuple[Dot, Dot]]
    limits: list[tuple[float, str]]
    up: dict[float, str]
    end: str
    deploy: float = _DEPLOY


def chart(watched: Watched, track: Track) -> Chart:
    """While the watch runs, the axis already reaches to where it should end."""
    before = track.value(track.was_failing or track.before)
    bounds = {name: value for name, value in (("max", track.ceiling), ("min", track.floor)) if value is not None}
    values = [*(point.value for point in track.points), before, *bounds.values()]
    low, high = _range([value for value in values if value is not None and abs(value) < INFINITE])
    to_come = watched.length - watched.watched_for if watched.result == "unfinished" else timedelta()
    end = max((track.points[-1].second if track.points else 0) + max(to_come.total_seconds(), 0), 0.1)

    def y(value: float | None) -> float:
        return 100 if value is None else round(100 * (high - min(max(value, low), high)) / (high - low), 2)

    def dot(point: Point) -> Dot:
        said = point.quality.replace("_", " ") if point.value is None else number(point.value)
        x = round(_DEPLOY + (100 - _DEPLOY) * point.second / end, 2)
        when = span(timedelta(seconds=point.second))
        return Dot(x, y(point.value), point.quality, f"{when} after the deploy: {said}")

    dots = [dot(point) for point in track.points]
    pairs = zip(pairwise(track.points), pairwise(dots), strict=True)
    lines = [ends for points, ends in pairs if all(point.value is not None for point in points)]
    if before is not None:
        dots.append(Dot(2, y(before), "bad" if track.was_failing else "good", f"before: {number(before)}"))
    return Chart(
        dots=dots,
        lines=lines,
        limits=[(y(value), f"{name} {number(value)}") for name, value in bounds.items()],
        up={y(value): f"{value:.3g}" for value in (low, high)} if track.is_metric else {},
        end=f"+{span(timedelta(seconds=end))}",
    )


def _range(values: Sequence[float]) -> tuple[float, float]:
    """From zero, unless that would flatten the values, as it would an availability of 0.999."""
    low = min(values, default=0)
    high = max(values, default=0)
    if low == high or 0 < low < high / 2:
        low = min(low, 0)
        high = max(high, 0)
    return low, high if high > low else 1
