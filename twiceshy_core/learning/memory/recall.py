"""Chooses what a brain is reminded of."""

from collections.abc import Sequence

from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.settings import Config
from twiceshy_core.learning.lessons import Lesson, rules_of
from twiceshy_core.learning.memory import episodes, scratchpad
from twiceshy_core.learning.memory.notes import MAX_LESSONS, Notes
from twiceshy_core.learning.memory.retrieval import Retriever
from twiceshy_core.learning.rules import Rule, Setting
from twiceshy_core.runs import plans
from twiceshy_core.store.database import Database
from twiceshy_core.store.episodes import Episodes
from twiceshy_core.store.fulltext import words_of
from twiceshy_core.store.lessons import Lessons

_ADVICE_PLACES = 4  # a long addendum takes every other place
_MAX_EPISODES = 20


class Memory:
    def __init__(self, database: Database, config: Config) -> None:
        self._config = config
        self._database = database
        self._lessons = Lessons(database)
        self._episodes = Episodes(database)
        self._retriever = Retriever(database, embeddings=config.memory.embeddings)

    def adopt(self, config: Config) -> None:
        if config.memory.embeddings != self._config.memory.embeddings:
            self._retriever = Retriever(self._database, embeddings=config.memory.embeddings)
        self._config = config

    def notes(self, situation: Situation) -> Notes:
        own = [each for each in situation.lessons if each.run_id == situation.run_id and each.status != "proven"]
        recent, earlier = scratchpad.condensed(sorted(own, key=lambda each: each.created_at), self._config.memory)
        query = _query(situation)
        binding = situation.binding
        ranked = self._retriever.ranked(query)
        advice = self._advice(situation, ranked, known=[*binding, *own])
        room = MAX_LESSONS - len(recent)
        addendum = _addendum(situation, query, ranked, room - min(len(advice), _ADVICE_PLACES))
        return Notes(addendum=addendum, advice=advice[: room - len(addendum)], scratchpad=recent, earlier=earlier)

    def episodes(self, query: str, playbook: str, limit: int = 5) -> list[str]:
        """Past failed trials that match any text, those of `playbook` preferred."""
        found = self._episodes.search(query, playbook, max(0, min(limit, _MAX_EPISODES)))
        return [episodes.told(*each) for each in found]

    def prepare(self) -> bool:
        """Load the model and embed a batch of lessons, ahead of any ticket. Call it until it answers True."""
        return self._retriever.prepare()

    def problem(self) -> str | None:
        """Why embeddings are on but not in use. Finding out loads the model, and downloads it the first time."""
        return self._retriever.problem()

    def _advice(self, situation: Situation, ranked: Sequence[str], known: Sequence[Lesson]) -> tuple[Lesson, ...]:
        if not (limit := self._config.memory.recall):
            return ()
        versions = {name: playbook.version for name, playbook in self._config.playbooks.items()}
        name = situation.ticket.playbook
        versions[name] = max(versions.get(name, 1), situation.playbook.version)
        said = {point for lesson in known for point in _points(lesson)}
        advice: list[Lesson] = []
        for lesson in self._lessons.standing(ranked):
            if lesson.rule and not lesson.rule.applies(situation.facts):
                continue
            if lesson.playbook_version >= versions.get(lesson.playbook, 1) and said.isdisjoint(_points(lesson)):
                said.update(_points(lesson))
                advice.append(lesson)
            if len(advice) == limit:
                break
        return tuple(advice)


def _addendum(situation: Situation, query: str, ranked: Sequence[str], room: int) -> tuple[Lesson, ...]:
    """Those that the search found come first, then those that share most words with the query, then the newest."""
    binding = situation.binding
    overridden = _overridden(rules_of(binding), situation)  # a plan that followed one would be refused
    proven = [each for each in binding if each.status == "proven" and each.rule not in overridden]
    place = {id: index for index, id in enumerate(ranked)}
    asked = set(words_of(query))

    def relevance(lesson: Lesson) -> tuple[int, int]:
        return -place.get(lesson.id, len(ranked)), len(asked.intersection(words_of(lesson.text)))

    chosen = {each.id for each in sorted(proven, key=relevance)[-room:]}
    return tuple(each for each in proven if each.id in chosen)


def _overridden(rules: Sequence[Rule], situation: Situation) -> list[Rule]:
    """Bounds that all point one way cannot clash, so they are spared a comparison of every pair."""
    ways = {(rule.param, rule.op) for rule in rules if isinstance(rule, Setting)}
    disputed = {param for param, op in ways if op == "=" or {(param, "<="), (param, ">=")} <= ways}
    rivals = [rule for rule in rules if not isinstance(rule, Setting) or rule.param in disputed]
    in_force = plans.in_force(rivals, situation.pins, situation.playbook.runbook)
    return [rule for rule in rivals if rule not in in_force]


def _points(lesson: Lesson) -> tuple[str, ...]:
    """A lesson repeats another if it has the same words, or the same rule for the same playbook."""
    return (lesson.text, f"{lesson.playbook} {lesson.rule}") if lesson.rule else (lesson.text,)


def _query(situation: Situation) -> str:
    """The most telling part comes first, since a long query is cut."""
    ticket = situation.ticket
    failure = next((trial.failure for trial in reversed(situation.trials) if trial.failure), None)
    lead = (failure.step, failure.gist[:300], failure.logged[:200]) if failure else ()
    facts = (situation.facts.get(name, "") for name in situation.playbook.facts)
    about = "" if failure else situation.playbook.about
    parts = (*lead, ticket.playbook, ticket.description[:500], *ticket.flags, *ticket.labels, *facts, about)
    return " ".join(filter(None, parts))
