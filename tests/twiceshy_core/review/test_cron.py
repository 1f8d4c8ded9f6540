from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from twiceshy_core.review import cron
from twiceshy_core.review.settings import ReviewSettings

THURSDAY = datetime(2026, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("0 6 * * SAT-SUN", "Sat 03 06, Sun 04 06, Sat 10 06"),
        ("0 6 * * fri-mon/2", "Fri 02 06, Sun 04 06, Fri 09 06"),
        ("0 6 * * 7-1", "Sun 04 06, Mon 05 06, Sun 11 06"),
        ("0 23-1 * * *", "Thu 01 23, Fri 02 00, Fri 02 01"),
        ("0 6 7 * mon", "Mon 05 06, Wed 07 06, Mon 12 06"),
        ("0 6 */2 * mon", "Mon 05 06, Mon 19 06, Mon 09 06"),
        ("0 6 * * mon#1", "Mon 05 06, Mon 02 06, Mon 02 06"),
        ("@weekly", "Sun 04 00, Sun 11 00, Sun 18 00"),
    ],
)
def test_a_schedule_means_what_it_does_in_cron(typed, expected):
    assert ", ".join(f"{at:%a %d %H}" for at in cron.times(cron.checked(typed), THURSDAY, 3)) == expected


def test_a_time_that_the_clocks_skip_is_skipped():
    saturday = datetime(2026, 3, 28, 12, tzinfo=ZoneInfo("Europe/Berlin"))
    assert [at.day for at in cron.times("30 2 * * *", saturday, 2)] == [30, 31]


@pytest.mark.parametrize(
    ("stored", "said"),
    [
        ("0 0 30 2 *", "never comes"),
        ("0 0 31 apr,jun *", "never comes"),
        ("*/90 * * * *", "picks only one minute"),
        ("0 */36 * * *", "picks only one hour"),
        ("0 0 29 2 *", None),
        ("*/60 */24 */2 * mon-fri", None),
    ],
)
def test_what_a_release_took_keeps_its_meaning_and_its_flaw_is_named(stored, said):
    settings = ReviewSettings(schedule=stored)
    assert cron.for_temporal(settings.schedule) == [stored]
    assert said in settings.caveat if said else settings.caveat is None


def test_the_one_meaning_that_has_changed_says_so():
    assert "In 0.3.0 it ran only on days that were both" in ReviewSettings().under({"schedule": "0 6 1-7 * 1"}).caveat
    assert cron.for_temporal("0 6 * * mon#1") == ["0 6 1-7 * mon"]
