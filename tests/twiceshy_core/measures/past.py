"""Writes runs to a store as the workflows do, a write at a time."""

from datetime import timedelta
from itertools import count

from tests.support.samples import NOW, TICKET, failure
from twiceshy_core.brains.calls import ModelCall, Tokens
from twiceshy_core.measures.scope import Scope
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Promotion, Question, Trial
from twiceshy_core.store import tables
from twiceshy_core.store.calls import Calls
from twiceshy_core.store.runs import Runs
from twiceshy_core.store.scorecards import Scorecards
from twiceshy_core.store.tallies import Tallies

PLAN = Plan(steps=("migrate", "deploy"))
PROMOTION = Promotion(source="elsewhere", plan=PLAN, passed_at=NOW)
_VERBS = ("takeover", "abort", "resume", "approve", "resolve")
_TRIALS = {"pass": {"passed": True}, "fail": {"failure": failure()}, "interrupted": {}}


class Past:
    def __init__(self, database):
        self.database = database
        self.runs = Runs(database)
        self._numbers = count(1)

    def run(self, story="pass", status="deployed", *, at=NOW, ticket=None, lessons=(), again=False, **known):
        """The story's words are a minute apart: a trial, a decision (refused if it ends in ?), or a reason to stop."""
        ticket = TICKET.but(**{"id": f"T-{next(self._numbers)}", **(ticket or {})})
        run, _ = self.runs.admit(ticket, "lock", again=again)
        with self.database.writing() as connection:
            connection.execute(tables.runs.update().filter_by(id=run.id).values(created_at=at))
        questions = []
        numbers = count(1)
        for minute, word in enumerate(story.split()):
            now = at + timedelta(minutes=minute)
            if word in _TRIALS:
                self.trial(run, next(numbers), lessons, **_TRIALS[word])
            elif (verb := word.removesuffix("?")) in _VERBS:
                refusal = "no" if verb != word else None
                self.runs.save_decision(run.id, Decision(id=str(minute), verb=verb, at=now, refusal=refusal))
            else:
                questions.append(Question(id=f"q{minute}", reason=word, why="", at=now))
        self.runs.save(run := run.but(status=status, questions=tuple(questions), **known))
        return run

    def trial(self, run, number, lessons=(), **outcome):
        self.runs.save_trial(run.id, Trial(number=number, plan=PLAN, started_at=NOW, lessons=lessons, **outcome))

    def call(self, run, tokens, cost):
        said = {"conversation": str(next(self._numbers)), "turn": 0, "sent": [], "reply": [], "stop_reason": None}
        Calls(self.database).save(ModelCall(**said, run_id=run.id, tokens=Tokens(input=tokens), cost=cost))

    def scorecard(self, now=NOW + timedelta(hours=1), period=None, **scope):
        tallies = Tallies(self.database)
        while tallies.advance(3):
            pass
        return Scorecards(self.database).read(Scope(**scope), now, period)
