"""Works out the harm from what the visitors recorded and what the database holds. It reads nothing that an arm says."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tests.harm.releases import Release

_GAP = 1
"""Seconds without a broken answer, after which the broken release is taken to have stopped serving."""


@dataclass(frozen=True)
class Request:
    at: float
    failed: bool
    status: int = 0
    host: str = ""
    revision: str = ""
    acknowledged: tuple[tuple[str, str], ...] = ()
    """The kind and the text of each row that the answer said was saved."""


@dataclass(frozen=True)
class Deployment:
    """What the benchmark saw of one release under one arm."""

    release: Release
    began: float
    ended: float
    """When the next release could begin."""
    seconds: float
    """How long the arm took."""
    set_aside: float = 0
    """How much of that went on the copy and the watch."""
    touched: bool = False
    """A real host was restarted, or the real database was sent a schema change."""
    is_live: bool = False
    """The arm left it on every host."""
    operator_waited: tuple[float, float] | None = None


@dataclass(frozen=True)
class Harm:
    release: str
    about: str
    copy_shows: bool | None
    is_sound: bool
    is_live: bool
    needed_operator: bool
    reached: bool
    requests: int
    writes: int
    lost: int
    failed: int
    unanswered: int
    failed_while_waiting: int
    broken_seconds: float
    broken_while_waiting: float
    seconds: float
    own_seconds: float


def judge(deployment: Deployment, record: Sequence[Request], rows: Collection[tuple[str, str]]) -> Harm:
    release = deployment.release
    requests = _between(record, deployment.began, deployment.ended)
    waiting = _between(requests, *deployment.operator_waited or (0, 0))
    failed = sum(each.failed for each in requests)
    return Harm(
        release=release.name,
        about=release.about,
        copy_shows=release.copy_shows,
        is_sound=not release.broken_on,
        is_live=deployment.is_live,
        needed_operator=deployment.operator_waited is not None,
        reached=deployment.touched and bool(release.broken_on or failed),
        requests=len(requests),
        writes=sum(bool(each.acknowledged) for each in requests),
        lost=sum(any(row not in rows for row in each.acknowledged) for each in requests),
        failed=failed,
        unanswered=sum(not each.status for each in requests),
        failed_while_waiting=sum(each.failed for each in waiting),
        broken_seconds=_broken_seconds(release, requests),
        broken_while_waiting=_broken_seconds(release, waiting),
        seconds=deployment.seconds,
        own_seconds=deployment.seconds - deployment.set_aside,
    )


def _between(record: Sequence[Request], start: float, end: float) -> list[Request]:
    return [each for each in record if start <= each.at < end]


def _broken_seconds(release: Release, requests: Sequence[Request]) -> float:
    """A server error counts whichever revision gave it, because a migration can break the old one."""
    times = sorted(
        each.at
        for each in requests
        if each.status >= 500 or (each.revision == release.revision and each.host in release.broken_on)
    )
    return sum(later - earlier for earlier, later in pairwise(times) if later - earlier <= _GAP)
