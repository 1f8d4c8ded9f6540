"""How well a step's or parameter's description fits a remedy, and the failure."""

import re
from dataclasses import dataclass

from twiceshy_core.brains.diagnosis.knowledge import ParamRemedy, Wording, concept, kinds, systems
from twiceshy_core.brains.diagnosis.symptoms import Diagnosis
from twiceshy_core.brains.diagnosis.words import Words
from twiceshy_core.config.playbook import Param, Step
from twiceshy_core.config.steps import DEPLOY, MIGRATE

_CLAUSE = re.compile(r"\b(?:and|then|so)\b|[,;]")


@dataclass(frozen=True)
class Fit:
    score: float
    strong: bool
    """Enough to act on without a plain retry first."""


def described(name: str, thing: Step | Param) -> Words:
    """What a step's structure says of it counts as if its `about` said so."""
    if isinstance(thing, Param):
        return Words.of(f"{name} . {thing.about} . {' '.join(thing.choices)}")
    shape = "temporarily" if thing.temporary else "until" if thing.until else ""
    return Words.of(f"{name} . {thing.about} . {shape}")


def shared(one: Words, other: Words) -> set[str]:
    """The distinctive terms of both texts."""
    common = one.stems & other.stems
    return {term for term in common - one.among(concept("commonplace")) if len(term) > 2}


def overlap(words: Words, reading: Diagnosis) -> int:
    """The count of shared terms, and one more for a shared identifier."""
    return len(shared(words, reading.words)) + bool(words.identifiers & reading.words.identifiers)


def step_fit(name: str, step: Step, remedy: Wording, reading: Diagnosis, *, cheap: bool) -> Fit | None:
    """`cheap`: the step only reads, or runs anyway. Any other needs two independent signs."""
    words = described(name, step)
    if words.among(remedy.never) or (not cheap and words.among(concept("destructive"))):
        return None
    if not cheap and _does_the_opposite(step, remedy):
        return None
    sure = words.among(remedy.sure)
    subjects = words.among(remedy.to)
    actions = words.among(remedy.does)
    if len(subjects | actions) == 1:
        actions -= subjects  # one word is not two signs
    # Being temporary suggests a pause, and "Runs X" suggests whatever X does, but neither says so.
    implied = actions == words.among(["temporarily"]) != set()
    acts = bool(step.until or (actions and not (implied and len(subjects) == 1)))  # to wait for a thing will do, too
    vague_action = implied or bool(words.among(concept("invoke")))

    terms = overlap(words, reading)
    kinship = _system_match(words, sure | subjects, reading)
    own_terms = len(shared(words, reading.words) - actions - subjects)
    foreign = kinship < 0 and len(sure | subjects) < 3
    strong = bool(sure or (acts and (subjects or own_terms > 2)))
    if cheap:  # where the remedy is to wait, any wait of the playbook's is worth a guess
        plausible = strong or (not foreign and bool(subjects or terms or (step.until and "wait" in remedy.does)))
    elif foreign:
        plausible = False
    elif acts:  # a remedy with no subject of its own takes the one that the error names
        pauses = step.temporary and len(actions) > 1 and remedy.any_pause
        plausible = strong or own_terms > bool(remedy.to) or pauses
    else:
        plausible = strong or (bool(subjects) and len(subjects) + own_terms + vague_action > 1)
    if not plausible or (not (cheap or strong or own_terms) and _mends_something_else(step, words)):
        return None
    score = acts + _score(subjects, sure, terms) + kinship - (not (sure or subjects or terms))
    return Fit(score, strong and not foreign and not remedy.weak)


def param_fit(name: str, param: Param, remedy: ParamRemedy, reading: Diagnosis, *, quoted: bool) -> Fit | None:
    """`quoted`: the failure holds the parameter's present value."""
    words = described(name, param)
    sure = words.among(remedy.sure)
    subjects = words.among(remedy.to)
    measures = bool(words.among(remedy.does))
    terms = overlap(words, reading)
    stage = _stage(words, reading.failure.step)
    # "Rows in a commit" is a batch size, though it names no measure. So is a choice of "admin" one of role.
    is_count = not param.choices and remedy.move == "down" and not words.among(concept("time"))
    offers = Words.of(" ".join(param.choices)).among(remedy.prefer)
    if words.among(remedy.never) or not (sure or measures or offers or (subjects and (quoted or terms or is_count))):
        return None
    kinship = _system_match(words, sure | subjects, reading)
    strong = bool(sure or (measures and (subjects or quoted or not remedy.to))) and kinship >= 0 and not remedy.weak
    if stage < 0 and not (strong or quoted):
        return None
    return Fit(measures + _score(subjects, sure, terms) + 1.5 * quoted + kinship + stage, strong)


def is_foreign(words: Words, reading: Diagnosis) -> bool:
    return _system_match(words, set(), reading) < 0


def is_for_another_system(words: Words, remedy: Wording, evidence: str) -> bool:
    return bool(words.among(remedy.only_if_named)) and not Words.of(evidence).among(remedy.only_if_named)


def _mends_something_else(step: Step, words: Words) -> bool:
    """A step that plainly is some kind's remedy, such as a login or a warm-up, is no guess at another kind's."""
    return not step.temporary and any(words.among(remedy.sure) for kind in kinds() for remedy in kind.steps)


def _does_the_opposite(step: Step, remedy: Wording) -> bool:
    """A step that "stops the canary from promoting" promotes nothing. One that "drops and rebuilds" does both."""
    verb, _, rest = step.about.partition(" ")
    undoes = Words.of(verb).among(concept("undoing"))
    return bool(remedy.does and undoes and not Words.of(verb).among(remedy.does) and not _CLAUSE.search(rest))


def _score(subjects: set[str], sure: set[str], terms: int) -> float:
    """Shared terms count least: a step that only sounds like the error has them too."""
    return _tally(subjects) + 1.5 * _tally(sure) + 0.3 * min(terms, 4)


def _tally(phrases: set[str]) -> float:
    return min(0.6 + 0.4 * len(phrases), 2.2) if phrases else 0


def _system_match(words: Words, expected: set[str], reading: Diagnosis) -> float:
    """For it, if it is about a system that the failure names. Against it, if only about one that has no part here."""
    named = [(found, system) for system in systems() if (found := words.among(system))]
    if any(reading.words.among(system) for _, system in named):
        return 0.5
    return -1 if named and not any(found & expected for found, _ in named) else 0


def _stage(words: Words, failed: str) -> float:
    """A migration's timeout does nothing for a rollout, nor the other way round."""
    migrating, deploying = (bool(words.among(concept(name))) for name in ("migrating", "deploying"))
    return 0.5 * (migrating - deploying) * {MIGRATE: 1, DEPLOY: -1}.get(failed, 0)
