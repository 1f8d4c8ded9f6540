"""Follows what a preset's `migrate` does to the database, for the run's report and for the tickets after it."""

from contextlib import suppress
from functools import partial

from temporalio import workflow
from temporalio.exceptions import ActivityError
from temporalio.workflow import ActivityConfig

from activities.checks.schemas import MigrationNews, SchemaQuestion, Schemas
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.records import Stop
from twiceshy_core.runs.target import Target
from workflows import policies, store
from workflows.deploy.decisions import Stopped
from workflows.deploy.recorder import Logbook


class Migrations:
    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook
        self.schema: Schema | None = None
        """As last read. None unless `migrate` uses a preset."""
        self.of_trial: tuple[Migration, ...] = ()

    async def read(self, target: Target, policy: ActivityConfig | None = None) -> None:
        question = SchemaQuestion.about(target, self._logbook.run.live.get("deploy"))
        self.schema = None
        if question and policies.is_current_here("read-schema"):
            policy = policy or policies.brief()
            self.schema = await workflow.execute_activity_method(Schemas.read_schema, question, **policy)
            self._logbook.update(migrations=self._applied(self._logbook.run.migrations))

    async def recheck(self, target: Target) -> None:
        """An undo or a person may have taken some back."""
        if self._logbook.run.migrations:
            await self.read(target)

    def refuse_if_blocked(self) -> None:
        if self.schema and self.schema.problem:
            raise Stopped(Stop(reason="no_fix", why=self.schema.problem))

    async def before_migrate(self) -> tuple[Migration, ...]:
        """Those that it is about to apply. They go on record first, so that a crash loses nothing."""
        self.refuse_if_blocked()
        pending = self.schema.pending if self.schema else ()
        if pending:
            await store.call(Schemas.record_migrations, self._news(kept=pending))
        return pending

    async def after_migrate(self, target: Target, tried: tuple[Migration, ...], *, finished: bool) -> None:
        if tried and not finished:
            with suppress(ActivityError):  # the rollback comes next, and must not wait for the store
                await self.read(target, policies.ONCE)
            if not self.is_known:
                return
            applied = self._applied(tried)
            news = self._news(forgotten=tuple(each.name for each in tried if each not in applied))
            self._logbook.backlog.add(partial(store.call_apart, Schemas.record_migrations, news))
            tried = applied
        self.of_trial = tried
        self._logbook.update(migrations=(*self._logbook.run.migrations, *tried))

    async def settle(self) -> None:
        """The revision has passed its smoke test, so its migrations are no longer what a failed trial left."""
        kept = self.schema.kept if self.schema else ()
        if names := tuple(each.name for each in (*kept, *self._logbook.run.migrations)):
            await store.call(Schemas.record_migrations, self._news(settled=names))

    @property
    def is_known(self) -> bool:
        return self.schema is not None and not self.schema.unreadable

    def _applied(self, migrations: tuple[Migration, ...]) -> tuple[Migration, ...]:
        pending = {each.name for each in self.schema.pending} if self.schema else set()
        return tuple(each for each in migrations if each.name not in pending)

    def _news(self, **changes: object) -> MigrationNews:
        ticket = self._logbook.run.ticket
        return MigrationNews(playbook=ticket.playbook, environment=ticket.environment).but(**changes)
