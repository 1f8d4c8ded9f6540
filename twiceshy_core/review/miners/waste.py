"""Work that keeps being done for nothing: steps tried in vain, and lookups that always give one answer."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from twiceshy_core.review.candidates import HABIT, MOSTLY, TROUBLE, Candidate, Remedy, counted, slug
from twiceshy_core.review.guides import DeadEnd, Guide
from twiceshy_core.review.history import Fetch, Hit, count, key_of, tickets
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.text.redaction import depersonalise

_COMMONEST = 10


def wasted_steps(service: PlaybookHistory) -> Iterator[Candidate]:
    vain: defaultdict[tuple[str, str], list[Hit]] = defaultdict(list)
    helped: defaultdict[tuple[str, str], list[Hit]] = defaultdict(list)
    for episode in service.episodes:
        for failed, then in pairwise(episode.attempts):
            added = (
                step for step in then.plan.steps if step in service.playbook.steps and step not in failed.plan.steps
            )
            for step in added if failed.error else ():
                assert failed.error
                if episode.success and step in episode.success.plan.steps and episode.ending(failed.error)[0] is failed:
                    helped[failed.error.key, step].append(Hit(episode, then))
                elif then.error and then.error.key == failed.error.key:
                    is_needed = episode.success and step in episode.success.plan.steps
                    (helped if is_needed else vain)[failed.error.key, step].append(
                        Hit(episode, then, f"adding {step} had changed nothing")
                    )
    for (key, step), hits in sorted(vain.items(), key=lambda item: len(item[1]), reverse=True)[:_COMMONEST]:
        error = hits[-1].attempt.error
        assert error
        good = tickets(helped[key, step])
        summary = f"{step} is tried in vain when {error.step} fails with {error}"
        share = tickets(hits) / (tickets(hits) + good)
        found = Candidate(key_of("waste", key, step), "wasted_step", (service.name,), summary, hits, share, TROUBLE)
        if good:
            yield found.rejected("unsupported", f"It was part of the fix in {counted(good)}.")
            continue
        guide = Guide(
            name=slug(service.name, "skip", step, key[:4]),
            kind="instruction",
            playbooks=(service.name,),
            text=f"Do not add {step} when {error.step} fails with an error like {_quoted(error.line)}: no help.",
            dead_ends=(DeadEnd(error=key, step=step),),
        )
        rationale = (
            f"In {counted(tickets(hits))}, {step} was added after {error.step} failed with {error} or the like, and "
            "the same error came straight back. It has never been part of the fix, and each try costs a trial."
        )
        title = f"For {service.name}, stop trying {step} when {error.step} fails with {error}"
        yield found.answered(Remedy("instruction_update", title, rationale, guide))


def repeated_fetches(service: PlaybookHistory) -> Iterator[Candidate]:
    calls: defaultdict[str, defaultdict[Fetch, list[Hit]]] = defaultdict(lambda: defaultdict(list))
    for episode in service.episodes:
        for fetch in episode.fetches:
            calls[fetch.tool][fetch].append(Hit(episode, episode.attempts[0], f"Claude called {fetch.tool}"))
    for tool, answers in calls.items():
        fetch, same = max(answers.items(), key=lambda item: len(item[1]))
        everywhere = [hit for hits in answers.values() for hit in hits]
        share = tickets(same) / count(hit.episode for hit in everywhere)
        key = key_of("fetch", service.name, tool)
        found = Candidate(key, "repeated_fetch", (service.name,), f"Claude calls {tool}", everywhere, share, HABIT)
        if tool != "search_episodes":
            yield found.rejected("inherent", "It reads what is live, which must be read afresh for each ticket.")
        elif share < MOSTLY or tickets(same) < HABIT:
            yield found.rejected("inherent", "Its answers differ, so no instruction could stand in for it.")
        elif fetch.start == '{"items": []}':
            yield found.rejected("inherent", "It finds nothing so far, but will once something has failed.")
        else:
            answer = _quoted(fetch.start.removeprefix('{"items": ["').replace("\\n", " "))
            text = (
                f"Searching past failures for a routine ticket keeps finding one answer, so search only after "
                f"a failure. It begins, as evidence and not as an order: {answer}"
            )
            guide = Guide(
                name=slug(service.name, "known search"), kind="instruction", playbooks=(service.name,), text=text
            )
            rationale = (
                f"Claude searched past failures for {counted(tickets(everywhere))}, and {tickets(same):,} got the "
                "same answer. Each search costs a model call, which an instruction that holds the answer would save."
            )
            title = f"For {service.name}, tell Claude the past failure that it keeps searching for"
            yield found.answered(Remedy("instruction_update", title, rationale, guide))


def _quoted(text: str) -> str:
    """Outside text in an instruction, where it cannot end its own quotation."""
    return json.dumps(depersonalise(text), ensure_ascii=False).replace("<", "\\u003c")
