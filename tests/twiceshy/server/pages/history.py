"""Two made-up years of a large team, written straight into a store."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from random import Random

from tests.support.samples import failure, lesson, rule
from tests.twiceshy.server.pages.samples import proposal
from tests.twiceshy_core.review.history import PLAYBOOK
from twiceshy_core.learning.lessons import lesson_id
from twiceshy_core.review.findings import Finding, Review
from twiceshy_core.review.guides import Guide
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Question, Run, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store import review_tables, tables

NAMES = [f"service-{number}" for number in range(52)]
ENVIRONMENTS = {name: {"url": "http://127.0.0.1:1"} for name in ("staging", "test")}
CONFIG = {"playbooks": dict.fromkeys(NAMES, PLAYBOOK | {"environments": ENVIRONMENTS})}
_DAYS = 730
_PLAN = Plan(steps=("flags", "migrate", "deploy"))
_FAILURES = [failure(f"applying the migration\n{'a line of output ' * 40}\nerror: no {each}") for each in "abcdefghij"]
_LESSON = lesson("flags before migrate").but(text="The words of a lesson. " * 12, why="the ticket passed")


class History:
    def __init__(self, database, names=NAMES):
        self._names = names
        self._database = database
        self._rows = defaultdict(list)
        self._random = Random(0)
        self.proven = defaultdict(list)
        self._start = datetime.now(UTC) - timedelta(days=_DAYS)
        self.runs = 0
        self.trials = 0
        self.lessons = 0

    def write(self, trials):
        while self.trials < trials:
            self._run(self.trials / trials)
            if self.runs % 5000 == 0:
                self._flush()
        for day in range(_DAYS):
            self._review(day)
        self._flush()
        return self

    def write_runs(self, runs):
        while self.runs < runs:
            self._run(self.runs / runs)
            if self.runs % 5000 == 0:
                self._flush()
        self._flush()
        return self

    def _run(self, age):
        """A third are of the first playbook. Failures grow rarer, and one run in a hundred still waits."""
        random = self._random
        at = self._start + timedelta(days=_DAYS * age)
        place = {
            "playbook": random.choice(self._names + self._names[:1] * 25),
            "environment": random.choice(list(ENVIRONMENTS)),
        }
        ticket = Ticket(id=f"T-{self.runs}", revision=f"1.{self.runs}", description="words " * 100, **place)
        id = f"{ticket.playbook}/{ticket.environment}/{ticket.id}@{ticket.revision}"
        run = Run(id=id, ticket=ticket, lock=id.rpartition("/")[0])
        proven = self.proven[ticket.playbook]
        bound = proven[:1] + proven[1:][-2:]
        for number in range(1, 4):
            failed = random.choice(_FAILURES) if random.random() < 0.3 - 0.25 * age + 0.2 * (number > 1) else None
            trial = Trial(number=number, plan=_PLAN, lessons=bound, started_at=at, passed=not failed, failure=failed)
            self._add(tables.trials, trial.but(ended_at=at), run_id=id, number=number)
            self.trials += 1
            if not failed:
                run = run.but(status="deployed", incident="It broke." if random.random() < 0.005 else None)
                break
            if random.random() < 0.25:
                bound = [*bound, self._lesson(run, failed, at)]
        if failed or self.runs % 100 == 0:
            question = Question(id="q1", reason="trial_cap", why="It failed.", at=at)
            run = run.but(status="resolved" if self.runs % 100 else "needs_human", questions=(question,), incident=None)
        if run.status == "resolved":
            decision = Decision(id="1", verb="resolve", at=at + timedelta(minutes=random.expovariate(1 / 40)))
            self._add(tables.decisions, decision, run_id=id, id="1")
        if number > 1:
            tokens = random.randrange(5000, 30_000)
            call = {"conversation": id, "turn": 0, "run_id": id, "tokens": tokens, "cost": tokens * 3e-6, "data": {}}
            self._rows[tables.model_calls].append(call)
        key = place | {"ticket": ticket.id.lower(), "revision": ticket.revision, "attempt": 1}
        run = run.but(live=dict.fromkeys(("migrate", "deploy"), ticket.revision), live_at=at)
        key |= {"has_deployed": run.has_deployed, "read_at": at}
        key |= {"incident": run.incident is not None}
        self._add(tables.runs, run, **key, id=id, lock=run.lock, status=run.status, started=True, created_at=at)
        self.runs += 1

    def _lesson(self, run, failed, at):
        known = {"id": lesson_id(self.lessons), "playbook": run.ticket.playbook, "run_id": run.id, "created_at": at}
        learned = _LESSON.but(**known, failure=failed.signature)
        self._add(tables.lessons, learned, **known, playbook_version=1, status="proven", rule=str(learned.rule))
        self._add(tables.lesson_versions, learned, lesson_id=learned.id, at=at)
        self.proven[learned.playbook].append(learned.id)
        self.lessons += 1
        return learned.id

    def _review(self, day):
        """Each makes a proposal, and every fifth of those becomes a skill."""
        at = self._start + timedelta(days=day)
        id = f"{day:06x}"
        names = (NAMES[day % len(NAMES)],)
        status = "applied" if day % 5 == 0 else "pending"
        proposed = proposal(id, "Set the flags first. " * 5, playbooks=names, created_at=at, status=status)
        self._add(review_tables.proposals, proposed.but(evidence=proposed.evidence * 10), id=id, status=status)
        found = Finding(key=id, pattern="human_fix", playbooks=names, summary="", support=5, confidence=1, last_seen=at)
        review = Review(id=id, status="done", started_at=at, findings=(found,) * 20, proposals=(id,))
        self._add(review_tables.reviews, review, id=id, status="done", started_at=at)
        if status == "applied":
            guide = Guide(name=id, kind="skill", playbooks=names, rules=(rule("flags before migrate"),), at=at)
            self._add(review_tables.guides, guide, name=id, version=1)

    def _add(self, table, model, **columns):
        self._rows[table].append(columns | {"data": model.model_dump(mode="json")})

    def _flush(self):
        with self._database.writing() as connection:
            for table in tables.metadata.sorted_tables:
                if rows := self._rows.pop(table, None):
                    connection.execute(table.insert(), rows)
