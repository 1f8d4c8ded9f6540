"""Smoke checks that would have caught an incident."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from twiceshy_core.review import backtest
from twiceshy_core.review.candidates import Candidate, Remedy, counted, slug
from twiceshy_core.review.guides import Guide, has_check
from twiceshy_core.review.history import Hit, key_of, tickets
from twiceshy_core.review.incidents import OK, Answer, IncidentReadings
from twiceshy_core.review.playbook_history import PlaybookHistory

_NO_PATH = (
    "No path to check is known. Mark it again with a note that names one which is broken, such as /checkout, "
    "best of all while its revision is live."
)


class _Tried(NamedTuple):
    """One path, as it was tried after one incident."""

    path: str
    bad: list[Answer]
    good: list[Answer]

    @property
    def refutation(self) -> str | None:
        if failed := [each for each in self.good if each.status != OK]:
            return f"GET {self.path} fails on a good revision too: {failed[0]}."
        if self.bad and all(each.status == OK for each in self.bad):
            return f"GET {self.path} does not fail on the bad revision: {self.bad[0]}."
        return None

    @property
    def proof(self) -> tuple[Answer, Answer] | None:
        """From one environment, so that the difference is the revision's."""
        pairs = ((bad, good) for bad in self.bad for good in self.good if bad.environment == good.environment)
        return next((pair for pair in pairs if pair[0].status != OK), None)

    @property
    def promise(self) -> tuple[bool, ...]:
        return not self.refutation, bool(self.proof), bool(self.bad), bool(self.good)


def missing_checks(service: PlaybookHistory) -> Iterator[Candidate]:
    """Each incident calls for at most one, which is the best verified."""
    by_path: defaultdict[str, list[tuple[Hit, _Tried]]] = defaultdict(list)
    for episode in (*service.episodes, *service.promotions):
        if episode.broken:
            hit = Hit(episode, episode.attempts[-1])
            if best := max(
                _paths_tried(service.incidents.get(episode.run_id)), key=lambda each: each.promise, default=None
            ):
                by_path[best.path].append((hit, best))
            else:
                summary = f"{episode.ticket} passed its smoke test, and was an incident."
                yield _found(service, episode.identity, summary, [hit]).rejected("unsupported", _NO_PATH)
    yield from (_candidate(service, path, tried) for path, tried in by_path.items())


def _paths_tried(readings: IncidentReadings | None) -> Iterator[_Tried]:
    if not readings:
        return
    for path in readings.paths:
        answers = [each for each in readings.answers if each.path == path]
        yield _Tried(path, [each for each in answers if each.is_bad], [each for each in answers if not each.is_bad])


def _found(service: PlaybookHistory, subject: str, summary: str, hits: Sequence[Hit]) -> Candidate:
    return Candidate(key_of(service.name, "incident", subject), "incident", (service.name,), summary, hits, 1, 1)


def _candidate(service: PlaybookHistory, path: str, tried: Sequence[tuple[Hit, _Tried]]) -> Candidate:
    hit, best = max(reversed(tried), key=lambda each: each[1].promise)
    summary = f"{hit.episode.ticket} passed its smoke test, and was an incident that points to {path}."
    candidate = _found(service, path, summary, [hit for hit, _ in tried])
    if has_check(service.playbook, path):
        return candidate.rejected("handled", f"The smoke test already has GET {path}.")
    if best.refutation:
        return candidate.rejected("unsupported", best.refutation)
    if not best.good or (best.bad and not best.proof):
        seen = "".join(f" {each}." for each in best.bad if each.status != OK)
        return candidate.rejected("confirmed", f"GET {path} waits until it can be tried on a good revision.{seen}")
    verified = [hit for hit, each in tried if each.proof and not each.refutation]
    unverified = [hit for hit, _ in tried if hit not in verified]
    if proof := best.proof:
        says = f"It was tried for real. The bad revision {proof[0]}, and the good revision {proof[1]}."
        says += f" It is not verified for {counted(tickets(unverified), 'other incident')}." if unverified else ""
    else:
        says = f"Not verified: it was never tried on the bad revision, which may well pass it. {best.good[0]}."
    says += " It cannot be replayed over earlier deployments."
    text = f"It answers the incident of {hit.episode.ticket}." if proof else "It was never tried on the bad revision."
    name = slug(service.name, "smoke", path, key_of(path)[:4])
    return candidate.answered(
        Remedy(
            "smoke_check",
            f"Add GET {path} to {service.name}'s smoke test{'' if proof else ' (not verified on the bad revision)'}",
            f"{summary} With this check, a revision that does not answer {OK} there is rolled back, in every "
            "environment of the playbook.",
            Guide(name=name, kind="check", playbooks=(service.name,), text=text, smoke_check=path),
            backtest=backtest.counting(
                "clean" if proof else "not_enough_evidence", says, {"intercepted": verified, "unknown": unverified}
            ),
        )
    )
