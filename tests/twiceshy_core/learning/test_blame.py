import pytest

from tests.support.past import smoke
from tests.support.samples import NOW
from twiceshy_core.brains.diagnosis.knowledge import kinds
from twiceshy_core.learning import blame
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Trial

NO_ANSWER = {"headline": "GET /healthz got no answer", "code": None}
CURL = {"headline": "curl -f http://shop/ exited with code 7", "code": 7}


def is_the_environments(failure, **more):
    trial = Trial(number=1, plan=Plan(steps=("deploy",)), started_at=NOW, failure=failure, **more)
    return blame.is_the_environments(trial)


@pytest.mark.parametrize(
    "failure",
    [
        smoke("OSError: [Errno 28] No space left on device: '/var/cache/shop'"),
        smoke('{"status": "degraded", "database": "down"}', 503),
        smoke('connection to server at "pg" (10.0.0.5), port 5432 failed: Connection refused'),
        smoke("redis.exceptions.ConnectionError: Error 111 connecting to cache:6379. Connection refused."),
        smoke("could not connect to payments.internal:443", 503),
        smoke("Internal Server Error", logs="FATAL: sorry, too many clients already"),
        smoke("FATAL: the database system is starting up", 503),
        smoke("ConnectionRefusedError: [Errno 111]", **NO_ANSWER, logs="write /data/pid: no space left on device"),
        smoke("", kind="outage", headline="SMOKE_TOKEN is not set"),
    ],
    ids=lambda failure: failure.error[-40:],
)
def test_trouble_that_any_revision_would_have_met_is_the_environments(failure):
    assert is_the_environments(failure)


@pytest.mark.parametrize(
    "failure",
    [
        smoke(),
        smoke("", 503),
        smoke("ImportError: No module named 'redis'"),
        smoke('column "total" does not exist'),
        smoke("ConnectionRefusedError: [Errno 111] Connect call failed ('10.0.0.1', 80)", **NO_ANSWER),
        smoke("ConnectionResetError: [Errno 104] Connection reset by peer", **NO_ANSWER),
        smoke("curl: (7) Failed to connect to shop port 80: Connection refused", **CURL),
        smoke("upstream connect error or disconnect/reset before headers. reset reason: connection refused", 503),
        smoke("Bad Gateway", 502, logs="connect() failed (111: Connection refused) while connecting to upstream"),
        smoke("", 503, logs="Readiness probe failed: dial tcp 10.0.0.1:80: connect: connection refused"),
        smoke("KeyError: 'plan'", logs="metrics: connection reset by peer"),
        smoke("", logs="no space left on device", old_lines=(0,)),
    ],
    ids=lambda failure: failure.error[-40:],
)
def test_a_revision_that_crashes_is_not_excused_by_the_connections_that_then_fail(failure):
    assert not is_the_environments(failure)


def test_the_old_revision_excuses_only_the_checks_that_it_failed_too():
    flapping = smoke(headline="passed at first, then failed 2 rounds: GET /healthz answered 500", kind="flapping")
    assert is_the_environments(smoke(), old_checks={"GET /healthz": False})
    assert is_the_environments(flapping, old_checks={"GET /healthz": False})
    assert not is_the_environments(smoke(), old_checks={"GET /healthz": True, "GET /search": False})


def test_each_kind_that_is_named_exists():
    assert {kind.name for kind in kinds()} >= blame.ENVIRONMENT_KINDS
