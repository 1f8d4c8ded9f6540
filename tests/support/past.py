"""Writes the records of runs into a store, from a short account of what happened in each."""

from datetime import timedelta

from tests.support.samples import NOW
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Decision, Question, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.runs import Runs

PASS = {"passed": True}


def smoke(output="TypeError: 'NoneType' object is not subscriptable", code=500, **more):
    known = {"step": "smoke", "headline": f"GET /healthz answered {code}", "code": code, "output": output}
    return Failure(**known | more)


class Past:
    def __init__(self, database):
        self.runs = Runs(database)
        self._now = NOW

    def run(self, id, *events, status, revision="r1", environment="staging", **fields):
        """An event is a failure, a trial's fields, the reason for a question, or a person's verb and note."""
        ticket = Ticket(id=id, playbook="shop", environment=environment, revision=revision)
        run, _ = self.runs.admit(ticket, "lock", again=True)
        run = run.but(status=status, **fields)
        numbers = {False: 0, True: 0}
        for index, event in enumerate(events):
            self._now += timedelta(minutes=1)
            match event:
                case str(reason):
                    question = Question(id=f"q{index}", reason=reason, why="", at=self._now)
                    run = run.but(questions=(*run.questions, question))
                case (verb, note):
                    decision = Decision(id=str(index), verb=verb, note=note, by="dba", at=self._now)
                    self.runs.save_decision(run.id, decision)
                case _:
                    trial = Trial(number=0, plan=Plan(steps=("migrate", "deploy")), started_at=self._now)
                    trial = trial.but(ended_at=self._now, **event if isinstance(event, dict) else {"failure": event})
                    numbers[trial.rehearsed] += 1
                    self.runs.save_trial(run.id, trial.but(number=numbers[trial.rehearsed]))
        self.runs.save(run)
        return run
