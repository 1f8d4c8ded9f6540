"""Search attributes and metrics."""

from temporalio import workflow
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes

from twiceshy_core.runs.records import OPEN, Run

_STATUS = SearchAttributeKey.for_keyword("TwiceshyStatus")


def attributes(run: Run) -> TypedSearchAttributes:
    ticket = run.ticket
    values = {"Ticket": ticket.id, "Playbook": ticket.playbook, "Environment": ticket.environment, "Status": run.status}
    return TypedSearchAttributes(
        [SearchAttributePair(SearchAttributeKey.for_keyword(f"Twiceshy{name}"), text) for name, text in values.items()]
    )


def reached(run: Run) -> None:
    """Only a run that was started with attributes sets one, since an unregistered one would block its workflow."""
    if workflow.info().typed_search_attributes.get(_STATUS) not in (None, run.status):
        workflow.upsert_search_attributes([_STATUS.value_set(run.status)])
    if run.question:
        count("waits", run, reason=run.question.reason)
    elif run.status not in OPEN:
        count("runs_ended", run, status=run.status)


def count(what: str, run: Run, **labels: str) -> None:
    labels |= {"playbook": run.ticket.playbook, "environment": run.ticket.environment}
    workflow.metric_meter().create_counter(f"twiceshy_{what}_total").add(1, labels)
