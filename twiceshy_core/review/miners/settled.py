"""Proven lessons that have shaped so many tickets that they belong in the runbook."""

from collections import defaultdict
from collections.abc import Iterator

from twiceshy_core.review import differences
from twiceshy_core.review.candidates import HABIT, MOSTLY, Candidate, counted, enforcing
from twiceshy_core.review.history import Hit, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory

_COMMONEST = 20


def settled_lessons(service: PlaybookHistory) -> Iterator[Candidate]:
    newest = {str(lesson.rule): lesson for lesson in service.proven}
    alike = {each.id: str(each.rule) for each in service.lessons if str(each.rule) in newest}
    bound: defaultdict[str, list[Hit]] = defaultdict(list)
    for episode in service.episodes:
        hit = Hit(episode, episode.attempts[-1])
        for said in {alike[id] for id in hit.attempt.lessons if id in alike}:
            bound[said].append(hit)
    for said in sorted(bound, key=lambda said: len(bound[said]), reverse=True)[:_COMMONEST]:
        lesson = newest[said]
        rule = lesson.rule
        assert rule
        alters = service.alteration([rule])
        chances = [hit for hit in bound[said] if alters(hit.episode, service.runbook(hit.episode))]
        if not (hits := [h for h in chances if h.episode.success and not alters(h.episode, h.attempt.plan)]):
            continue
        key = key_of("lesson", service.name, differences.gist(rule), rule.when)
        share = tickets(hits) / tickets(chances)
        found = Candidate(
            key, "settled_lesson", (service.name,), f"The lesson `{rule}` shapes plans", hits, share, HABIT
        )
        rationale = (
            f"Lesson {lesson.id} has shaped {counted(tickets(chances))}, and "
            f"{'all' if share == 1 else f'{tickets(hits):,}'} passed with it. It says: {lesson.text} A lesson is "
            "retired when the playbook's version rises, and would be learned again by failing. This keeps it."
        )
        if share < MOSTLY:
            yield found.rejected("unsupported", f"Only {share:.0%} of the tickets that it bound passed with it.")
        elif guide := next((g for g in service.in_force if any(differences.covers(r, rule) for r in g.rules)), None):
            yield found.rejected("handled", f"{guide.name} says the same.")
        else:
            taught = [each for each in service.episodes if each.run_id == lesson.run_id]
            errors = tuple(
                each.error.key for episode in taught for each in service.mended(episode, [rule]) if each.error
            )
            yield found.answered(enforcing(service, [rule], hits, rationale, lesson.text, errors))
