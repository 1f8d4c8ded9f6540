import pytest

from twiceshy_core.model import InputError
from twiceshy_core.review.settings import ReviewSettings

WITH_MAIL = ReviewSettings(smtp={"host": "127.0.0.1", "sender": "twiceshy@example.com"})


def test_settings_are_read_as_people_type_them():
    typed = {"schedule": " 30  6 * * MON-Fri ", "timezone": "europe/berlin ", "apply": "Auto", "enabled": "off"}
    settings = WITH_MAIL.adjusted(typed | {"email": "ops@Example.com; dba@example.com,\r\n"})
    assert (settings.schedule, settings.timezone, settings.apply) == ("30 6 * * mon-fri", "Europe/Berlin", "auto")
    assert (settings.enabled, settings.email) == (False, ("ops@example.com", "dba@example.com"))


@pytest.mark.parametrize("schedule", ["@weekly", "05 1-9/2,22 * jul 7", "7/99 * * jan-3 sun-sat", "0 0 31 2 *"])
def test_a_schedule_that_temporal_accepts_is_kept_as_it_is(schedule):
    assert ReviewSettings().under({"schedule": schedule}).schedule == schedule


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("schedule", "daily", "not a cron expression"),
        ("schedule", "0 24 * * *", "no hour"),
        ("schedule", "*/0 * * * *", "no minute"),
        ("schedule", "0 1 * * fri-8", "no day of week"),
        ("schedule", "0 25-2 * * *", "no hour"),
        ("schedule", "0 mon-2 * * *", "no hour"),
        ("schedule", "0 22-2/0 * * *", "no hour"),
        ("schedule", "0 1#2 * * *", "no hour"),
        ("schedule", "0 0 1 * * *", "not a cron expression"),
        ("schedule", "0 1 L * *", "no day of month"),
        ("schedule", "0 1 * * 5L", "no day of week"),
        ("schedule", "0 1 3 * mon#2", "must be \\*"),
        ("schedule", "*/2/3 * * * *", "no minute"),
        ("schedule", "*/99999999999999999999 * * * *", "no minute"),
        ("timezone", "CEST", "not a time zone"),
        ("email", "ops@example", "not an e-mail address"),
        ("email", ["ops@example.com\nBcc: other@example.com"], "not an e-mail address"),
        ("notify_skipped", "true", "needs `email` or `slack_dm`"),
        ("min_runs", "0", "^min_runs: must be at least 1$"),
        ("min_runs", "a few", "^min_runs: must be a whole number$"),
        ("enabled", "maybe", "^enabled: must be true or false$"),
        ("apply", "never", "^apply: must be 'queue' or 'auto'$"),
        pytest.param("focus", "x" * 2001, "at most 2,000", id="long focus"),
        ("smtp", {}, "unknown setting"),
    ],
)
def test_a_bad_setting_is_explained(name, value, said):
    with pytest.raises(InputError, match=said):
        WITH_MAIL.adjusted({name: value})


def test_a_stored_change_that_the_config_no_longer_supports_leaves_the_rest_in_force():
    settings = ReviewSettings().under({"email": ["ops@example.com"], "notify_skipped": True, "enabled": False})
    assert (settings.email, settings.notify_skipped, settings.enabled) == ((), False, False)
