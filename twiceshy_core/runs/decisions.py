"""Which of a person's signals are obeyed, and what their notes become."""

from datetime import datetime

from twiceshy_core.learning.lessons import Lesson, lesson_id
from twiceshy_core.learning.prose import MAX_CHARACTERS
from twiceshy_core.model import unknown
from twiceshy_core.runs.records import Decision, Question, Run, Verb
from twiceshy_core.text.redaction import depersonalise

OWN_RECEIPT = "twiceshy:"
"""Begins the receipts that twiceshy makes itself. A second decision with such a receipt is a repeat of the first."""
_KEYS = {"note": str, "question": str, "keep": bool, "reverse": bool, "by": str, "receipt": str}


def read(verb: Verb, payload: tuple[object, ...], question: Question | None, id: str, at: datetime) -> Decision:
    """Make a decision of whatever was sent. One that is not to be obeyed carries its refusal."""
    decision = Decision(id=id, verb=verb, at=at)
    match payload:
        case () | (None,):
            fields = {}
        case (str(note),):
            fields = {"note": note}
        case (dict(given),):
            fields = {key: value for key, value in given.items() if value is not None}
        case _:
            return decision.but(refusal='send nothing, a string, or an object such as {"note": "..."}')
    for key, value in fields.items():
        if key not in _KEYS:
            return decision.but(refusal=unknown("key", str(key), _KEYS))
        if not isinstance(value, _KEYS[key]):
            return decision.but(refusal=f"{key} must be {'true or false' if _KEYS[key] is bool else 'a string'}")
    answers = fields.pop("question", None)
    decision = decision.but(**fields)
    return decision.but(refusal=_refusal(decision, answers, question))


def _refusal(decision: Decision, answers: str | None, question: Question | None) -> str | None:
    if decision.keep and decision.verb != "abort":
        return "only abort takes keep"
    if decision.reverse and (decision.keep or decision.verb != "abort"):
        return "only abort takes reverse, and not together with keep"
    if answers and answers != (question.id if question else "none"):
        return f"it answers {answers[:20]}, but {question.id if question else 'no question'} is open"
    if decision.verb in ("takeover", "abort"):
        return None
    if not question:
        return "the run is not waiting for a person"
    if decision.verb == "approve" and question.reason != "approval":
        return "no plan is waiting for approval"
    return None


def nothing_to_reverse(decision: Decision, run: Run) -> str | None:
    if decision.reverse and not run.question:
        return "reverse is only for a run that waits for a person; take it over first, and read what it has applied"
    if decision.reverse and not run.can_reverse:
        return "this run has no migrations of a preset to reverse; abort it without reverse"
    return None


def self_approval(decision: Decision, run: Run) -> str | None:
    """The two-person rule. It covers `resolve`, since that also puts a deployment on record as good."""
    if decision.verb in ("approve", "resolve") and needs_someone_else(run, decision.by) and not decision.override:
        return f"{decision.by.strip()} asked for this deployment, so someone else must {decision.verb} it"
    return None


def barred_from(verb: Verb, name: str, run: Run) -> str | None:
    """Why the run would refuse this answer to its question from this person, so that it need not be offered."""
    return self_approval(Decision(id="", verb=verb, by=name, at=run.question.at), run) if run.question else None


def needs_someone_else(run: Run, name: str) -> bool:
    """Whether the two-person rule keeps this person from approving or resolving the run."""
    requesters = (run.requester, *run.promotion.requesters) if run.promotion else ()
    return name.strip().casefold() in (each.casefold() for each in requesters if each)


def advice(decision: Decision, run: Run, playbook_version: int) -> Lesson | None:
    """What a person noted while they had the run. It is kept for the playbook, but no trial has proved it."""
    if decision.refusal or not decision.note or decision.verb not in ("takeover", "resume", "resolve"):
        return None
    return Lesson(
        id=lesson_id(run.id, decision.note),
        playbook=run.ticket.playbook,
        playbook_version=playbook_version,
        status="advice",
        text=depersonalise(decision.note)[:MAX_CHARACTERS],
        why=f"a person's note on {decision.verb} of {run.ticket.id}",
        created_at=decision.at,
        run_id=run.id,
    )
