import json

import pytest

from twiceshy_core.config import settings
from twiceshy_core.config.copies import Copy
from twiceshy_core.model import InputError

REAL = "postgresql://app@db.internal/shop"


@pytest.fixture
def playbook():
    rehearsal = {"create": ["clone"], "destroy": ["drop", "{database}"], "url": "http://127.0.0.1:8200"}
    rehearsal["vars"] = {"namespace": "shop-{copy}", "database": "postgresql://app@db.internal/copy", "port": "8200"}
    staging = {"url": "http://127.0.0.1:8100", "vars": {"namespace": "shop", "database": REAL, "port": "8100"}}
    production = {"url": "https://shop.example", "vars": {"namespace": "live", "database": "live.db", "port": "80"}}
    return {
        "environments": {"staging": staging | {"rehearsal": rehearsal}, "production": production},
        "migrate": {"run": ["migrate", "{database}", "--namespace={namespace}"], "undo": ["restore"]},
        "deploy": {"run": ["deploy", "{port}", "{revision}"]},
        "smoke": {"checks": [{"get": "/healthz"}]},
    }


@pytest.fixture
def rehearsal(playbook):
    return playbook["environments"]["staging"]["rehearsal"]


@pytest.fixture
def load(tmp_path, playbook):
    def load():
        (tmp_path / "twiceshy.json").write_text(json.dumps({"playbooks": {"shop": playbook}}))
        return settings.load(tmp_path / "twiceshy.json").playbooks["shop"]

    return load


def test_a_copy_has_only_its_own_placeholders_and_nothing_that_reads_the_real_one(playbook, load):
    playbook |= {"logs": ["journal"], "facts": {"size": ["du"]}}
    playbook["probes"] = {"real": {"run": ["who"]}, "own": {"run": ["who", "{port}"]}}
    on_copy = Copy("shop", load(), "staging").playbook
    place = on_copy.environments["staging"]
    assert place.vars["namespace"] == f"shop-{place.vars['copy']}"
    assert (on_copy.logs, on_copy.facts, on_copy.migrate.undo, list(on_copy.probes)) == (None, {}, None, ["own"])


@pytest.mark.parametrize(
    "database",
    [
        REAL,
        "postgres://other@DB.internal.:5432/shop?sslmode=require",
        "postgresql+psycopg://db.internal/%73hop",
        "postgresql://db.internal/copy?dbname=shop",
        "host=db.internal dbname=shop",
        "./data/../live.db",
        "sqlite:///live.db",
    ],
)
def test_a_real_database_is_refused_however_it_is_spelt(rehearsal, load, database):
    rehearsal["vars"]["database"] = database
    with pytest.raises(InputError, match="destroy names a database of"):
        load()
    rehearsal["destroy"] = ["drop-clone"]
    with pytest.raises(InputError, match=r"migrate\.run would still name a database of"):
        load()


@pytest.mark.parametrize(
    "url", ["http://localhost:8100/", "http://[::1]:8100", "http://127.1:8100", "https://SHOP.example:443"]
)
def test_a_real_address_is_refused_however_it_is_spelt(rehearsal, load, url):
    rehearsal["url"] = url
    with pytest.raises(InputError, match=r"smoke\.checks\.0\.get would be the same on the copy"):
        load()


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"steps": {"vacuum": {"run": ["vacuum", "{environment}"]}}}, r"vacuum\.run would be the same"),
        ({"steps": {"a": {"run": ["a", "{port}"], "undo": ["b"], "temporary": True}}}, r"a\.undo would be the same"),
        ({"deploy": {"run": ["deploy", "{port}"], "current": ["cat", "live"]}}, r"deploy\.current would be the same"),
        ({"deploy": {"run": ["sh", "-c", f"psql {REAL} -p {{port}}"]}}, r"deploy\.run would still name a database"),
        ({"deploy": {"run": ["curl", "http://localhost:8100/reload?on={port}"]}}, "still name the address of staging"),
        ({"flags": {"url": "http://flags.internal"}}, r"flags\.url would be the same"),
        ({"smoke": {"checks": [{"get": "https://shop.example/up"}]}}, "would be the same"),
    ],
)
def test_whatever_is_rehearsed_must_differ_unless_it_is_left_out(playbook, rehearsal, load, change, why):
    playbook |= change
    with pytest.raises(InputError, match=why):
        load()
    rehearsal["steps"] = ["migrate"]
    load()


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"vars": {"namespace": "copy", "port": "1"}}, "give the copy its own `database`"),
        ({"url": None}, "give the copy its own `url`"),
        ({"steps": ["migrat"]}, "did you mean 'migrate'"),
        ({"vars": {"revision": "1"}}, "already a placeholder"),
        ({"create": ["clone", "postgresql://app:hunter2secret@db/shop"]}, "holds a password"),
    ],
)
def test_a_rehearsal_that_is_incomplete_says_what_to_mend(rehearsal, load, change, why):
    rehearsal |= change
    with pytest.raises(InputError, match=why):
        load()


def test_destroy_is_refused_if_it_would_be_given_a_real_name_that_no_rehearsed_step_uses(playbook, rehearsal, load):
    rehearsal |= {
        "destroy": ["delete", "{namespace}"],
        "steps": ["deploy", "smoke"],
        "url": "https://shop.example/copy",
    }
    load()
    rehearsal["vars"]["namespace"] = "live"
    with pytest.raises(InputError, match="destroy is filled in with the values of production"):
        load()


def test_two_variables_that_hold_one_database_are_found_on_the_worker(playbook, rehearsal, load):
    playbook["environments"]["staging"]["vars"]["database"] = "$ONE"
    rehearsal["vars"]["database"] = "$OTHER"
    assert Copy("shop", load(), "staging").fault() is None
    assert (
        "a database of staging" in Copy("shop", load(), "staging", lambda word: REAL if "$" in word else word).fault()
    )
