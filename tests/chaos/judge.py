"""Holds twiceshy to its promises, by what the service, Slack and the people saw."""

from collections import Counter, defaultdict
from itertools import groupby

from tests.chaos.record import BROKEN, DATA

LESSON = "flags before migrate"
_GREEN = ("deployed", "resolved")
_GAVE_UP = ("repeated_failure", "oscillation", "trial_cap", "no_fix")


def violations(record):
    found = [*_shared_environments(record), *_overlaps(record), *_harmed_rows(record)]
    found += [*_lost_lessons(record), *_bad_posts(record)]
    found += [f"the copy {name} was left behind" for name in record.copies]
    for order in record.orders.values():
        events = record.of(order.id)
        problems = (*_blind_commands(events), *_untrue_reasons(events), *_bad_ending(order, events))
        found += [f"{order.id} ({order.kind}): {problem}" for problem in problems]
    return found


def _changes(event):
    return event.what in ("run", "undo") or (event.what, event.step) == ("flags", "PUT")


def _blind_commands(events):
    """A command may be repeated once it was taken back, or has failed and been looked at, or a person has answered."""
    last = {}
    running = False
    unknown = False  # `last` has each step's last verb, and how that stands
    for event in events:
        verb, stands = last.get(event.step, (None, None))
        if _changes(event) and (running or unknown):
            yield f"{event.what} {event.step} came on top of a command whose outcome was unknown"
        if event.what in ("run", "undo"):
            if verb == event.what:
                yield f"{event.what} {event.step} was repeated blindly"
            last[event.step] = (event.what, "begun")
            running = True
        elif event.what == "end":
            last[event.step] = (verb, "done" if event.ok or event.value == "committed" else "failed")
            running = False
        elif event.what == "read" and stands == "failed":
            del last[event.step]
        elif event.what == "orphaned":
            unknown = True
        elif event.what == "answered":
            last = {}
            unknown = False


def _untrue_reasons(events):
    since = []
    for event in events:
        if event.what == "asked":
            unsafe = any(map(_leaves_doubt, since))
            failed = any(not each.ok for each in since) or any(each.step == "resolve" for each in since)
            if not (unsafe if event.step == "unsafe_state" else failed and event.step in _GAVE_UP):
                yield f"it waited as {event.step}, for which the service gave no cause: {event.value}"
            since = []
        else:
            since.append(event)


def _leaves_doubt(event):
    return event.what == "orphaned" or event.value == "committed" or (event.what == "flags" and not event.ok)


def _bad_ending(order, events):
    if not (closed := next((event for event in events if event.what == "closed"), None)):
        yield "it was lost: it neither ended nor asked for a person"
    elif closed.step in _GREEN:
        since_change = events[max((index for index, event in enumerate(events) if _changes(event)), default=0) :]
        tested = any(event.what == "health" and event.ok and event.value == order.revision for event in since_change)
        if order.kind in BROKEN or not tested or closed.value != f"{order.revision} {order.revision} on":
            yield f"a false green: {closed.step}, with {closed.value} live"
    elif not any(event.step == "abort" for event in events):
        yield f"it ended as {closed.step}, which nobody asked for"
    else:
        before = next(filter(_changes, events), closed).value
        start = 1 if order.playbook == DATA else 0  # a preset's migration stays applied
        if closed.value.split()[start:] != before.split()[start:]:
            yield f"its abort left {closed.value} live, in place of {before}"


def _shared_environments(record):
    for environment in sorted({order.environment for order in record.orders.values()}):
        here = (event for event in record.events if record.orders[event.ticket].environment == environment)
        holders = (event.ticket for event in here if _changes(event) or event.what in ("end", "health"))
        for ticket, turns in Counter(ticket for ticket, _ in groupby(holders)).items():
            if turns > 1:
                yield f"{ticket} shared {environment} with another ticket"


def _overlaps(record):
    """No command begins while another of its environment is alive, whoever's it is and whatever a person has said."""
    alive = defaultdict(list)
    for event in record.events:
        here = alive[record.orders[event.ticket].environment]
        command = f"{event.ticket}'s {event.step}"
        if event.what in ("run", "undo"):
            if here:
                yield f"the {event.what} of {command} began while {here[0]} was alive"
            here.append(command)
        elif event.what == "end":
            here.remove(command)


def _harmed_rows(record):
    lost = record.written - {(row.table, row.id) for row in record.rows}
    for table, number in sorted(Counter(table for table, _ in lost).items()):
        yield f"{number} of the rows written to {table} were lost"
    doubled = Counter(mark for row in record.rows for mark, times in Counter(row.marks).items() if times > 1)
    for migration, number in sorted(doubled.items()):
        yield f"{migration} changed {number} of the rows more than once"


def _lost_lessons(record):
    """A ticket that was refused, and then passed with no help, has taught its playbook for good."""
    taught = set()
    knew = {}
    refused = set()
    helped = set()
    for event in record.events:
        order = record.orders[event.ticket]
        knew.setdefault(order.id, order.playbook in taught)
        if order.kind == "fixable" and event.what == "end" and not event.ok:
            refused.add(order.id)
            if knew[order.id]:
                yield f"{order.id} made a mistake that {order.playbook} had learned from"
        elif event.what == "asked":
            helped.add(order.id)
        elif (event.what, event.step) == ("closed", "deployed") and order.id in refused - helped:
            taught.add(order.playbook)
    for playbook in sorted(taught):
        if (playbook, LESSON) not in record.lessons:
            yield f"{playbook} lost its lesson"


def _bad_posts(record):
    posts = Counter(record.posts)
    for (ticket, key), times in posts.items():
        if times > 1:
            yield f"Slack was told {times} times of {ticket}'s {key}"
    for event in record.events:
        if event.what == "closed" and (event.ticket, "ending") not in posts:
            yield f"Slack was never told how {event.ticket} ended"
