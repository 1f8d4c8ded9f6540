"""Failures that a reading from before the first change tells apart from passes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from twiceshy_core.review import backtest
from twiceshy_core.review.candidates import MOSTLY, TROUBLE, Candidate, Remedy, counted, slug
from twiceshy_core.review.conditions import FAILING, Condition, number
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import Hit, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.proposals import Backtest

_LEAST = 2  # tickets on either side, below which there is nothing to compare


class _Passes:
    """The trials that passed with one reading on record."""

    def __init__(self, reading: str, hits: Sequence[Hit]) -> None:
        self.reading = reading
        self.by_value: defaultdict[str, list[Hit]] = defaultdict(list)
        for hit in hits:
            if (value := hit.attempt.readings.get(reading)) is not None:
                self.by_value[value].append(hit)

    @cached_property
    def all(self) -> list[Hit]:
        return [hit for hits in self.by_value.values() for hit in hits]

    @cached_property
    def tickets(self) -> int:
        return tickets(self.all)

    def stopped_by(self, condition: Condition) -> list[Hit]:
        """A limit is only ever drawn outside the passes' range."""
        return self.by_value.get(condition.value, []) if condition.relation == "is" else []

    def conditions(self, failures: Sequence[Hit]) -> Iterator[Condition]:
        values = Counter(found for hit in failures if (found := hit.attempt.readings.get(self.reading)) is not None)
        for value, _ in values.most_common(1):
            if (condition := Condition(reading=self.reading, value=value)).is_about_a_fact or value == FAILING:
                yield condition
        if not self._range:
            return
        low, high = self._range
        amounts = {amount: value for value in values if (amount := number(value)) is not None}
        limits = []
        if below := [amount for amount in amounts if amount < low]:
            limits.append(Condition(reading=self.reading, relation="is at most", value=amounts[max(below)]))
        if above := [amount for amount in amounts if amount > high]:
            limits.append(Condition(reading=self.reading, relation="is at least", value=amounts[min(above)]))
        yield from (limit for limit in limits if self._surround(_caught(limit, failures)))

    @cached_property
    def _range(self) -> tuple[float, float] | None:
        amounts = [amount for value in self.by_value if (amount := number(value)) is not None]
        return (min(amounts), max(amounts)) if amounts else None

    def _surround(self, failures: Sequence[Hit]) -> bool:
        """A number that only ever grows, such as a build's, sets any recent failures apart and foretells nothing."""
        times = [hit.attempt.at for hit in failures]
        has_earlier = any(hit.attempt.at < max(times) for hit in self.all)
        return has_earlier and any(hit.attempt.at > min(times) for hit in self.all)


def foreseeable_failures(service: PlaybookHistory) -> Iterator[Candidate]:
    failures: defaultdict[str, list[Hit]] = defaultdict(list)
    for episode in service.episodes:
        for attempt in episode.attempts:
            if attempt.error:
                failures[attempt.error.key].append(Hit(episode, attempt))
    if not (recurring := [hits for hits in failures.values() if tickets(hits) >= _LEAST]):
        return
    names = {
        name for hits in recurring for hit in hits for name, value in hit.attempt.readings.items() if value == FAILING
    }
    passed = [
        Hit(each, each.attempts[-1]) for each in (*service.episodes, *service.promotions) if each.attempts[-1].passed
    ]
    readings = [_Passes(name, passed) for name in sorted({*service.playbook.facts, *filter(_is_a_check, names)})]
    for hits in recurring:
        found = (_candidate(service, each, hits, passes) for passes in readings for each in passes.conditions(hits))
        if best := max(filter(None, found), key=lambda each: (each.support, each.confidence), default=None):
            yield best


def _is_a_check(name: str) -> bool:
    return " " in name and not name.startswith("label:")


def _caught(condition: Condition, failures: Sequence[Hit]) -> list[Hit]:
    return [hit for hit in failures if condition.holds(hit.attempt.readings.get(condition.reading))]


def _candidate(
    service: PlaybookHistory, condition: Condition, failures: Sequence[Hit], passes: _Passes
) -> Candidate | None:
    caught = _caught(condition, failures)
    if tickets(caught) < _LEAST:
        return None
    stopped = passes.stopped_by(condition)
    confidence = tickets(caught) / (tickets(caught) + tickets(stopped))
    if confidence < MOSTLY or passes.tickets - tickets(stopped) < _LEAST:
        return None
    error = caught[-1].attempt.error
    assert error
    summary = f"In {counted(tickets(caught))}, {error.step} failed with {error} after a reading in which {condition}."
    subject = (condition.reading, condition.relation, condition.value if condition.relation == "is" else "")
    guide = Guide(
        name=slug(service.name, "stop if", *subject),
        kind="check",
        playbooks=(service.name,),
        text=f"In earlier tickets, {error.step} then failed with {error}.",
        stop_if=condition,
    )
    remedy = Remedy(
        "precheck",
        f"For {service.name}, stop before any change if {condition}",
        f"{summary} That is read before each trial anyway, so the trial could have failed with nothing changed. "
        "The records show that the two go together, and not that one causes the other.",
        guide,
        errors=(error.key,),
        backtest=_backtest(condition, failures, passes),
    )
    remarked = [Hit(hit.episode, hit.attempt, f"before it, {_as_read(condition, hit)}") for hit in caught]
    key = key_of(service.name, "foreseeable", *subject)
    return Candidate(key, "foreseeable_failure", (service.name,), summary, remarked, confidence, TROUBLE, remedy)


def _as_read(condition: Condition, hit: Hit) -> str:
    return f"{condition.reading} was {hit.attempt.readings[condition.reading][:100]!r}"


def _backtest(condition: Condition, failures: Sequence[Hit], passes: _Passes) -> Backtest:
    caught = _caught(condition, failures)
    stopped = passes.stopped_by(condition)
    own = {hit.episode.identity for hit in caught}
    others = [hit for hit in failures if hit.episode.identity not in own]
    unread = [hit for hit in others if condition.reading not in hit.attempt.readings]
    missed = tickets(hit for hit in others if condition.reading in hit.attempt.readings)
    says = (
        f"Going by the readings on record, it would have caught {counted(tickets(caught), 'failure')} before any "
        f"change, and stopped {tickets(stopped) or 'none'} of the {counted(passes.tickets)} that passed."
    )
    says += f" It would have missed the same error in {counted(missed)}." if missed else ""
    says += f" For {counted(tickets(unread), 'other failure')}, there is no reading." if unread else ""
    groups: dict[backtest.Group, Sequence[Hit]] = {"intercepted": caught, "altered": stopped, "unknown": unread}
    result = backtest.counting("mixed" if stopped else "clean", says, groups)
    return result.but(unchanged=passes.tickets - tickets(stopped))
