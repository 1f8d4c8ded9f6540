"""Finding the line that matters among what a program prints in passing."""

import pytest

from tests.twiceshy_core.brains.diagnosis.test_brain import BOOT, fault, play, said
from twiceshy_core.brains.diagnosis.causes import likely_cause
from twiceshy_core.runs.failures import Failure

NOISE = [
    "/venv/orm/base.py:12: UserWarning: a missing secret will fail in the next release\n  warnings.warn(message)",
    "(node:17) [DEP0005] DeprecationWarning: Buffer() is invalid and will fail in a later version",
    "DEPRECATION WARNING: the setting cache_classes is not set, and reading it will be an error",
    "2030-01-01 03:00:00 WARN [main] failed to load the optional metrics exporter, so it is skipped",
    '{"level":"warn","msg":"could not read the optional banner, which is a long way from being fatal"}',
]
UPGRADE = "This installation's database needs upgrading."


def failed(output):
    return Failure(step="deploy", headline="exited with code 1", output=output)


def quote(insight):
    return insight.text.split("“")[1].split("”")[0]


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("line", [UPGRADE, "Error: no tide", "The harbour is closed."])
def test_a_warning_is_not_the_gist(noise, line):
    assert failed(f"{noise}\nstarting\n{line}").gist == line


@pytest.mark.parametrize(
    ("output", "gist"),
    [
        (NOISE[2], NOISE[2]),
        (f"starting\n{NOISE[3]}", NOISE[3]),
        (f"Error: no tide\n{NOISE[0]}", "Error: no tide"),
        ("Error: no tide\nPlease report this.", "Error: no tide"),
        ("ERROR the WARNING light failed\nbye", "ERROR the WARNING light failed"),
        ('Traceback (most recent call last):\n  File "a.py"\n    go()\nUserWarning: no tide', "UserWarning: no tide"),
        (f"optional plugin failed\none\ntwo\n{UPGRADE}\nbye", UPGRADE),
    ],
)
def test_the_gist_is_the_best_that_there_is(output, gist):
    assert failed(output).gist == gist


@pytest.mark.parametrize("noise", NOISE)
def test_a_plain_last_line_is_acted_on_at_once_and_quoted(noise):
    outcome = play(fault("deploy", f"{noise}\n{UPGRADE}", "migrate before deploy"), plan=["deploy", "migrate"])
    assert (said(outcome), quote(outcome.insights[0])) == (["migrate before deploy"], UPGRADE)
    assert likely_cause(outcome.trials[0].failure, ()).evidence == f"from deploy: {UPGRADE}"


def test_a_last_resort_quotes_the_logs_if_the_error_says_nothing():
    silent = fault("deploy", "starting", "boot >= 95", logs=f"the gremlins must be fed\n{NOISE[0]}")
    assert quote(play(silent, params=BOOT).insights[-1]) == "the gremlins must be fed"


def test_an_error_outranks_a_warning_that_is_as_clear():
    failure = failed("WARN connection reset by peer, reconnecting\nwrite: no space left on device")
    assert likely_cause(failure, ()).likely == "A disk is full."
