"""From the choice of a retest to a retired rule, on a real store."""

from datetime import UTC, datetime

import pytest

from activities.brain.rules import Planning, RulesActivities
from activities.memory import Recollection, RetestQuestion
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.users import Person
from twiceshy_core.learning import rules
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.messages.retests import retest_line
from twiceshy_core.model import InputError
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Trial
from twiceshy_core.runs.ticket import Ticket

OFFLINE = "offline before migrate"
LOCKED = Failure(step="migrate", headline="exited with code 1", output="canceling statement due to lock timeout")
NO_ASSETS = LOCKED.but(step="deploy", output="ValueError: Missing staticfiles manifest entry for 'app.css'")
ONCALL = Person(name="oncall", role="editor")


def run(*words):
    return {"run": ["ops", "{place}", *words]}


def environment(name, **rehearsal):
    copy = {"create": ["make"], "destroy": ["drop"], "vars": {"place": f"{name}-copy"}, "retest_every": 1}
    return {"vars": {"place": name}, "rehearsal": copy | rehearsal}


class Shop:
    """Writes the records that runs would leave, and asks the real activity for each one's retest."""

    def __init__(self, open_office, **rehearsal):
        playbook = {
            "environments": {name: environment(name, **rehearsal) for name in ("staging", "demo")},
            "migrate": run("migrate") | {"current": ["schema", "{place}"]},
            "deploy": run("deploy", "{memory}", "{route}"),
            "steps": {name: run(name) for name in ("offline", "warm", "backup")}
            | {"idle": {"until": ["idle", "{place}"]}},
            "params": {
                "memory": {"default": 256, "min": 64, "max": 4096},
                "route": {"default": "pooler", "choices": ["pooler", "direct"]},
            },
            "facts": {"migration": ["kind"]},
            "smoke": {"checks": [run("check", "{revision}")]},
        }
        self.office = open_office(playbooks={"shop": playbook})
        self.workspace = self.office.workspace
        self.playbook = self.workspace.playbook("shop")
        self._number = 0

    def learn(self, rule, failure=LOCKED, *, rehearsed=True, passed_on_a_copy=False):
        run, situation = self._admit("staging", "additive")
        trial = Trial(number=1, plan=Plan(steps=("migrate", "deploy")), started_at=datetime.now(UTC))
        if passed_on_a_copy:
            self.workspace.runs.save_trial(run.id, trial.but(rehearsed=True, passed=True))
        self.workspace.runs.save_trial(run.id, trial.but(rehearsed=rehearsed, failure=failure))
        known = {"playbook": "shop", "playbook_version": 1, "status": "proven", "text": "It failed.", "why": ""}
        lesson = Lesson(
            **known, id=f"a{self._number}", rule=rules.parse(rule, self.playbook), created_at=trial.started_at
        )
        lesson = lesson.but(run_id=run.id, failure=failure.signature, failed_step=failure.step, facts=situation.facts)
        self.workspace.lessons.save([lesson])
        passed = trial.but(number=2, plan=self.plan(), passed=True, started_at=datetime.now(UTC))
        self.workspace.runs.save_trial(run.id, passed)
        self.workspace.runs.save(run.but(status="deployed"))
        return lesson

    def deploy(self, failure=None, *, place="staging", migration="additive", migrates=True, plan=None, **fields):
        """A ticket whose rehearsal passes. Its retest, if it makes one, ends in `failure`."""
        run, situation = self._admit(place, migration)
        proposed = RulesActivities(self.workspace).propose(Planning(situation=situation))
        trial = Trial(number=1, plan=plan or proposed.plan, passed=True, started_at=datetime.now(UTC))
        retest = Recollection(self.workspace).choose_retest(RetestQuestion(situation=situation, rehearsed=trial))
        retest = retest and retest.but(trial=retest.trial.but(passed=not failure, failure=failure))
        run = run.but(status="deployed", retest=retest, before={"migrate": "0"}, live={"migrate": str(int(migrates))})
        self.workspace.runs.save_trial(run.id, trial.but(lessons=tuple(each.id for each in proposed.lessons)))
        self.workspace.runs.save(run.but(**fields))
        return run

    def deploy_several(self, count=3, **how):
        return [self.deploy(**how) for _ in range(count)]

    def plan(self):
        ticket = Ticket(id="T", playbook="shop", environment="staging", revision="r")
        situation = Situation(run_id="", ticket=ticket, playbook=self.playbook)
        return RulesActivities(self.workspace).propose(Planning(situation=situation)).plan

    def retirements(self):
        return [each for each in map(self.office.proposal, self.office.study().proposals) if each.retires]

    def _admit(self, place, migration):
        self._number += 1
        ticket = Ticket(id=f"T-{self._number}", playbook="shop", environment=place, revision=f"r{self._number}")
        run, _ = self.workspace.runs.admit(ticket, "lock")
        return run, Situation(run_id=run.id, ticket=ticket, playbook=self.playbook, facts={"migration": migration})


@pytest.fixture
def shop(open_office):
    return Shop(open_office)


def test_a_lesson_that_three_tickets_did_without_is_retired_by_a_person_and_comes_back(shop):
    lesson = shop.learn(OFFLINE)
    shop.deploy_several(2)
    assert shop.retirements() == []
    shop.deploy_several(3)
    proposal = shop.office.only()  # and none to make it permanent
    assert "5 tickets passed on a copy of staging: T-2, T-3, T-4, T-5, T-6." in proposal.rationale
    assert shop.plan().steps[0] == "offline"
    shop.office.change(proposal)
    assert (shop.plan().steps[0], shop.workspace.lessons.find(lesson.id).status) == ("migrate", "retired")
    review = shop.office.study()
    assert (review.proposals, [each.verdict for each in review.follow_ups]) == ((), ["too_early"])
    shop.office.change(proposal, "reverted")
    assert shop.plan().steps[0] == "offline"
    assert shop.retirements() == []


