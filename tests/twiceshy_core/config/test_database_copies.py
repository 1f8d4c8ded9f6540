"""`rehearsal: {use: ...}`, as far as it needs no database."""

import json

import pytest

from twiceshy_core.config import settings
from twiceshy_core.config.copies import Copy
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets.copy_addresses import copy_address, copy_var, sqlite_file, with_copies
from twiceshy_core.model import InputError
from twiceshy_core.runs import guards

ALEMBIC = {"use": "alembic", "env": {"DATABASE_URL": "{database}"}}
OWN = {"run": ["./migrate", "{database}"]}


@pytest.fixture
def copy_of(tmp_path):
    def load(rehearsal, database="$SHOP", migrate=ALEMBIC):
        staging = {"vars": {"database": database, "region": "eu"}, "rehearsal": rehearsal}
        playbook = {"environments": {"staging": staging}, "migrate": migrate, "deploy": {"run": ["./deploy"]}}
        playbook["smoke"] = {"checks": [{"run": ["true"]}]}
        (tmp_path / "twiceshy.yaml").write_text(json.dumps({"version": 1, "playbooks": {"shop": playbook}}))
        return Copy("shop", settings.load(tmp_path / "twiceshy.yaml").playbooks["shop"], "staging")

    return load


@pytest.mark.parametrize(
    ("real", "copy"),
    [
        ("postgresql+psycopg://app:p%40ss@db:5433/shop", "postgresql+psycopg://app:p%40ss@db:5433/COPY"),
        ("postgres://app:a/b?c#d@db/shop?sslmode=require", "postgres://app:a/b?c#d@db/COPY?sslmode=require"),
        ("postgres://app:a@b@db/shop", "postgres://app:a@b@db/COPY"),
        ("postgresql://db:5432/shop?user=me@corp", "postgresql://db:5432/COPY?user=me@corp"),
        ("postgresql://db/other?dbname=shop&sslmode=require", "postgresql://db/COPY?sslmode=require"),
        ("postgresql:///shop?host=/run/postgresql", "postgresql:///COPY?host=/run/postgresql"),
        ("postgresql://%2Frun%2Fpostgresql/shop", "postgresql://%2Frun%2Fpostgresql/COPY"),
        ("postgresql://[::1]:5432,standby", "postgresql://[::1]:5432,standby/COPY"),
        ("postgresql://?service=shop", "postgresql:///COPY?service=shop"),
        ("dbname = 'my shop' password='x dbname=y' host=db", "password='x dbname=y' host=db dbname=COPY"),
        ("service=shop", "service=shop dbname=COPY"),
        ("shop", "COPY"),
    ],
)
def test_only_the_databases_name_changes_in_a_postgres_address(real, copy):
    assert copy_address("postgres", "c1", real) == copy.replace("COPY", "twiceshy_copy_c1")


def test_a_copy_on_another_server_keeps_the_driver_and_the_schema():
    real = "postgresql+psycopg://app:one@db/shop?sslmode=require&options=-csearch_path%3Dshop"
    assert copy_address("postgres", "c1", real, "postgres://spare:two@other/postgres") == (
        "postgresql+psycopg://spare:two@other/twiceshy_copy_c1?options=-csearch_path%3Dshop"
    )


@pytest.mark.parametrize(
    ("real", "file"),
    [
        ("shop.db", "twiceshy_copy_c1/shop.db"),
        ("/srv/what?/shop.db", "/srv/what?/twiceshy_copy_c1/shop.db"),
        ("sqlite:///shop.db", "twiceshy_copy_c1/shop.db"),
        ("sqlite+pysqlite:////srv/shop.db?timeout=5", "/srv/twiceshy_copy_c1/shop.db"),
        ("file:///my%20srv/shop.db?cache=shared", "/my srv/twiceshy_copy_c1/shop.db"),
    ],
)
def test_an_sqlite_copy_is_in_a_folder_beside_the_real_file(real, file):
    copy = copy_address("sqlite", "c1", real)
    assert (sqlite_file(copy), copy.replace("twiceshy_copy_c1/", "")) == (file, real)


