"""Every rule that the evidence supports: from known kinds, shared terms and past episodes. Then the last resorts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from twiceshy_core.brains.diagnosis import evidence, fit, moves
from twiceshy_core.brains.diagnosis.knowledge import StepRemedy, concept, kind_named
from twiceshy_core.brains.diagnosis.symptoms import Diagnosis, Symptom
from twiceshy_core.brains.diagnosis.words import Words
from twiceshy_core.brains.situation import Situation, ruling
from twiceshy_core.config.placeholders import names_in
from twiceshy_core.config.playbook import Step, Value
from twiceshy_core.config.prechecks import IMAGE, MIGRATIONS, REVISION
from twiceshy_core.config.steps import DEPLOY, SMOKE
from twiceshy_core.learning.lessons import Lesson, harm
from twiceshy_core.learning.rules import Order, Rule, flaw

_REORDER = 3.0  # on the scale of a fit, where an action and its subject make 2
_PRECEDENT = 20.0
_OVERTURNING = -5.0  # a guess against a lesson comes after the other guesses, but ahead of the last resorts
_LAST_RESORT = -10.0
_ANY_WAIT = 1.4  # just behind a weak reorder
_SECOND_CHOICE = 0.3
_TERMS_FOR_A_CHANGE = 3


@dataclass(frozen=True)
class CandidateFix:
    rule: Rule
    score: float
    strong: bool
    evidence: str
    clarity: float = 0
    """The weight of the symptom behind it."""
    may_need_approval: bool = False
    last_resort: bool = False


def ranked(situation: Situation, reading: Diagnosis) -> list[CandidateFix]:
    """The best first. None was refuted in this run, or makes a plan that has already met this failure."""
    search = _Search(situation, reading)
    refuted = [lesson.rule for lesson in situation.lessons if lesson.status == "refuted"]
    found = (each for each in search.candidates() if each.rule not in refuted)
    allowed = (each for each in found if search.allows(each) and not search.objection(each))
    return sorted(allowed, key=lambda each: -each.score - _OVERTURNING * bool(search.doubted_by(each)))


def ruled_out(situation: Situation, reading: Diagnosis) -> str:
    """A sentence about the best order that may not be tried, if there is one."""
    search = _Search(situation, reading)
    best_first = sorted(search.candidates(), key=lambda each: -each.score)
    return next((ruling(each.rule, why) for each in best_first if (why := search.objection(each))), "")


def extra_changes(rule: Rule, situation: Situation) -> list[Step]:
    """The mutating steps that a rule adds to the plan."""
    added = set(situation.plan_with(rule).steps) - set(situation.plan_with().steps)
    return [step for name, step in situation.playbook.commands.items() if name in added and step.run]


class _Search:
    def __init__(self, situation: Situation, reading: Diagnosis) -> None:
        self.situation = situation
        self.reading = reading
        self.playbook = situation.playbook
        self.plan = situation.plan_with()
        self.failed = reading.failure.stage
        self.steps = {name: step for name, step in self.playbook.steps.items() if name != self.failed}

    def candidates(self) -> Iterator[CandidateFix]:
        yield from self._precedents()
        for symptom in self.reading.symptoms:
            for each in (*self._orders(symptom), *self._steps(symptom), *self._params(symptom)):
                # What looked passing and came back is better explained by any other kind that shows.
                bonus = 1.5 * symptom.weight - (symptom.kind.nature == "passing")
                yield replace(each, score=each.score + bonus, clarity=symptom.weight)
        for hint in self.reading.hints:
            fitting = (each for each in (*self._steps(hint), *self._params(hint)) if each.strong)
            yield from (replace(each, strong=False, may_need_approval=False) for each in fitting)
        if not self.reading.clearest("person"):
            yield from self._steps_by_terms()
            yield from self._params_by_terms()
            for each in self._last_resorts():
                yield replace(each, score=each.score + _LAST_RESORT, strong=False, last_resort=True)

    def allows(self, candidate: CandidateFix) -> bool:
        situation = self.situation
        rule = candidate.rule
        if flaw(rule, self.playbook):
            return False
        if self.reading.failure.precheck and not self._could_pass_the_precheck(rule):
            return False
        if not candidate.may_need_approval and any(step.approval for step in extra_changes(rule, situation)):
            return False
        if not all(self._may_doubt(candidate, lesson) for lesson in self.doubted_by(candidate)):
            return False
        plan = situation.plan_with(rule)
        signature = self.reading.failure.signature
        useless = [each.plan for each in situation.trials if each.failure and each.failure.signature == signature]
        return situation.effective(plan) not in map(situation.effective, [self.plan, *useless])

    def objection(self, candidate: CandidateFix) -> str | None:
        if flaw(candidate.rule, self.playbook):
            return None
        return evidence.objection(candidate.rule, self.reading.failure, self.situation)

    def doubted_by(self, candidate: CandidateFix) -> list[Lesson]:
        """The lessons that a guess would overturn."""
        plan = self.situation.plan_with(candidate.rule)
        playbook = self.playbook
        return [
            lesson
            for lesson in self.situation.binding
            if not candidate.strong and lesson.rule
            if self.plan.follows(lesson.rule, playbook) and not plan.follows(lesson.rule, playbook)
        ]

    def _could_pass_the_precheck(self, rule: Rule) -> bool:
        """Its step never ran. So only a step put ahead of that can help, or a parameter that the check itself uses."""
        name = self.reading.failure.precheck or ""
        if isinstance(rule, Order):
            return self.failed in rule.steps[1:]
        own = self.playbook.prechecks.get(name)
        return name in (IMAGE, REVISION, MIGRATIONS) or bool(own and rule.param in names_in(*own.run or ()))

    def _may_doubt(self, guess: CandidateFix, lesson: Lesson) -> bool:
        """What an earlier ticket proved can be wrong for this one. A person's word, or this run's, outranks a guess."""
        if lesson.status != "proven" or not lesson.failure or lesson.guide or self.reading.clearest("person"):
            return False
        return not (guess.last_resort and lesson.rule and self.situation.exercises(self.plan, lesson.rule))

    def _precedents(self) -> Iterator[CandidateFix]:
        """Proven lessons about this very failure, whose conditions leave this ticket out."""
        failure = self.reading.failure
        version = self.playbook.version
        for lesson in self.situation.lessons:
            same = failure.has_signature(lesson.failure) and lesson.playbook_version == version
            if same and lesson.status == "proven" and lesson.rule and not harm(lesson, self.playbook):
                when = {name: self.situation.facts.get(name, "no") for name in lesson.rule.when}
                rule = lesson.rule.but(when=when)
                yield CandidateFix(
                    rule if rule.applies(self.situation.facts) else rule.but(when={}), _PRECEDENT, True, "", 4
                )

    def _orders(self, symptom: Symptom) -> Iterator[CandidateFix]:
        for remedy in symptom.kind.orders:
            steps = tuple(self.failed if step == "failed" else step for step in remedy.order)
            said = self.reading.words.among(remedy.about)
            if self._can_order(*steps) and (said or not remedy.about):
                score = _REORDER / 2 if remedy.weak else _REORDER
                line = self.reading.line_with(said) if said else symptom.line
                yield CandidateFix(moves.order(steps, self.plan), score, not remedy.weak, line)

    def _can_order(self, first: str, then: str) -> bool:
        """Both must have something to do. Swapping two steps that never ran cannot help."""
        busy = (*self.situation.effective(self.plan).steps, SMOKE)
        reached = (*moves.ahead_of(self.failed, self.plan), self.failed)
        return first != then and first in busy and then in busy and then in reached

    def _steps(self, symptom: Symptom) -> Iterator[CandidateFix]:
        shown = {each.kind.name for each in self.reading.symptoms}
        for remedy in (each for each in symptom.kind.steps if shown.isdisjoint(each.unless)):
            for name, step in self.steps.items():
                found = fit.step_fit(name, step, remedy, self.reading, cheap=self._is_cheap(name))
                if not found or (step.approval and not found.strong):
                    continue
                if fit.is_for_another_system(fit.described(name, step), remedy, symptom.line):
                    continue
                # A bare symptom, such as a slow answer, makes a mutating step a guess however well it fits.
                strong = found.strong and (symptom.kind.clarity > 1 or self._is_cheap(name))
                # At equal evidence, the step that risks less goes first.
                score = found.score + 0.25 * self._is_cheap(name) - step.approval + 1.5 * bool(remedy.before)
                for each in _alternatives(self._placements(name, remedy), score, strong, symptom.line):
                    yield replace(each, may_need_approval=remedy.approval)

    def _placements(self, name: str, remedy: StepRemedy) -> list[Order]:
        """A step that only starts something is followed by the playbook's wait for that thing."""
        words = fit.described(name, self.steps[name])
        waits = [
            other
            for other, step in self.steps.items()
            if step.until and self.steps[name].run and other not in self.plan.steps
            if fit.shared(words, fit.described(other, step))
            and (found := fit.step_fit(other, step, remedy, self.reading, cheap=True))
            and found.strong
        ]
        steps = (name, *waits[:1])
        then = self.failed if remedy.before == "failed" else remedy.before
        if remedy.after and then:
            return [moves.order((remedy.after, *steps, then), self.plan)] if self._can_order(remedy.after, then) else []
        rules = moves.placements(steps, self.failed, self.plan, remedy.after)
        # Ahead of the deploy, a wait for its effects has nothing to wait for.
        return rules[:1] if self.steps[name].until and remedy.after == DEPLOY else rules

    def _params(self, symptom: Symptom) -> Iterator[CandidateFix]:
        for remedy in symptom.kind.params:
            for name, param in self.playbook.params.items():
                now = self.plan.value(name, self.playbook)
                if found := fit.param_fit(name, param, remedy, self.reading, quoted=self._is_quoted(now)):
                    rules = moves.settings(name, param, now, remedy.move, remedy.prefer)
                    yield from _alternatives(rules, found.score, found.strong, symptom.line)

    def _steps_by_terms(self) -> Iterator[CandidateFix]:
        for name, step in self.steps.items():
            words = fit.described(name, step)
            cheap = self._is_cheap(name)
            terms = fit.overlap(words, self.reading)
            if not cheap and (words.among(concept("destructive")) or fit.is_foreign(words, self.reading)):
                continue
            if terms >= (1 if cheap else _TERMS_FOR_A_CHANGE):
                follows = step.until or words.among(concept("follow_up"))
                rules = moves.placements((name,), self.failed, self.plan, DEPLOY if follows else None)
                yield from _alternatives(rules, 1.2 * min(terms, 6), False, self._line_about(words))

    def _params_by_terms(self) -> Iterator[CandidateFix]:
        for name, param in self.playbook.params.items():
            words = fit.described(name, param)
            now = self.plan.value(name, self.playbook)
            terms = fit.overlap(words, self.reading)
            if terms and (signs := terms + 2 * self._is_quoted(now)) > 1:
                is_load = words.among(concept("load")) and not words.among(concept("time"))
                directions: tuple[moves.Move, ...] = ("down", "up") if is_load else ("up", "down")
                if words.among(["timeout", "deadline", "wait", "allowed"]):  # less patience never helps
                    directions = ("up",)
                for rank, move in enumerate(directions):
                    named = [choice for choice in param.choices if self.reading.words.among([choice])]
                    rules = moves.settings(name, param, now, "other" if param.choices else move, named)
                    yield from _alternatives(rules, 1.2 * min(signs, 6) - rank, False, self._line_about(words))

    def _last_resorts(self) -> Iterator[CandidateFix]:
        """What needs little evidence, since it adds no mutating step. The better the error is understood, the less."""
        symptoms = self.reading.symptoms
        hunch = Symptom(kind_named("unexplained"), self.reading.line, 0)
        clarity = max((each.kind.clarity for each in symptoms), default=0)
        if clarity == 3 and symptoms[0].kind.nature == "passing":
            return
        for name, step in self.steps.items():
            if (
                step.until
                and name not in self.plan.steps
                and not fit.is_foreign(fit.described(name, step), self.reading)
            ):
                rule = moves.placements((name,), self.failed, self.plan, DEPLOY)[0]
                yield CandidateFix(rule, _ANY_WAIT, False, hunch.line)
        if clarity < 3:
            yield from self._orders(hunch)
        if clarity < 2 and self.failed != SMOKE:
            yield from (replace(each, score=each.score / 10) for each in self._params(hunch))

    def _is_cheap(self, name: str) -> bool:
        return bool(self.steps[name].until) or name in self.plan.steps

    def _is_quoted(self, value: Value) -> bool:
        if isinstance(value, str):
            return bool(self.reading.words.among([value]))
        return value > 2 and value in self.reading.numbers  # 0, 1 and 2 occur everywhere

    def _line_about(self, words: Words) -> str:
        return self.reading.line_with(fit.shared(words, self.reading.words))


def _alternatives(rules: Iterable[Rule], score: float, strong: bool, evidence: str) -> Iterator[CandidateFix]:
    for rank, rule in enumerate(rules):
        yield CandidateFix(rule, score - _SECOND_CHOICE * rank, strong, evidence)
