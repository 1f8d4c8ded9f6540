import pytest

from tests.support.samples import failure
from twiceshy_core.runs.failures import Failure

LOCKED = "psycopg.errors.LockNotAvailable: canceling statement due to lock timeout"


@pytest.mark.parametrize(
    ("shape", "one", "other"),
    [
        ("error: pod {} is not ready", "web-xkqlp", "web-zzwrt"),
        ("error: {} was evicted", "web-7f9c6d8b4-xkqlp", "web-bcdfghjklm-zzwrt"),
        ("error: {} was evicted", "web-xkqlp", "web-z2wrt"),
        ('Error from server: pods "{}" not found', "web-abcde", "web-fghij"),
        ("error: pod/{} crashed", "db-0", "db-1"),
        ("error: {} not ready", "1 replica is", "12 replicas are"),
        ("error: {} are invalid", "999 rows", "1,204 rows"),
        ("error: {} are invalid", "404 rows", "503 rows"),
        ("error: {} checks failed", "2", "3"),
        ("query failed: returned {} rows", "404", "17"),
        ("failed: {} pods ready", "0/3", "2/3"),
        ("failed on table {}", "orders (17 rows)", "orders (3 rows)"),
        ("timed out after {}", "900ms", "2 seconds"),
        ("timed out after {}", "59.8s", "1m2.5s"),
        ("timed out after {}", "0:00:59", "0:01:02.004"),
        ("{} error: refused", "Mon Nov 30 11:59:58 PM UTC 2026", "Tue Dec  1 12:00:03 AM UTC 2026"),
        ("{} error: refused", "2026-01-01T10:00:00.0042+0100", "2026-01-02T11:30:07.9001+0100"),
        ("{} error: refused", "2026-01-01 10:00:00,042", "2026-01-01 10:00:01,007"),
        ("{} 1 main.go:12] error: refused", "E1229 10:00:00.000001", "E1230 10:00:07.000002"),
        ("[{}] error: refused", "31/Jan/2026:23:59:59 +0000", "01/Feb/2026:00:00:01 +0000"),
        ("error: dial {}: refused", "10.0.0.1:5432", "10.0.0.17:41000"),
        ("error: port {} is taken", "443", "8080"),
        ("ERROR {} worker died", "[4242]", "[977]"),
        ("error: process {} died", "404", "50321"),
        ("error: broken (request id: {})", "abcdefgh", "ZyXwVuTs"),
        ('{{"error": "broken", "requestId": "{}"}}', "deadbeef", "0042_af"),
        ("error: broken, see {}", "req_8f3a9c", "req_b7"),
        ("error: broken [{}]", "0e8400e2-9b41-4d4a-a716-446655440000", "f47ac10b-58cc-4372-a567-0e02b2c3d479"),
        ("error: GET /orders/{} failed", "17", "90210"),
        ("error: GET /orders?token={} failed", "abc", "xyz"),
        ("error: cannot open /tmp/{}/env.py", "tmpabcd", "tmpwxyz"),
        ("error: cannot open /srv/releases/{}/app.py", "20260101100000", "20260101100500"),
        ("error: cannot open /srv/builds/{}/app.py", "run-41", "run-42"),
        ("error: container {} died", "shop_web_1", "shop_web_2"),
    ],
)
def test_what_is_incidental_makes_no_difference(shape, one, other):
    assert failure(shape.format(one)).signature == failure(shape.format(other)).signature
    assert failure(logs=shape.format(one)).signature == failure(logs=shape.format(other)).signature


@pytest.mark.parametrize(
    ("shape", "one", "other"),
    [
        ("error: migration {} failed", "0042", "0043"),
        ("error: migration {} failed", "42", "43"),
        ("error: {} failed", "0042", "0043"),
        ("error: {} failed", "shop.0042_auto", "shop.0043_auto"),
        ("error: {} failed", "V4.2__orders.sql", "V4.3__orders.sql"),
        ("error: {} failed", "20260101100000_orders", "20260102100000_orders"),
        ("error in db/migrations/{}.sql", "0042", "0043"),
        ("error in /app/migrations/{}.sql", "0042", "0043"),
        ("Can't locate revision identified by '{}'", "ae1027a6acf0", "1975ea83b712"),
        (f"  Applying shop.{{}}...Traceback (most recent call last):\n{LOCKED}", "0042_tax", "0043_tax"),
        (f"INFO  Running upgrade a1 -> {{}}, add tax\n{LOCKED}", "a2", "a3"),
        (f"{LOCKED}\n[SQL: ALTER TABLE {{}} ADD tax int]", "orders", "invoices"),
        ('ERROR: relation "{}" does not exist', "orders2", "orders3"),
        ("error: cannot lock {}", "events_2025", "events_2026"),
        ("error: upstream answered {}", "502", "503"),
        ("error: HTTP/1.1 {}", "401", "403"),
        ("curl: (22) The requested URL returned error: {}", "404", "500"),
        ("error: GET /orders {}", "500", "503"),
        ('error: "GET /orders HTTP/1.1" {} 17', "500", "503"),
        ('{{"error": true, "status": {}}}', "429", "503"),
        ("error: {}", "ORA-00904", "ORA-00942"),
        ("error: GET {} failed", "/v1/orders", "/v2/orders"),
        ("error: http://10.0.0.1:8000{} failed", "/v1/orders", "/v2/orders"),
    ],
)
def test_a_status_a_path_a_table_or_a_migration_does(shape, one, other):
    assert failure(shape.format(one)).signature != failure(shape.format(other)).signature


def test_the_check_counts_but_not_how_often_it_failed():
    def of(headline):
        return Failure(step="smoke", headline=headline, output="Service Unavailable", code=503).signature

    assert len({of(f"GET {path} answered 503") for path in ("/healthz", "/orders", "/orders/1", "/orders/2")}) == 4
    flapping = "passed at first, then failed {} rounds: GET /orders answered 503"
    assert of(flapping.format(1)) == of(flapping.format(3))


def test_only_the_last_migration_that_began_counts():
    last = f"Applying shop.0043_tax...\n{LOCKED}"
    assert failure(f"Applying shop.0042_fee... OK\n{last}").signature == failure(last).signature
