import re
from base64 import b64encode
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy_core.text.redaction import Redactor
from twiceshy_core.text.streaming import KEPT, Redacting

SECRET = "correct-horse-bättery-staple!"
LINES = "first secret line\nsecond secret line\nthird one"
BODY = b64encode(Random(0).randbytes(6000)).decode()
KEY = "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----".format("\n".join(re.findall(".{64}", BODY)))
REDACT = Redactor.of({"DB_PASSWORD": SECRET, "SIGNING_KEY": LINES})


def live(*reads, turns=5, ends=True):
    """With a silence after each read."""
    stream = Redacting(REDACT)
    parts = []
    for data in reads:
        stream.feed(data if isinstance(data, bytes) else data.encode())
        parts += [part for _ in range(turns) for part in stream.take()]
    parts += stream.take(last=True) if ends else ()
    return "".join(part if isinstance(part, str) else f"<{part} cut>\n" for part in parts)


@pytest.mark.parametrize(
    "printed",
    [
        SECRET,
        LINES,
        "correct-\x1b[1;31mhorse-bättery\x1b[0m-staple!",
        "correct-hor\nse-bätt\r\nery-staple!",
        "│ correct-horse- │\n│ bättery-staple! │",
        "postgres://app:horse-second@db",
        'password="horse and second"',
        "Authorization: Basic horse second",
        "\x1b]0;horse\x07",
    ],
)
def test_a_secret_is_hidden_wherever_two_reads_divide_it(printed):
    data = f"before {printed}\nafter\n".encode()
    for place in range(len(data)):
        shown = live(data[:place], data[place:])
        assert not re.search("corr|hors|bät|ery|stap|first|second|third|\x1b|31m|\ufffd", shown), (place, shown)
        assert shown.startswith("before") and shown.endswith("\nafter\n")


def test_a_long_key_is_hidden_although_it_comes_slowly():
    shown = live(*re.findall("(?s).{1,500}", f"before\n{KEY}\nafter\n"))
    assert set(shown.split()) == {"before", "[redacted]", "after"}


def test_a_line_is_shown_without_waiting_for_the_next():
    assert live("one\ntwo\n", turns=2, ends=False) == "one\ntwo\n"
    assert live(f"it is {SECRET}\n", turns=2, ends=False) == "it is [redacted]\n"
    assert live("10%\r", "20%\r", ends=False) == "10%\n20%\n"


def test_a_line_that_stalls_is_shown_as_far_as_is_safe():
    assert live("Applying shop.0002...", ends=False) == "Applying shop.0002...\n"
    assert live("Applying shop.0002...", " OK\nnext...", "\n") == "Applying shop.0002...\n OK\nnext...\n"
    assert live("using ghp_abc", ends=False) == "using \n"


def test_a_line_that_never_ends_is_shown_in_parts():
    shown = live(*re.findall(".{1,9973}", f"{'.' * 950}{SECRET}" * 40), turns=1, ends=False)
    assert len(shown) > 15_000
    assert set(re.findall(r"[^.\n]+", shown)) == {"[redacted]"}


@pytest.mark.parametrize("shift", [0, 16_000])
def test_a_flood_keeps_its_start_and_end_and_no_half_of_a_key(shift):
    filler = "." * 99 + "\n"
    side = filler * ((KEPT - 4000 + shift) // 100)
    flood = f"start\n{side}{KEY}\n{filler * 50_000}{KEY}\n{side}end\n"
    shown = live(flood)
    assert set(re.findall(r"[^\s.\d<>]+", shown)) <= {"start", "cut", "[redacted]", "end"}
    assert shown.startswith("start\n") and shown.endswith("\nend\n") and len(shown) < 2.1 * KEPT
    assert int(re.search(r"<(\d+) cut>", shown)[1]) + len(shown) == pytest.approx(len(flood), abs=2 * len(KEY))


@given(st.lists(st.binary(max_size=12) | st.sampled_from([b"\x1b", b"[2J", b"\r", b"\xc2\x9b", b"\xe2\x80\xae"])))
def test_no_bytes_can_drive_a_terminal(reads):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", live(*reads, turns=2))


@given(st.text("xy é\n", max_size=40), st.integers(0, 80))
def test_nothing_is_lost_or_repeated(text, place):
    data = text.encode()
    assert live(data[:place], data[place:]).replace("\n", "") == text.replace("\n", "")
