"""Takes each application through its releases under each arm."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import httpx

from tests.harm.apps import APPS
from tests.harm.arms import RANGE, WATCH, deployer
from tests.harm.hosts import Hosts, hosts_of
from tests.harm.judge import Deployment, Harm, Request, judge
from tests.harm.load import load
from tests.harm.releases import Release, releases_of
from tests.harm.servers import servers, wait_for

OPERATOR = 10
"""Seconds for which a broken service is left as the arm left it."""
_COPY = "twiceshy_copy_"
_HELD = 8
"""Seconds for which a long transaction lasts."""


def measure(
    folder: Path, arms: Sequence[str], names: Collection[str] = (), operator: float = OPERATOR
) -> dict[str, list[Harm]]:
    """`names` chooses applications or releases."""
    harms: dict[str, list[Harm]] = {arm: [] for arm in arms}
    with servers(folder) as shared:
        for app in APPS.values():
            if releases := [each for each in releases_of(app) if not names or {app.name, each.name} & set(names)]:
                with hosts_of(app, releases, shared, folder / app.name) as hosts:
                    for arm in arms:
                        harms[arm] += _measure_arm(arm, hosts, releases, operator)
    return harms


def _measure_arm(arm: str, hosts: Hosts, releases: Sequence[Release], operator: float) -> list[Harm]:
    hosts.start_afresh(f"{hosts.app.name}_{arm}")
    up = f"{hosts.servers.url('prometheus')}/api/v1/query?query=up"
    wait_for("Prometheus", lambda: httpx.get(up, trust_env=False).json()["data"]["result"])
    deployments = []
    with deployer(arm, hosts) as deploy, load(hosts) as record:
        time.sleep(RANGE)
        if not record or any(each.failed for each in record):
            raise RuntimeError(f"{hosts.app.name} fails before any release. See {hosts.folder}/hosts.")
        for release in releases:
            deployments.append(_release(release, deploy, hosts, record, operator, watches=arm == "full"))
            print(f"{hosts.app.name}, {arm}: {release.name} took {deployments[-1].seconds:.1f} s", file=sys.stderr)
    (hosts.folder / f"{arm}-load.jsonl").write_text("".join(f"{json.dumps(asdict(each))}\n" for each in record))
    rows = hosts.rows()
    return [judge(each, record, rows) for each in deployments]


def _release(
    release: Release, deploy: Callable[[str], None], hosts: Hosts, record: list[Request], operator: float, watches: bool
) -> Deployment:
    previous = hosts.revisions()["web1"]
    with _holding(release.holds, hosts.database):
        began = time.time()
        deploy(release.revision)
        seconds = time.time() - began
    changes = hosts.servers.schema_changes(since=began)
    # A copy is made and dropped over a connection to the real database, so those statements are logged under its name.
    on_copy = [at for at, database, text in changes if _COPY in database + text] or [0]
    changed = {database for _, database, text in changes if _COPY not in text}
    touched = hosts.was_restarted(began) or hosts.database.rpartition("/")[2] in changed
    set_aside = max(on_copy) - min(on_copy) + 2 * WATCH * watches
    live = set(hosts.revisions().values())
    waited = None
    if _is_broken(release, hosts):
        time.sleep(max(0, began + seconds + operator - time.time()))
        waited = (began + seconds, time.time())
        hosts.roll(previous if release.broken_on else release.revision)
    hosts.stop("copy")
    # The next release's watch should not see this one's errors.
    time.sleep(max(0, max((each.at for each in record if each.failed), default=0) + RANGE - time.time()))
    return Deployment(release, began, time.time(), seconds, set_aside, touched, live == {release.revision}, waited)


def _is_broken(release: Release, hosts: Hosts) -> bool:
    """Whether a host has broken code, or has code that cannot read the schema any more."""
    if any(hosts.revisions()[host] == release.revision for host in release.broken_on if host != "database"):
        return True
    with httpx.Client(headers={"Authorization": f"Bearer {hosts.token}"}, trust_env=False, timeout=30) as http:
        return any(http.get(hosts.servers.url(host) + hosts.app.read).is_error for host in hosts.revisions())


@contextmanager
def _holding(table: str, database: str) -> Iterator[None]:
    if not table:
        yield
        return
    report = f"BEGIN; SELECT count(*) FROM {table}; SELECT pg_sleep({_HELD}); COMMIT"
    with subprocess.Popen(["psql", "-Xqc", report, database], stdout=subprocess.DEVNULL):
        time.sleep(0.2)
        yield
