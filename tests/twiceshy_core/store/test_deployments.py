from datetime import timedelta

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, Table

from tests.support.samples import NOW, TICKET
from tests.support.stores import open_database
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.deployments import Deployments
from twiceshy_core.store.runs import Runs

__all__ = ["open_database"]
STAGING = Name("shop", "staging")


def test_a_store_from_0_3_0_says_what_is_live_and_goes_on_from_there(open_database):
    endings = [("deployed", {}), ("aborted", {"applied": ("deploy",)}), ("aborted", {"live": {"deploy": "r1"}})]
    engine = open_database()._kind.engine()
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "twiceshy_core.store:migrations")
        command.upgrade(config, "0004")
        runs = Table("runs", MetaData(), autoload_with=connection)
        for number, (status, more) in enumerate([*endings, ("superseded", {})]):
            run = Run(id=f"r{number}", ticket=TICKET.but(revision=f"r{number}"), lock="", status=status, **more)
            row = STAGING._asdict() | {"id": run.id, "ticket": "t-1", "revision": run.id, "attempt": 1, "lock": ""}
            row |= {"status": status, "started": True, "created_at": NOW + timedelta(days=number - 9)}
            connection.execute(runs.insert(), row | {"data": run.model_dump(mode="json")})
    engine.dispose()

    upgraded = open_database()
    deployments = Deployments(upgraded)
    places = [STAGING, Name("shop", "production")]
    latest = [deployments.latest(places, has_deployed=each) for each in (True, False)]
    assert [{place: run.id for place, run in each.items()} for each in latest] == [{STAGING: "r1"}, {STAGING: "r2"}]
    run, _ = Runs(upgraded).admit(TICKET.but(revision="r9"), "")
    Runs(upgraded).save(run.but(status="deployed", live_at=NOW))
    assert [run.ticket.revision for run in deployments.history(STAGING)] == ["r9", "r1", "r0"]
