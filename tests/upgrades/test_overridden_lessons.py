"""A store from before a trial told the lessons that it followed from those that were overridden."""

from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations

from tests.support.samples import lesson
from tests.support.stores import database, open_database
from tests.twiceshy_core.measures.past import Past
from twiceshy_core.runs.search import Search
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.listing import Listing

__all__ = ["database", "open_database"]
MIGRATION = "twiceshy_core.store.migrations.versions.0014_incidents_and_overridden_lessons"


def test_its_trials_are_counted_again_and_its_incidents_can_be_found(database):
    past = Past(database)
    Lessons(database).save([lesson("wait >= 60", age=1, id="old"), lesson("wait <= 20", id="new")])
    run = past.run(lessons=("old", "new"), live={"incident": "a step's name"})
    broken = past.run(lessons=("old",), incident="")
    assert {each.id: each.applied for each in past.scorecard().lessons} == {"old": 2, "new": 1}
    with database.writing() as connection:
        connection.exec_driver_sql("DROP INDEX runs_by_incident")
        connection.exec_driver_sql("ALTER TABLE runs DROP COLUMN incident")
        connection.exec_driver_sql("ALTER TABLE lesson_sums DROP COLUMN incidents")
        with Operations.context(MigrationContext.configure(connection)):
            import_module(MIGRATION).upgrade()

    assert {each.id: each.applied for each in past.scorecard().lessons} == {"old": 1, "new": 1}
    assert [(each.lessons, each.overridden) for each in past.runs.report(run.id).trials] == [(("new",), ("old",))]
    assert [each.run.id for each in Listing(database).runs(Search(incidents=True), 5, 0)] == [broken.id]
