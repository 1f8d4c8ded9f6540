import base64
import html
import json
import pprint
import re
import shlex
import textwrap
from urllib.parse import quote, quote_plus

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from twiceshy_core.text.redaction import MARK, Redactor

# In lower case, so that no piece of them is found merely because it looks random.
AWKWARD = """vq3x/w'9 "lm+p&é<2>\\r$t8%yh~?k\U0001f511z7"""
PLAIN = "kd83hfq0zp61wv5nxc27tb94"


def b64(text):
    return base64.b64encode(text.encode()).decode()


def wrapped(text, between, width=7):
    return between.join(text[at : at + width] for at in range(0, len(text), width))


ENCODINGS = {
    "as it is": str,
    "in a URL": quote,
    "in a URL, twice": lambda it: quote(quote(it, safe=""), safe=""),
    "in a form": quote_plus,
    "in a URL, in lower case": lambda it: re.sub("%..", lambda code: code[0].lower(), quote(it, safe="")),
    "JSON": json.dumps,
    "JSON in JSON": lambda it: json.dumps(json.dumps(it)),
    "JSON from Go": lambda it: json.dumps(it, ensure_ascii=False).replace("&", r"\u0026").replace("<", r"\u003c"),
    "JSON from PHP": lambda it: json.dumps(it).replace("/", r"\/"),
    "JSON in a URL": lambda it: quote(json.dumps(it, ensure_ascii=False)),
    "JSON in HTML": lambda it: html.escape(json.dumps(it)),
    "repr": repr,
    "ascii": ascii,
    "bytes": lambda it: repr(it.encode()),
    "pprint": lambda it: pprint.pformat(it, width=12),
    "YAML": lambda it: yaml.dump({"a": it}, width=10),
    "shlex": shlex.quote,
    "set -x": lambda it: it.replace("'", r"'\''"),
    "printf %q": lambda it: re.sub(r"([^\w])", r"\\\1", it),
    "octal": lambda it: "".join(chr(byte) if byte < 128 else f"\\{byte:o}" for byte in it.encode()),
    "SQL": lambda it: it.replace("'", "''"),
    "Compose": lambda it: it.replace("$", "$$").replace("%", "%%"),
    "HTML": html.escape,
    "XML": lambda it: html.escape(it).encode("ascii", "xmlcharrefreplace").decode(),
    "hex": lambda it: it.encode().hex(),
    "hex with colons": lambda it: it.encode().hex(":").upper(),
    "hex as a C array": lambda it: ", ".join(f"0x{byte:02x}" for byte in it.encode()),
    "hex over lines": lambda it: wrapped(it.encode().hex(), "\n"),
    "over lines": lambda it: wrapped(it, "\r\n"),
    "over indented lines": lambda it: "\n    ".join(textwrap.wrap(it, 9)),
    "over continued lines": lambda it: wrapped(it, "\\\n  "),
    "in a box": lambda it: wrapped(it, "  │\n│ "),
    "over lines, in JSON": lambda it: json.dumps(wrapped(it, "\n")),
    "coloured": lambda it: wrapped(it, "\x1b[1;31m\x1b(B"),
    "coloured, in JSON": lambda it: json.dumps(wrapped(it, "\x1b[0m")),
}
BASE64 = {
    "plain": b64,
    "for URLs": lambda it: base64.urlsafe_b64encode(it.encode()).decode().rstrip("="),
    "in a URL": lambda it: quote(b64(it), safe=""),
    "over lines": lambda it: wrapped(b64(it), "\n", 20),
    "twice": lambda it: b64(json.dumps({"auth": b64(it)})),
    "of a URL": lambda it: b64(quote(it, safe="")),
    "of JSON": lambda it: b64(json.dumps(it)),
}