def test_an_applied_rule_is_retired_and_is_not_proposed_again_from_the_old_failures(open_office):
    shop = Shop(open_office, retest_every=1000)
    for _ in range(3):
        shop.learn("memory >= 1024", LOCKED.but(step="deploy", output="error: out of memory"))
    shop.deploy_several(5)
    shop.office.change(shop.office.only())
    retesting = Shop(open_office)
    retesting._number = shop._number
    assert retesting.deploy_several()[0].retest.source.startswith("skill ")
    proposal = retesting.office.only()
    assert "-rule: memory >= 1024" in proposal.diff
    retesting.office.change(proposal)
    assert retesting.plan().params == {}
    review = retesting.office.study()
    assert (review.proposals, [each.proposal for each in review.follow_ups]) == ((), [proposal.id])
    retesting.office.change(proposal, "reverted")
    assert retesting.plan().params == {"memory": 1024}


def test_one_failure_ends_the_retests_and_blocks_a_waiting_proposal(shop):
    shop.learn(OFFLINE)
    shop.deploy_several()
    [proposal] = shop.retirements()
    assert "so the rule is still needed" in retest_line(shop.deploy(LOCKED))
    with pytest.raises(InputError, match="T-5 has since failed on a copy"):
        shop.office.change(proposal)
    assert shop.deploy().retest is None
    shop.office.change(proposal, "dismissed")
    assert shop.retirements() == []


@pytest.mark.parametrize("since", ["another rule went", "an incident"])
def test_a_waiting_proposal_is_blocked_once_its_retests_no_longer_count(shop, since):
    shop.learn(OFFLINE)
    other = shop.learn("idle before migrate")
    first, *_ = shop.deploy_several()
    [proposal] = shop.retirements()
    if since == "an incident":
        shop.workspace.runs.save(first.but(incident="wrong totals"))
    else:
        shop.workspace.lessons.save([other.but(status="retired")])
    with pytest.raises(InputError, match="too few of its retests still count"):
        shop.office.change(proposal)


def test_a_failed_retest_still_keeps_a_rule_that_has_been_narrowed(shop):
    lesson = shop.learn(OFFLINE)
    shop.deploy(LOCKED)
    shop.workspace.lessons.save([lesson.but(rule=lesson.rule.but(when={"migration": "additive"}))])
    assert shop.deploy().retest is None


def test_rules_take_turns_and_are_retired_one_at_a_time(shop):
    shop.learn(OFFLINE)
    shop.learn("warm before migrate")
    assert [run.retest.source for run in shop.deploy_several(6)] == ["lesson a1", "lesson a2"] * 3
    [proposal] = shop.retirements()
    shop.office.change(proposal)
    assert shop.retirements() == []


def test_a_retest_is_made_by_one_run_in_so_many(open_office):
    shop = Shop(open_office, retest_every=3)
    shop.learn(OFFLINE)
    assert [bool(run.retest) for run in shop.deploy_several(5)] == [False, True, False, False, True]


@pytest.mark.parametrize(
    ("taught", "rehearsal", "ticket"),
    [
        (["deploy before migrate"], {}, {}),
        (["idle before migrate"], {}, {}),
        (["backup before migrate"], {}, {}),
        (["memory <= 128"], {}, {}),
        (["route = direct"], {}, {}),
        (["memory >= 512", "memory >= 1024"], {}, {}),
        (["memory >= 1024"], {"steps": ["migrate"]}, {}),
        ([OFFLINE], {"steps": ["migrate"]}, {}),
        ([OFFLINE], {}, {"migration": "none"}),
        ([OFFLINE], {}, {"plan": Plan(steps=("offline", "warm", "migrate", "deploy"))}),
    ],
)
def test_what_is_not_retested(open_office, taught, rehearsal, ticket):
    shop = Shop(open_office, **rehearsal)
    for rule in taught:
        shop.learn(rule)
    assert shop.deploy(**ticket).retest is None


@pytest.mark.parametrize(
    ("failed", "ticket", "doubt"),
    [
        ({"rehearsed": False}, {}, "never seen on a copy"),
        ({"failure": NO_ASSETS, "rehearsed": False, "passed_on_a_copy": True}, {}, "and then failed for real"),
        ({"failure": LOCKED.but(precheck="locks"), "rehearsed": False}, {}, "the copy does not run what failed"),
        ({"failure": LOCKED.but(output='no partition of relation "events" found for row')}, {}, "the copy still has"),
        ({}, {"place": "demo"}, "its failure was in staging"),
        ({}, {"migrates": False}, "not seen to apply a migration"),
        (None, {}, "no failure on record"),
    ],
)
def test_a_pass_that_could_not_have_failed_retires_nothing(shop, failed, ticket, doubt):
    if failed is None:
        shop.office.services.lessons.add("shop", "Search holds locks.", OFFLINE, ONCALL)
    else:
        shop.learn(OFFLINE, **failed)
    runs = shop.deploy_several(4, **ticket)
    assert doubt in retest_line(runs[2])
    assert bool(runs[3].retest) == ("migrates" in ticket)
    assert shop.retirements() == []


def test_a_real_failure_that_needs_no_traffic_counts_but_an_incident_does_not(shop):
    shop.learn("warm before deploy", NO_ASSETS, rehearsed=False)
    shop.deploy_several(2)
    shop.deploy(incident="wrong totals")
    assert shop.retirements() == []
    shop.deploy()
    [proposal] = shop.retirements()
    assert [each.ticket for each in proposal.evidence] == ["T-5", "T-3", "T-2"]
