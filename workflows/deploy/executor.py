"""The service in its environment: looking at it, changing it by a plan, testing it and putting it back."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

from temporalio import workflow

from activities.checks.read_ahead import NextReads, OutcomeAndReadings, Readings
from activities.checks.smoke import Evaluator, SmokeTest
from activities.commands.context import Context, Observer, Questions
from activities.commands.steps import Mutation, Poll, Steps
from activities.flags import FlagService, FlagState, WantedFlags
from twiceshy_core.config.fields import spoken
from twiceshy_core.config.playbook import Step
from twiceshy_core.config.presets.migrations import reversal
from twiceshy_core.runs.baseline import Baseline, was_raised
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import UNREADABLE
from twiceshy_core.runs.risk import still_applied
from twiceshy_core.runs.switch import Switch
from twiceshy_core.runs.target import Target
from workflows import policies, store
from workflows.deploy.decisions import Inbox
from workflows.deploy.journal import Entry, Journal, read, unsafe
from workflows.deploy.logs import LogReader
from workflows.deploy.migrations import Migrations
from workflows.deploy.queue import Turn
from workflows.deploy.recorder import Logbook


class Service:
    def __init__(self, target: Target, inbox: Inbox, logbook: Logbook, turn: Turn) -> None:
        self.target = target
        self._inbox = inbox
        self._logbook = logbook
        self._turn = turn
        self.journal = Journal(target.ticket.revision, logbook.run.lock)
        self.old_revision: str | None = None
        self.was_healthy: SmokeTest | None = None  # the test that the old revision passed
        self.tolerated: tuple[str, ...] = ()  # the failures that the latest test passed in spite of
        self._flags = FlagState()  # as last observed
        self._after_pass: Readings | None = None
        self._logs = LogReader()
        self.migrations = Migrations(logbook)

    async def observe(self) -> tuple[Context, dict[str, bool]]:
        """Fetch the context and read the ticket's flags, and put what is live on record."""
        questions = Questions.about(self.target)
        fetching = workflow.execute_activity_method(Observer.fetch_context, questions, **policies.brief())
        if policies.saves_round_trips():
            context, flags = await asyncio.gather(fetching, self._read_flags())
        else:
            context = await fetching
            flags = await self._read_flags()
        self._note_live(context.current, flags)
        return context, flags.values

    async def look(self) -> None:
        """Put what is live on record. A smoke test that has just passed may have seen it all."""
        sight = self._after_pass
        self._after_pass = None
        if sight and sight.answers(self._glance_at(*self.target.playbook.commands, "flags")):
            self._note_live(sight.current, sight.flags or FlagState())
        else:
            await self.observe()
            await self.migrations.recheck(self.target)

    async def carry_out(self, plan: Plan, context: Context) -> Failure | None:
        """Run the plan's steps and then the smoke test, as far as they pass."""
        self.target = replace(self.target, params=plan.params)
        self.tolerated = ()
        steps = [name for name in plan.steps if name != "flags" or self.target.ticket.flags]
        last = OutcomeAndReadings(failure=self._foreseen(plan))
        if not last.failure and not self.journal.entries:
            last = await self._take_baseline(context, self._glance_at(*steps[:1]))
        if last.failure:
            return last.failure
        await self._logs.before_trial(self.target)
        for index, name in enumerate(steps):
            self._inbox.checkpoint()
            sight = last.seen(workflow.now()) or Readings()
            then = self._glance_at(*steps[index + 1 : index + 2])
            if name == "flags":
                last = OutcomeAndReadings(failure=await self._set_flags(sight))
            else:
                last = await self._run(name, plan, sight, then)
            if last.failure:
                return await self._logs.added_to(last.failure, self.target)
        return await self.smoke_test()

    async def smoke_test(self) -> Failure | None:
        self._inbox.checkpoint()
        await self._logbook.catch_up()
        await self.journal.release()
        smoke = self.target.playbook.smoke
        # Until the test has run, users may have a broken revision, so it does not wait for the store.
        await self._logbook.note_unless(lambda: True, f"smoke test (up to {spoken(smoke.within)})")
        test = SmokeTest.of(smoke, self.target.probes(self.target.ticket.revision, self.old_revision))
        switch = Switch.of(self.target, self._logbook.run.before.get("deploy"), self.old_revision)
        test = test.but(switch=switch, then=self._glance_at(*self.target.playbook.commands, "flags"))
        policy = policies.lasting(test.longest, f"within {spoken(smoke.within)}")
        outcome = await self._inbox.interruptible(workflow.start_activity_method(Evaluator.smoke_test, test, **policy))
        self._after_pass = outcome.seen(workflow.now())
        self.tolerated = outcome.tolerated
        return outcome.failure and await self._logs.added_to(outcome.failure, self.target)

    async def roll_back(self, *, reverse: bool = False) -> None:
        if not (self.journal.entries or reverse):
            return
        await self._logbook.mention("rolling back", applied=self.journal.applied)
        try:
            await (self.journal.reverse() if reverse else self.journal.roll_back())
        finally:
            self._logbook.update(undone=tuple(dict.fromkeys((*self._logbook.run.undone, *self.journal.undone))))
        if test := self.was_healthy:
            policy = policies.lasting(test.longest, "after the undo")
            outcome = await workflow.execute_activity_method(Evaluator.check_health, test, **policy)
            self.tolerated = tuple(f"after the undo, {each}" for each in outcome.tolerated)
            if failure := outcome.failure:
                why = f"The old revision was healthy before, but is not after the undo: {failure.brief}."
                raise unsafe(why if reverse else why + still_applied(self._logbook.run.migrations))

    async def wait_for_commands(self) -> None:
        """One may have outlived its run or its activity. While it runs, nothing that is read can be trusted."""
        if not policies.is_current("wait-for-commands"):
            return
        lock = self._logbook.run.lock
        if command := await store.call(Steps.find_command, lock):
            await self._logbook.note(f"waiting for an earlier command to end: {command}")
            waiting = workflow.start_activity_method(Steps.wait_for_command, lock, **policies.ENDLESS)
            await self._inbox.interruptible(waiting)

    async def _note(self, doing: str, **changes: object) -> None:
        """No change goes unrecorded, so this waits for the store. An abort need not."""
        await self._logbook.note_unless(lambda: self._inbox.pending, doing, **changes)
        if not self._logbook.backlog.is_done:
            self._inbox.checkpoint()

    def _glance_at(self, *steps: str) -> NextReads:
        current = {name: argv for name, argv in Questions.about(self.target).current.items() if name in steps}
        wanted = self.target.ticket.flags if "flags" in steps else None
        return NextReads(current=current, flags=WantedFlags.of(self.target, wanted) if wanted else None)

    def _note_live(self, current: dict[str, str], flags: FlagState) -> None:
        self._flags = flags
        self.journal.mark(current)
        live = {name: current.get(name, UNREADABLE) for name in Questions.about(self.target).current}
        live |= {f"flag {key}": flags.said(key) for key in self.target.ticket.flags}
        self._logbook.update(
            live=live,
            live_at=workflow.now(),
            applied=self.journal.applied,
            undoable=self.journal.undoable,
            can_reverse=self.journal.can_reverse,
        )

    def _foreseen(self, plan: Plan) -> Failure | None:
        """How the flags step would fail, where that is known before anything has to be migrated and rolled back."""
        playbook = self.target.playbook
        ahead = takewhile(lambda name: name != "flags", plan.steps)
        if not (playbook.flags and playbook.flags.stands_apart):
            return None
        may_create = any((step := playbook.steps.get(name)) and not step.temporary for name in ahead)
        only_missing = {self._flags.said(key) for key in self.target.ticket.flags} <= {"on", "off", "missing"}
        return None if may_create and only_missing else self._flags.failure

    async def _take_baseline(self, context: Context, then: NextReads) -> OutcomeAndReadings:
        """The old revision may be unhealthy. It is a failure only if twiceshy itself cannot run the checks."""
        self.old_revision = context.current.get("deploy")
        self._logbook.update(before=self._logbook.run.live | (self._logbook.run.before if self.journal.applied else {}))
        baseline = Baseline.of(self.target, context.current, context.stderr)
        test = SmokeTest.of(self.target.playbook.smoke, self.target.probes(self.old_revision))
        once = test.but(within=timedelta(), samples=0, baseline=baseline, then=then)
        policy = policies.lasting(once.longest, "before any change")
        outcome = await workflow.execute_activity_method(Evaluator.check_health, once, **policy)
        self.old_revision = outcome.served or self.old_revision
        self.was_healthy = None
        if not outcome.failure or outcome.is_well:
            expected = baseline.after_undo(outcome.served) if outcome.failure else self.old_revision
            probes = self.target.probes(expected, self.target.ticket.revision)
            self.was_healthy = test.but(probes=tuple(each.but(old_name="the undone revision") for each in probes))
        asked = " ".join(question.why for question in self._logbook.run.questions)
        if outcome.doubt and not self.journal.applied and not was_raised(outcome.doubt, asked):
            raise unsafe(outcome.doubt)
        return outcome if outcome.failure and outcome.failure.kind == "outage" else outcome.but(failure=None)

    async def _run(self, name: str, plan: Plan, sight: Readings, then: NextReads) -> OutcomeAndReadings:
        script = next((each for each in plan.scripts if each.name == name), None)
        sandbox = self.target.playbook.scripts if script else None
        step = (
            Step(run=script.command, timeout=sandbox.timeout)
            if script and sandbox
            else self.target.playbook.commands[name]
        )
        if step.until:
            await self._note(f"waiting for {name}")
            poll = Poll(step=name, argv=self.target.argv(step.until), every=step.every, timeout=step.timeout)
            polling = workflow.start_activity_method(Steps.wait_until, poll, **policies.lasting(step.timeout, name))
            return OutcomeAndReadings(failure=(await self._inbox.interruptible(polling)).failure)
        entry = await self._entry(name, step, sight)
        if not entry:
            return OutcomeAndReadings()
        await self._mind_the_lock()
        argv = self.target.argv(step.run or (), entry.previous)
        entry.run = Mutation(step=name, argv=argv, timeout=step.timeout, sandbox=sandbox, stop_on=step.stop_on)
        await self._note(name, applied=tuple(dict.fromkeys((*self.journal.applied, name))))
        self._inbox.checkpoint()
        if name == "migrate":
            return await self._migrate(entry, then)
        return await self.journal.apply(entry, then)

    async def _migrate(self, entry: Entry, then: NextReads) -> OutcomeAndReadings:
        ran_before = entry.step in self.journal.entries
        if self.journal.entries:  # a step ahead of it may have brought other files
            await self.migrations.read(self.target)
        pending = await self.migrations.before_migrate()
        self._inbox.checkpoint()
        outcome = await self.journal.apply(entry, then)
        if self.migrations.is_known and entry.reverses and not (pending or ran_before or outcome.failure):
            del self.journal.entries[entry.step]  # it had nothing to do
        await self.migrations.after_migrate(self.target, pending, finished=not outcome.failure)
        return outcome

    async def _mind_the_lock(self) -> None:
        if not self.journal.entries:  # once a change has been made, stopping half way would be worse
            await self._turn.refuse_if_locked()

    async def _entry(self, name: str, step: Step, sight: Readings) -> Entry | None:
        """The journal entry under which the step runs. None if it ran before a takeover and still stands."""
        earlier = self.journal.entries.get(name)
        entry = Entry(name, current=step.current and self.target.argv(step.current), temporary=step.temporary)
        if entry.current:
            entry.previous = sight.current[name] if name in sight.current else await read(entry)
            if entry.previous is None:
                raise unsafe(f"{name} was not run: its `current` cannot be read, so it could not be undone.")
        if earlier and earlier.stands(entry.previous):
            return None
        if earlier and not earlier.was_moved(entry.previous):
            return earlier  # otherwise an undo goes back to what the person made, and no further
        if undo := step.undo or reversal(step):
            entry.undo = Mutation(step=name, argv=self.target.argv(undo, entry.previous), timeout=step.timeout)
        return entry

    async def _set_flags(self, sight: Readings) -> Failure | None:
        settings = self.target.playbook.flags
        wanted = self.target.ticket.flags
        if not settings or (sight.flags and sight.flags.values == wanted):
            return None
        await self._note("flags")
        state = sight.flags or await self._read_flags()
        flags = WantedFlags.of(self.target, wanted)
        if missing := [key for key in wanted if key not in state.values]:
            return state.failure or Failure(step="flags", headline=f"the flag {missing[0]} does not exist")
        if ours := {key: value for key, value in wanted.items() if settings.sets(key) and state.values[key] != value}:
            await self._mind_the_lock()
            entry = self.journal.entries.setdefault("flags", Entry("flags"))
            earlier = entry.undo.wanted if isinstance(entry.undo, WantedFlags) else {}
            entry.undo = WantedFlags.of(self.target, {key: state.values[key] for key in ours} | earlier)
            outcome = await workflow.execute_activity_method(
                FlagService.set_flags, WantedFlags.of(self.target, ours), **policies.brief()
            )
            if outcome.failure:
                return outcome.failure
        flags = flags.but(timeout=settings.timeout)
        policy = policies.lasting(settings.timeout)
        waiting = workflow.start_activity_method(FlagService.wait_for_flags, flags, **policy)
        return (await self._inbox.interruptible(waiting)).failure

    async def _read_flags(self) -> FlagState:
        if not self.target.ticket.flags:
            return FlagState()
        flags = WantedFlags.of(self.target, self.target.ticket.flags)
        return await workflow.execute_activity_method(FlagService.read_flags, flags, **policies.brief())