@pytest.mark.parametrize("secret", [AWKWARD, PLAIN], ids=["awkward", "plain"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_known_secret_goes_in_any_encoding_and_its_neighbours_stay(encoding, secret):
    redacted = Redactor.of({"DB_PASSWORD": secret})(f"got {ENCODINGS[encoding](secret)} from it")
    assert re.fullmatch(rf"got .{{0,8}}{re.escape(MARK)}.{{0,8}}\s+from it", redacted), redacted


@pytest.mark.parametrize("user", ["", "a:", "ab:", "abc:"])
@pytest.mark.parametrize("encoding", BASE64)
def test_base64_is_found_wherever_the_secret_starts(encoding, user):
    for secret in (AWKWARD, PLAIN):
        redacted = Redactor.of({"API_TOKEN": secret})(BASE64[encoding](user + secret))
        assert MARK in redacted
        assert len(redacted.replace(MARK, "")) <= (34 if encoding == "twice" else 12), redacted


@settings(deadline=None, max_examples=40)
@given(
    st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=8, max_size=20),
    st.sampled_from([str, quote_plus, json.dumps, repr, html.escape, shlex.quote, b64]),
)
def test_any_password_is_found(middle, encode):
    secret = f"qz{middle}zq"
    assert encode(secret)[3:-3] not in Redactor.of({"DB_PASSWORD": secret})(encode(secret))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgres://app:sesame%2F4u@db/app"),
        ("DATABASE_URL", "postgres://app:sesame/4u@db/app"),
        ("DATABASE", "host=db password='sesame/4u' user=app"),
        ("JDBC", "jdbc:postgresql://db/app?password=sesame%2F4u&ssl=true"),
        ("DSN", "app:sesame/4u@tcp(db)/app"),
        ("API_AUTH", "Bearer sesame/4u"),
        ("REGISTRY_CREDENTIALS", "robot:sesame/4u"),
    ],
)
def test_a_password_within_a_value_is_known_by_itself(name, value):
    assert Redactor.of({name: value})("refused sesame/4u for app") == f"refused {MARK} for app"


def test_a_line_of_a_key_and_a_piece_of_a_token_are_known():
    redact = Redactor.of(
        {"SIGNING_KEY": f"key:\n{PLAIN * 2}\n{PLAIN[::-1] * 2}", "API_TOKEN": "Hn4Rw8Bc2Xe6Lq0Vj5Ts9Ym1"}
    )
    assert redact(f"bad line {PLAIN * 2}") == f"bad line {MARK}"
    assert redact("web-1 | Hn4Rw8Bc2Xe6\nweb-1 | Lq0Vj5Ts9...") == f"web-1 | {MARK}\nweb-1 | {MARK}..."


def test_a_long_key_goes_whole():
    key = "\n".join(f"{number} {PLAIN}" for number in range(12))
    assert Redactor.of({"TLS_KEY": key})(f"{key} and {b64(key)}, twice: {key}").count(MARK) == 3


def test_secrets_that_overlap_leave_nothing_between_them():
    assert Redactor.of({"A_TOKEN": "aaaa-bbbb-cccc", "B_TOKEN": "cccc-dddd-eeee"})("aaaa-bbbb-cccc-dddd-eeee") == MARK


@pytest.mark.parametrize(
    "text",
    [
        "the correct horse is in the correct_horse stable",
        "deploying to Production2024 at a1b2c3d4e5f6a7b8",
        f"{b64('an ordinary certificate')} {b'an ordinary digest'.hex()}",
        'a "quoted" \\ line\n    with 100% &amp; more',
        "user postgres, in /srv/app/current",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    environment = {
        "DB_PASSWORD": "correct-horse",
        "API_TOKEN": "Production2024!x9",
        "CACHE_KEY": "build-a1b2c3d4e5f6a7b8",
        "OTHER_SECRET": AWKWARD,
        "DATABASE_URL": "postgres://postgres@db:5432/app",
        "OPTIONS": "pwd=/srv/app/current",
    }
    assert Redactor.of(environment)(text) == text


def test_a_secret_is_found_at_both_ends_of_a_huge_text():
    redacted = Redactor.of({"API_TOKEN": PLAIN})(f"{PLAIN} {'filler ' * 3_000_000}{b64(PLAIN)}")
    assert redacted.startswith(MARK)
    assert redacted.endswith(MARK)
