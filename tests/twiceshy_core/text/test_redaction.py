import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy_core.text.redaction import MAX_BYTES, Redactor

redact = Redactor.of({"PWD": "/srv/app/current", "DB_PASS": "open sesame", "DATABASE_URL": "mysql://a:in%21the-url@db"})
SHAPES = [
    "postgres://app:{}@db/app",
    "redis://:{}@cache",
    "amqp://app:x/{}@mq",
    "app:{}@tcp(db:3306)/app",
    "host=db password={} user=app",
    "Server=db;Pwd={};",
    '{{"api_key": "{}"}}',
    '"{{\\"password\\":\\"{}\\"}}"',
    "AWS_SECRET_ACCESS_KEY={}",
    "client_secret: {}",
    "Authorization: Basic {}",
    "deploy --token {} now",
    "curl -u app:{} x",
    "https://x/y?sig={}&b=1",
    "CREATE USER a PASSWORD '{}'",
    "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    "pass\x1b[0mword={}",
    "xoxb-{}",
    "ghp_{0}{0}{0}",
]


@given(
    st.sampled_from(SHAPES), st.from_regex(r"[0-9][A-Za-z0-9]{15,30}", fullmatch=True), st.text("ab \n", max_size=20)
)
def test_no_secret_survives(shape, secret, noise):
    assert secret not in redact(f"{noise} {shape.format(secret)} {noise}")


def test_values_from_the_environment_go_wherever_they_appear():
    assert redact("open sesame, open%20sesame, in!the-url") == "[redacted], [redacted], [redacted]"


@pytest.mark.parametrize(
    "text",
    [
        'password authentication failed for user "app"',
        "failed to fetch token: connection refused",
        "missing secret: STRIPE_KEY",
        "Access denied (using password: YES)",
        "http://registry:5000/app@sha256:" + "ab" * 32,
        "cannot open /srv/app/current/app.db",
    ],
)
def test_errors_stay_readable(text):
    assert redact(text) == text


def test_long_text_keeps_its_start_and_its_verdict():
    text = redact("start " + "é" * 100_000 + " error: the end")
    assert len(text.encode()) <= MAX_BYTES
    assert text.startswith("start")
    assert text.endswith("error: the end")
