"""All that a review knows of one playbook."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning.lessons import Lesson, binding, harm, rules_of
from twiceshy_core.learning.rules import Rule, flaw
from twiceshy_core.review import differences
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import Episode, Hit, TrialOutline
from twiceshy_core.review.incidents import IncidentReadings
from twiceshy_core.runs import plans
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Run


@dataclass
class PlaybookHistory:
    name: str
    playbook: Playbook
    episodes: Sequence[Episode]
    """Oldest first."""
    lessons: Sequence[Lesson]
    guides: Sequence[Guide]
    """Every version of each that has ever named this playbook, oldest first."""
    promotions: Sequence[Episode] = ()
    """Those that passed. Their plans were copied, so they say nothing about rules."""
    incidents: Mapping[str, IncidentReadings] = field(default_factory=dict)
    """By the run's id."""
    retested: Sequence[Run] = ()
    """Oldest first."""

    def __post_init__(self) -> None:
        self._differences: dict[tuple[int, int], tuple[Rule, ...]] = {}
        with_flags = Plan(steps=self.playbook.runbook_with_flags)
        self._runbooks = (Plan(steps=with_flags.steps_to_run(sets_flags=False)), with_flags)

    def runbook(self, episode: Episode) -> Plan:
        return self._runbooks[episode.has_flags]

    @cached_property
    def passes(self) -> list[Hit]:
        return [Hit(episode, passed) for episode in self.episodes if (passed := episode.success)]

    @cached_property
    def in_force(self) -> list[Guide]:
        latest = {guide.name: guide for guide in self.guides}
        return [guide for guide in latest.values() if guide.active and self.name in guide.playbooks]

    @cached_property
    def proven(self) -> list[Lesson]:
        return [
            each
            for each in self.lessons
            if each.status == "proven" and each.rule and not flaw(each.rule, self.playbook)
            if not harm(each, self.playbook)
        ]

    @cached_property
    def standing(self) -> list[Lesson]:
        """What binds plans now: the guides' rules, and the newest lesson for each rule."""
        newest = {str(each.rule): each for each in self.proven}
        return [*(each for guide in self.in_force for each in guide.as_lessons(self.name)), *newest.values()]

    @cached_property
    def _withdrawn(self) -> dict[str, set[str]]:
        gone = [each for each in self.lessons if each.status in ("retired", "contested") and not each.replaced_by]
        gone += [each for guide in self.guides if guide not in self.in_force for each in guide.as_lessons(self.name)]
        return {each.id: differences.subjects(each.rule) for each in gone if each.rule}

    def was_forced(self, attempt: TrialOutline, rule: Rule) -> bool:
        """Whether the plan followed the rule only because of something that has since been withdrawn."""
        return any(self._withdrawn[id] & differences.subjects(rule) for id in attempt.lessons if id in self._withdrawn)

    def difference(self, base: Plan, plan: Plan) -> tuple[Rule, ...]:
        if (key := (id(base), id(plan))) not in self._differences:
            self._differences[key] = differences.between(base, plan, self.playbook)
        return self._differences[key]

    def enforcer(self, rules: Sequence[Rule], episode: Episode, *, lessons: bool = True) -> str | None:
        """What would make this ticket's plan follow the rules today, if anything would."""
        known = [each for each in self.standing if lessons or each.guide]
        bound = binding(known, self.playbook, episode.facts)
        runbook = self.runbook(episode)
        steps = differences.steps_in(rules) - {SMOKE}

        def suffices(*lessons: Lesson) -> bool:
            plan = plans.amended(runbook, self.playbook, rules_of(lessons))
            return steps <= set(plan.steps) and plans.amended(plan, self.playbook, rules) == plan

        if not suffices(*bound):
            return None
        if suffices():
            return "The runbook"
        chief = next((each for each in reversed(bound) if suffices(each)), bound[-1])
        return chief.guide or f"Lesson {chief.id}"

    def skill_with(self, rules: Sequence[Rule]) -> Guide | None:
        """The skill that brings in any of the rules' steps."""
        steps = differences.steps_in(rules) - set(self.playbook.runbook)
        skills = (guide for guide in self.in_force if guide.kind == "skill")
        return next(
            (skill for skill in skills if any(steps & differences.subjects(rule) for rule in skill.rules)), None
        )

    def mended(self, episode: Episode, rules: Sequence[Rule]) -> list[TrialOutline]:
        """The failed attempts to which the rules would have given all that got the ticket past their error."""
        fitting = [rule for rule in rules if rule.applies(episode.facts) and not flaw(rule, self.playbook)]
        found = []
        for last, past in (episode.ending(each.error) for each in episode.attempts if each.error):
            if past and (needed := self.difference(last.plan, past.plan)):
                plan = plans.amended(self._fitted(last.plan), self.playbook, fitting)
                found += [last] if all(plan.follows(rule, self.playbook) for rule in needed) else []
        return found

    def _fitted(self, plan: Plan) -> Plan:
        """Without values that the playbook no longer allows."""
        params = self.playbook.params
        return plan.but(params={k: v for k, v in plan.params.items() if k in params and params[k].allows(v)})

    def alteration(self, rules: Iterable[Rule]) -> Callable[[Episode, Plan], bool]:
        """A test of whether the rules would change a plan. It remembers, since few plans differ."""
        fitting = [rule for rule in rules if not flaw(rule, self.playbook)]
        conditional = [rule for rule in fitting if rule.when]
        known: dict[tuple[object, ...], bool] = {}

        def alters(episode: Episode, plan: Plan) -> bool:
            key: tuple[object, ...] = (id(plan), episode.has_flags)
            for rule in conditional:
                key += (rule.applies(episode.facts),)
            if key not in known:
                old = self._fitted(plan)
                new = plans.amended(old, self.playbook, [rule for rule in fitting if rule.applies(episode.facts)])
                steps = new.steps_to_run(sets_flags=episode.has_flags)
                known[key] = (steps, new.params) != (old.steps, old.params)
            return known[key]

        return alters


def kinds(hits: Sequence[Hit]) -> Counter[tuple[str, str]]:
    """How often each fact has each value. Staging teaches for production, so the environment is no kind."""
    found = Counter(chain.from_iterable(hit.episode.facts.items() for hit in hits))
    for fact in [fact for fact in found if fact[0] == "environment"]:
        del found[fact]
    return found
