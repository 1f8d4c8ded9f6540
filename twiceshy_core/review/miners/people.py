"""What people, and drafted scripts, keep doing because the playbook cannot."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from twiceshy_core.config.steps import SMOKE
from twiceshy_core.learning.rules import Order
from twiceshy_core.review.candidates import TROUBLE, Candidate, Remedy, counted, enforcing, narrowed, slug
from twiceshy_core.review.history import Episode, Hit, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.wording import are_alike, content, words
from twiceshy_core.text.redaction import depersonalise

_COMMONEST = 300  # distinct notes, each of which is compared with the rest


def human_fixes(service: PlaybookHistory) -> Iterator[Candidate]:
    noted: defaultdict[frozenset[str], list[tuple[Hit, str]]] = defaultdict(list)
    met: defaultdict[str, list[Hit]] = defaultdict(list)
    for episode in (each for each in service.episodes if each.help):
        for attempt in episode.attempts:
            if attempt.error:
                met[attempt.error.key].append(Hit(episode, attempt))
        if hit := _mended_by_hand(episode):
            notes = [" ".join(each.note[:300].split()) for each in episode.help if each.note.strip()]
            note = depersonalise(notes[-1]) if notes else ""
            if len(said := content(note)) > 1:  # "try again" names no fix
                noted[said].append((Hit(hit.episode, hit.attempt, f"a person noted “{note}”"), note))
    left = sorted(noted, key=lambda said: len(noted[said]), reverse=True)[:_COMMONEST]
    keys = set()
    while left:
        alike = [said for said in left if are_alike(said, left[0])]
        left = [said for said in left if said not in alike]
        note = min((note for _, note in noted[alike[0]]), key=len)
        found = _fix(service, [hit for said in alike for hit, _ in noted[said]], note, met)
        if found.key not in keys:
            keys.add(found.key)
            yield found


def _mended_by_hand(episode: Episode) -> Hit | None:
    """The attempt after which a person changed something that no plan had."""
    last = episode.help[-1]
    before = [each for each in episode.attempts if each.at <= last.at] or episode.attempts[:1]
    same_plan = episode.success and any(each.plan is episode.success.plan and each.error for each in before)
    if episode.broken or not (episode.status == "resolved" or same_plan):
        return None
    return Hit(episode, next((each for each in before if each.error), before[-1]))


def _fix(service: PlaybookHistory, hits: list[Hit], note: str, met: Mapping[str, list[Hit]]) -> Candidate:
    """`met` has, for each error, the runs in which a person stepped in."""
    errors = {hit.attempt.error.key: hit.attempt.error for hit in hits if hit.attempt.error}
    commonest = Counter(hit.attempt.error.key for hit in hits if hit.attempt.error).most_common(1)
    error = errors[commonest[0][0]] if commonest else None
    share = tickets(hits) / tickets([*hits, *(hit for each in errors for hit in met[each])])
    key = key_of("person", service.name, error.key if error else sorted(content(note)))
    found = Candidate(key, "human_fix", (service.name,), f"People note “{note}”", hits, share, TROUBLE)
    if share < 0.5:
        return found.rejected("unsupported", "Most people who met the same error did something else.")
    trouble = f"{error.step} failed with {error} or the like" if error else "the run was taken over"
    rationale = f"In {counted(tickets(hits))}, {trouble}, and it passed only after a person had stepped in."
    rationale += f" Their notes agree: “{note}”."
    named = [name for name in service.playbook.steps if words(name) <= words(note) and error and name != error.step]
    if error and named and error.step in (*service.playbook.runbook, SMOKE):
        rules = [Order(steps=(max(named, key=len), error.step))]
        if enforcer := service.enforcer(rules, hits[-1].episode):
            return found.rejected("handled", f"{enforcer} already adds {rules[0].steps[0]}.")
        if all(hit.attempt.plan.follows(rules[0], service.playbook) for hit in hits):
            return found.rejected("unsupported", f"The plans that failed already ran {rules[0].steps[0]}.")
        rationale += f" The playbook has a step by that name, {rules[0].steps[0]}."
        return found.answered(enforcing(service, narrowed(rules, service, hits), hits, rationale, errors=tuple(errors)))
    about = note.rstrip(".") + (f". Helps when {error.step} fails with: {depersonalise(error.line)}" if error else "")
    name = slug(*[word for word in note.split() if content(word)][:4]).replace("-", "_")[:60]
    snippet = _step(service, name, about, "run: [COMMAND]  # what they ran; give it an `undo` if it has one")
    rationale += " No step of the playbook does that. With one, the agent could offer it and wait for your approval."
    title = f"Give {service.name} a step for what people keep doing by hand: “{note[:120]}”"
    return found.answered(Remedy("tool_access", title, rationale, snippet=snippet))


def repeated_scripts(service: PlaybookHistory) -> Iterator[Candidate]:
    ran: defaultdict[str, list[Hit]] = defaultdict(list)
    for hit in service.passes:
        for script in hit.attempt.plan.scripts:
            ran[script.name].append(Hit(hit.episode, hit.attempt, f"a person approved the script {script.name}"))
    for name, hits in ran.items():
        script = next(each for each in hits[-1].attempt.plan.scripts if each.name == name)
        tried = (Hit(e, a) for e in service.episodes for a in e.attempts if name in a.plan.steps)
        key = key_of("script", service.name, name)
        share = tickets(hits) / tickets(tried)
        found = Candidate(key, "human_fix", (service.name,), f"Claude drafts the script {name}", hits, share, TROUBLE)
        if name in service.playbook.step_names:
            yield found.rejected("handled", f"The playbook now has the step {name}.")
            continue
        rationale = (
            f"For {counted(tickets(hits))}, Claude drafted a script named {name}, a person approved it, and the ticket "
            "passed. As a step it would be written and read once. The change holds the latest draft; a step runs "
            "outside the sandbox."
        )
        snippet = _step(service, name, script.about, f"run: {json.dumps(script.command)}")
        title = f"Give {service.name} a step {name}, in place of the script that keeps being drafted"
        yield found.answered(Remedy("tool_access", title, rationale, snippet=snippet))


def _step(service: PlaybookHistory, name: str, about: str, run: str) -> str:
    added = (f"{name}:", f"  about: {json.dumps(about, ensure_ascii=False)}", f"  {run}", "  approval: true")
    context = (" playbooks:", f"   {service.name}:", f"{' ' if service.playbook.steps else '+'}    steps:")
    return "\n".join([*context, *(f"+      {line}" for line in added)])
