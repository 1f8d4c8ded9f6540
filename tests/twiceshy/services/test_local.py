import subprocess
import sys

import pytest

from twiceshy.services.environments import AlreadyLocked
from twiceshy.services.local import open_services


@pytest.fixture
def environments(service):
    service.save()
    return open_services(service.config_path).environments


def test_the_commands_that_need_only_the_store_import_nothing_slow():
    modules = ", ".join(
        f"twiceshy.cli.{name}" for name in ("local", "history", "lessons", "report", "reviews", "running")
    )
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert "twiceshy.services.local" in loaded.split()
    assert not {"temporalio", "anthropic", "fastapi", "slack_sdk"} & set(loaded.split())


def test_a_lock_is_replaced_only_by_the_person_who_set_it(environments):
    first = environments.lock("Shop", "STAGING", "dba", "vacuum").after
    with pytest.raises(AlreadyLocked, match="shop staging is locked by dba"):
        environments.lock("shop", "staging", "oncall", "hotfix")
    change = environments.lock("shop", "staging", "dba", "reindex", until="2h")
    assert (change.before, change.after.why) == (first, "reindex")
    assert environments.locks() == [change.after]


def test_unlocking_says_what_was_lifted(environments):
    lock = environments.lock("shop", "staging", "dba", "vacuum").after
    change = environments.unlock("shop", "Staging")
    assert (change.before, change.after, environments.locks()) == (lock, None, [])
    assert environments.unlock("shop", "staging").before is None