def test_a_command_that_names_the_copy_finds_it_in_the_real_variable_too():
    worker = {"APP__URL": "postgres://app:secret@db/shop\n", "SPARE": "postgres://spare/postgres"}
    var = copy_var("postgres", "c1", "$APP__URL", "$SPARE")
    assert with_copies(["psql", "$APP__URL"], worker) == worker
    found = with_copies(["sh", "-c", f'psql "{var}"'], worker)
    assert found["APP__URL"] == found[var[1:]] == "postgres://spare/twiceshy_copy_c1"


def test_the_preset_stands_for_an_ordinary_rehearsal_of_migrate(copy_of):
    copy = copy_of({" Use": "PostgreSQL", "max_size": "2 gb", "without_rows": [" events "]})
    assert copy.rehearsal.steps == ("migrate",)
    assert copy.rehearsal.create[-2:] == ("--max_size=2000000000", "--without_rows=events")
    place = copy.playbook.environments["staging"]
    assert place.vars["region"] == "eu"
    assert with_copies([place.vars["database"]], {"SHOP": "shop"})["SHOP"] == f"twiceshy_copy_{place.vars['copy']}"
    assert Playbook.model_validate_json(copy.real.model_dump_json()) == copy.real


@pytest.mark.parametrize(
    ("rehearsal", "more", "complaint"),
    [
        ({"use": "mysql"}, {}, "unknown preset 'mysql'"),
        ({"use": "postgres", "var": "databse"}, {}, "did you mean 'database'"),
        ({"use": "postgres", "max_size": "lots"}, {}, "max_size"),
        ({"use": "sqlite", "without_rows": ["events"]}, {}, "unknown field 'without_rows'"),
        ({"use": "postgres", "vars": {"database": "$OTHER"}}, {}, "twiceshy points it at the copy"),
        ({"use": "postgres", "server": "$SPARE"}, {"database": "postgresql:///shop"}, "must be one too"),
        ({"use": "postgres", "server": "postgresql://app:hunter2hunter2@spare/postgres"}, {}, "rehearsal"),
        ({"use": "postgres"}, {"migrate": {"use": "alembic"}}, "would be the same on the copy"),
    ],
)
def test_a_mistake_is_named(copy_of, rehearsal, more, complaint):
    with pytest.raises(InputError, match=complaint) as refusal:
        copy_of(rehearsal, **more)
    assert "hunter2" not in str(refusal.value)


def test_a_teams_own_command_needs_a_verify_that_prints_this_copys_marker(copy_of):
    bare = copy_of({"use": "postgres"}, migrate=OWN)
    marker = guards.marker(bare.rehearsal, "1234")
    with pytest.raises(guards.Unproven, match="SELECT cfgname FROM pg_ts_config"):
        guards.check_marker_is_read(bare.playbook, bare.rehearsal, marker)
    copy = copy_of({"use": "postgres", "verify": ["./marker", "{database}"]}, migrate=OWN)
    guards.check_marker_is_read(copy.playbook, copy.rehearsal, marker, f"english\n{marker}")
    with pytest.raises(guards.Unproven, match="did not print"):
        guards.check_marker_is_read(copy.playbook, copy.rehearsal, marker, guards.marker(copy.rehearsal, "5678"))


def test_a_teams_own_copy_must_lead_the_tool_to_another_database(copy_of):
    rehearsal = copy_of(
        {"create": ["up"], "destroy": ["down"], "vars": {"database": "$B"}, "steps": ["migrate"]}
    ).rehearsal
    verified = rehearsal.but(verify=("check",))
    assert guards.only_the_copy(rehearsal, "real", "copy") == ("copy",)
    assert guards.only_the_copy(verified, "", "") == ("any",)
    for each, real, copy in ((verified, "real", "copy real"), (rehearsal, "", "copy"), (rehearsal, "real", "")):
        with pytest.raises(guards.Unproven):
            guards.only_the_copy(each, real, copy)
