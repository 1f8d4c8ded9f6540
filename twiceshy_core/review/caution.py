"""What speaks against a change, and which changes may be made without a person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.learning.rules import Rule
from twiceshy_core.review.differences import covers, steps_in
from twiceshy_core.review.proposals import Proposal
from twiceshy_core.runs import plans

_STRONG_SUPPORT = 10
_STRONG_CONFIDENCE = 0.9


def doubts(rules: Sequence[Rule], playbook: Playbook, lessons: Iterable[Lesson]) -> Iterator[str]:
    """Applied rules are the newest, so they would undo what a person has since taught, retired or doubted."""
    for lesson in lessons:
        if not (own := lesson.rule) or not (lesson.guide or lesson.playbook_version == playbook.version):
            continue
        meeting = [rule for rule in rules if all(own.when.get(fact, it) == it for fact, it in rule.when.items())]
        if lesson.status == "proven" and own not in rules and own not in plans.in_force([own, *meeting]):
            yield f"It would override {lesson.guide or f'lesson {lesson.id}'}, `{own}`."
        is_withdrawn = lesson.status in ("retired", "contested") and not lesson.replaced_by
        if is_withdrawn and any(covers(rule.but(when={}), own.but(when={})) for rule in meeting):
            yield f"It includes lesson {lesson.id}, `{own}`, which is {lesson.status}."


def is_safe(
    proposal: Proposal,
    playbooks: Mapping[str, Playbook],
    lessons: Mapping[str, Sequence[Lesson]],
    earlier: Iterable[Proposal],
) -> bool:
    """Whether it may be applied automatically. `lessons` are by playbook, and include the guides' rules."""
    guide = proposal.guide
    if not guide or not guide.rules or proposal.pattern == "human_fix" or proposal.retires:
        return False  # it is more than a rule that trials have tested
    refused = (each for each in earlier if each.status in ("dismissed", "reverted"))
    if any(each.key == proposal.key or each.includes(proposal) or proposal.includes(each) for each in refused):
        return False
    named = steps_in(guide.rules)
    for name in proposal.playbooks:
        if not (playbook := playbooks.get(name)) or any(each.protected for each in playbook.environments.values()):
            return False
        steps = ((key, step) for key, step in playbook.commands.items() if key in named)
        if any(step.approval or (step.run and key not in playbook.runbook) for key, step in steps):
            return False
        if any(doubts(guide.rules, playbook, lessons[name])):
            return False
    is_strong = proposal.support >= _STRONG_SUPPORT and proposal.confidence >= _STRONG_CONFIDENCE
    return is_strong and proposal.backtest.verdict == "clean"
