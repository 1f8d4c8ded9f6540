"""Which prechecks a plan has, and when each runs."""

import pytest
from pydantic import ValidationError

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets import table_locks
from twiceshy_core.runs import prechecks
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket


def playbook(**fields):
    steps = {"backup": {"run": ["dump"]}, "build": {"run": ["make"]}, "backup_done": {"until": ["idle"]}}
    return Playbook.model_validate(
        {
            "environments": {"staging": {}},
            "plan": ["backup", "migrate", "deploy"],
            "migrate": {"use": "alembic"},
            "deploy": {"use": "docker", "image": "shop", "container": "shop"},
            "steps": steps,
            "smoke": {"checks": [{"run": ["true"]}]},
        }
        | fields
    )


def due(steps, ahead_of=None, **fields):
    target = Target(Ticket(id="T", playbook="shop", environment="staging", revision="r1"), playbook(**fields))
    return prechecks.due(target, steps.split(), ahead_of)


def names(*arguments, **fields):
    return " ".join(name for command in due(*arguments, **fields) for name in command.names)


@pytest.mark.parametrize(
    ("steps", "when"),
    [
        ("backup migrate deploy", {None: "image revision migrations indexes locks"}),
        ("build backup migrate deploy", {"backup": "image revision migrations indexes locks"}),
        ("migrate build deploy", {None: "revision migrations indexes locks", "deploy": "image"}),
        ("backup_done migrate deploy", {"migrate": "image revision migrations indexes locks"}),
        ("deploy migrate", {None: "image", "migrate": "revision migrations indexes locks"}),
        ("deploy", {None: "image"}),
    ],
)
def test_each_runs_once_and_as_soon_as_no_step_ahead_could_mend_it(steps, when):
    assert {place: found for place in (None, *steps.split()) if (found := names(steps, place))} == when


@pytest.mark.parametrize(
    ("deploy", "expected"),
    [
        ({"use": "helm", "release": "shop", "chart": "./chart", "set": {"image.tag": "{revision}"}}, "chart image"),
        (
            {"use": "ssh", "host": "web1", "path": "/srv/shop", "git": "v{revision}", "reload": ["true"]},
            "revision host",
        ),
    ],
)
def test_no_deploy_presets_precheck_waits_for_the_migration(deploy, expected):
    assert names("migrate flags deploy", deploy=deploy).startswith(expected)
    assert names("migrate flags deploy", "deploy", deploy=deploy) == ""


def test_a_team_turns_each_off_and_sets_the_wait():
    assert [each.wait.seconds for each in due("migrate")] == [10]
    assert [each.wait.seconds for each in due("migrate", prechecks={"locks": {"wait": "0s"}})] == [0]
    switches = {"Image": "off", "locks": " False ", "indexes": {"enabled": "no"}, "revision": "on"}
    assert names("migrate deploy", prechecks=switches) == "revision migrations"


def test_a_teams_own_runs_before_everything_unless_it_is_for_a_step():
    own = {"room": {"run": ["df"]}, "pushed": {"run": ["crane"], "before": "deploy"}}
    assert names("build deploy", prechecks=own) == "room"
    assert names("build deploy", "deploy", prechecks=own) == "image pushed"


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"prechecks": {"lock": "off"}}, "did you mean 'locks'"),
        ({"prechecks": {"locks": {"run": ["true"]}}}, "choose another name"),
        ({"prechecks": {"image": {"wait": "5s"}}}, "image takes only `enabled`"),
        ({"prechecks": {"room": ["df"]}}, "write the command as"),
        ({"prechecks": {"room": {"run": ["df"], "before": "migrat"}}}, "did you mean 'migrate'"),
        ({"prechecks": {"room": {"run": ["df", "{disk}"]}}}, "prechecks.room.run: in staging, unknown placeholder"),
        ({"probes": {"look": {"run": ["ps", "{previous}"]}}}, "probes.look.run: {previous} works only"),
    ],
)
def test_a_mistake_in_the_config_is_named(fields, error):
    with pytest.raises(ValidationError) as raised:
        playbook(**fields)
    assert error in str(raised.value)


@pytest.mark.parametrize(
    ("sql", "waits_for"),
    [
        ('ALTER TABLE "Orders" ADD COLUMN tax integer', {"orders": "reader writer"}),
        ("CREATE UNIQUE INDEX CONCURRENTLY i ON ONLY shop.orders (id)", {"shop.orders": "writer"}),
        ("CREATE TABLE lines (id int REFERENCES orders (id) ON UPDATE SET NULL)", {"orders": "writer"}),
        ("ALTER TABLE a ADD CONSTRAINT f FOREIGN KEY (x, y) REFERENCES b (x, y)", {"a": "writer", "b": "writer"}),
        ("ALTER TABLE a VALIDATE CONSTRAINT f; UPDATE b SET x = 1", {"a": "", "b": ""}),
        ("DROP TABLE IF EXISTS a, b CASCADE", {"a": "reader writer", "b": "reader writer"}),
        ("DO $$ BEGIN ALTER TABLE a DROP x; END $$", {"a": "reader writer"}),
        ("-- DROP TABLE a\nSELECT 'DROP TABLE b'; CREATE FUNCTION f() AS $$ BEGIN; TRUNCATE c; END $$", {}),
    ],
)
def test_sql_waits_only_for_the_transactions_that_its_locks_conflict_with(sql, waits_for):
    modes = {"reader": "AccessShareLock", "writer": "RowExclusiveLock"}
    found = {
        table: " ".join(who for who, mode in modes.items() if table_locks.holds_up(mode, weakest))
        for table, weakest in table_locks.locked_by(sql).items()
    }
    assert found == waits_for
