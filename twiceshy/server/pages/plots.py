"""Where the report's marks go. Positions are percentages, so a plot fills any width and its text keeps its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import floor, log10

from twiceshy.server.pages.rendering import STATIC, TEMPLATES
from twiceshy_core.measures import wording
from twiceshy_core.measures.figures import Scorecard
from twiceshy_core.measures.scope import following
from twiceshy_core.measures.statistics import Estimate
from twiceshy_core.measures.tally import Tally
from twiceshy_core.measures.wording import Measure

LATEST = 40
LESSONS = 10
_SPANS = (2, 10, 20, 60, 240, 600, 1200, 3600, 4 * 3600, 8 * 3600, 24 * 3600)  # whose halves read well too


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    low: float
    high: float
    says: str


@dataclass(frozen=True)
class Plot:
    marks: list[Mark]
    across: dict[float, str]
    up: dict[float, str]
    """Labels by position."""


def plot(measure: Measure, points: Sequence[tuple[str, Estimate]], labels: int = 10, top: float | None = None) -> Plot:
    """Each point is a dot with its interval. An interval that outgrows the dots' scale runs off the top."""
    known = [(index, name, each, each.value) for index, (name, each) in enumerate(points) if each.value is not None]
    highest = max((min(each.high or value, 2 * value) for *_, each, value in known), default=0)
    ceiling = top or _ceiling(measure, highest)

    def x(index: int) -> float:
        return round(100 * (index + 0.5) / len(points), 2)

    def y(value: float | None, otherwise: float) -> float:
        return round(100 * (1 - min(1, (otherwise if value is None else value) / ceiling)), 2)

    step = -(-len(points) // labels) or 1
    return Plot(
        marks=[
            Mark(x(index), y(value, 0), y(each.low, value), y(each.high, value), f"{name}: {measure.told(each)}")
            for index, name, each, value in known
        ],
        across={x(index): points[index][0] for index in range((len(points) - 1) % step // 2, len(points), step)},
        up={100 - 50 * half: measure.write(ceiling * half / 2).removesuffix(".00") for half in range(3)},
    )


def over_time(measure: Measure, card: Scorecard) -> Plot | None:
    """A period with no runs keeps its place. There is no plot of a single dot, or of nothing but zeros."""
    points = []
    day = min(card.periods)
    while day <= max(card.periods):
        found = measure.of(card.periods[day]) if day in card.periods else Estimate()
        points.append((wording.period_name(card.period, day), found))
        day = following(card.period, day)
    drawn = plot(measure, points, 3, 1 if measure is wording.FIRST_TRY else None)
    return drawn if len(drawn.marks) > 1 and any(each.value for _, each in points) else None


def curve(measure: Measure, values: Sequence[Estimate]) -> Plot:
    return plot(measure, [(str(number), each) for number, each in enumerate(values, 1)], top=1)


def context(card: Scorecard, latest: Sequence[Tally]) -> dict[str, object]:
    applied = [lesson for lesson in card.lessons if lesson.applied]
    return {"card": card, "latest": latest, "lessons": applied, "w": wording, "over_time": over_time, "curve": curve}


def document(card: Scorecard, latest: Sequence[Tally], now: datetime) -> str:
    """The page as one file. It is ASCII, so that it survives any terminal's encoding."""
    style = (STATIC / "style.css").read_text("utf-8")
    html = TEMPLATES.get_template("report_file.html").render(context(card, latest), style=style, now=now, link=None)
    return html.encode("ascii", "xmlcharrefreplace").decode()


def _ceiling(measure: Measure, highest: float) -> float:
    if measure is wording.WAIT:
        return next((each for each in _SPANS if each >= highest), 4 * 86400 * (highest // (4 * 86400) + 1))
    if measure.write is wording.percent:
        return next(each for each in (0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 1) if each >= highest)
    size = 10.0 ** floor(log10(highest or 1))
    return next(each * size for each in (1, 2, 4, 6, 8, 10) if each * size >= highest)
