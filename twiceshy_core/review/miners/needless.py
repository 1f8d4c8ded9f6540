"""Lessons and applied rules that no retest has needed."""

from collections.abc import Iterator, Mapping, Sequence

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.retest_results import counts, shows_need
from twiceshy_core.review.candidates import TROUBLE, Candidate, Remedy, counted
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.history import Condenser, Hit, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.proposals import Backtest, Proposal
from twiceshy_core.runs.readings import listed
from twiceshy_core.runs.records import Run

_MOST_NAMED = 10


def needless_rules(services: Mapping[str, PlaybookHistory], proposals: Sequence[Proposal]) -> Iterator[Candidate]:
    """Each was retested with all the others in place, so a playbook's rules are retired one at a time."""
    standing = {lesson.id: lesson for service in services.values() for lesson in service.standing}
    found = [each for lesson in standing.values() if (each := _candidate(lesson, services))]
    pending = {each.key for each in proposals if each.status == "pending"}
    refused = {each.key for each in proposals if each.status in ("dismissed", "reverted")}
    taken: set[str] = set()
    for each in sorted(found, key=lambda each: (each.key not in pending, each.key in refused, -each.support, each.key)):
        if each.remedy and taken.intersection(each.playbooks):
            yield each.rejected("unsupported", "It was retested beside a rule whose retirement comes first.")
        else:
            taken.update(each.playbooks if each.remedy else ())
            yield each


def _candidate(lesson: Lesson, services: Mapping[str, PlaybookHistory]) -> Candidate | None:
    guide = next((each for each in services[lesson.playbook].in_force if each.name == lesson.guide), None)
    names = guide.playbooks if guide else (lesson.playbook,)
    bound = [services[name] for name in names if name in services]
    tried = [run for each in bound for run in each.retested if run.retest and run.retest.rule == lesson.rule]
    if not (passed := [run for run in tried if run.retest and run.retest.trial.passed]):
        return None
    standing = {each.name: {str(other.rule) for other in each.standing} for each in bound}
    counting = [run for run in passed if counts(run, lesson.created_at, standing[run.ticket.playbook])]
    failed = [run for each in bound for run in each.retested if lesson.rule and shows_need(run.retest, lesson.rule)]
    hits = list(map(_hit, counting or passed))
    key = key_of("needless", lesson.guide or lesson.id, str(lesson.rule))
    summary = f"Plans pass on a copy without `{lesson.rule}`"
    found = Candidate(key, "needless_rule", names, summary, hits, len(passed) / len((*passed, *failed)), TROUBLE)
    if failed:
        return found.rejected("unsupported", f"{failed[-1].ticket.id} failed on a copy without it, so it is needed.")
    if not counting:
        doubt = passed[-1].retest and passed[-1].retest.doubt
        return found.rejected("unsupported", f"No pass counts{f', because {doubt}' if doubt else ''}.")
    for name in names:
        if (own := tickets(hit for hit in hits if hit.episode.playbook == name)) < TROUBLE:
            return found.rejected("unsupported", f"In {name}, it shows in {counted(own)}, and needs {TROUBLE}.")
    return found.answered(_retirement(lesson, guide, counting, len(tried) - len(counting)))


def _hit(run: Run) -> Hit:
    assert run.retest
    episode = Condenser().episode(run, [run.retest.trial], (), ())
    return Hit(episode, episode.attempts[0], f"a retest without `{run.retest.rule}`")


def _retirement(lesson: Lesson, guide: Guide | None, runs: Sequence[Run], uncounted: int) -> Remedy:
    ids = list(dict.fromkeys(run.ticket.id for run in runs))
    named = ", ".join(ids[-_MOST_NAMED:]) + (" and earlier ones" if len(ids) > _MOST_NAMED else "")
    places = listed(sorted({run.ticket.environment for run in runs}))
    left_out = sorted({step for run in runs if run.retest for step in run.retest.trial.left_out})
    source = guide.name if guide else f"lesson {lesson.id}"
    said = [
        f"Without `{lesson.rule}`, {counted(len(ids))} passed on a copy of {places}: {named}.",
        "No retest has failed without it.",
        f"Left out, as showing nothing: {counted(uncounted, 'other retest')}." if uncounted else "",
        "The failure that taught it was seen on such a copy, or is of a kind that needs no traffic or locks.",
        f"Not rehearsed: {', '.join(left_out)}." if left_out else "",
        "The real deployments all followed the rule, and a later release may need it again.",
        f"The {'applied rule' if guide else 'lesson'} says: {lesson.text}",
    ]
    if guide:
        kept = tuple(rule for rule in guide.rules if rule != lesson.rule)
        guide = guide.but(rules=kept) if kept else guide.but(active=False)
    says = f"It would have altered the real plan of {counted(len(ids))} whose retest passed. Others were not counted."
    return Remedy(
        "retirement",
        f"Retire `{lesson.rule}` ({source})",
        " ".join(filter(None, said)),
        guide,
        backtest=Backtest(verdict="mixed", says=says, altered=len(ids)),
        retires=lesson,
    )
