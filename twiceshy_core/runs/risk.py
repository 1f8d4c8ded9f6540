"""What a plan puts at stake, and why it must wait for approval."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets.migrations import is_reversal
from twiceshy_core.config.steps import StepFields, before_migrate
from twiceshy_core.runs.migrations import Migration, Schema
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Promotion, Risk
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.runs.verdicts import Squawk

_BACKUP = re.compile(r"(?i)(?<![a-z])(?:back(?:s|ed)?[ _-]?ups?|snapshots?|dumps?)(?![a-z])")
_KINDS = {"additive": "additive", "destructive": "not additive", "unknown": "not known to be additive"}
_SHOWN = 12


def assess(plan: Plan, playbook: Playbook, live: str | None, database: Schema | None) -> Risk:
    undo = playbook.migrate.undo if playbook.migrate else None
    own = {name: playbook.steps[name] for name in before_migrate(plan.steps) if name in playbook.steps}
    return Risk(
        live=live,
        migrates=plan.migrates,
        database=database,
        migrate_has_undo=bool(undo) and not is_reversal(undo),
        safeguards=tuple(own),
        backups=tuple(name for name, step in own.items() if is_backup(name, step)),
    )


def is_backup(name: str, step: StepFields) -> bool:
    return bool(_BACKUP.search(f"{name} {step.about}"))


def why_approval(plan: Plan, playbook: Playbook, ticket: Ticket, promotion: Promotion | None, risk: Risk) -> str:
    """Empty if the plan may run unasked."""
    reasons = [risk.known_bad] if risk.known_bad else []
    if promotion:
        at = f"{promotion.passed_at:%Y-%m-%d %H:%M} UTC"
        passed = f"passed in {promotion.source} at {at}"
        reasons.append(f"{ticket.environment} is protected.")
        if plan == promotion.plan:
            reasons.append(f"This plan {passed}.")
        else:
            reasons.append(f"{promotion.plan} {passed}, but not here. This plan {_difference(plan, promotion.plan)}.")
    guarded = [name for name, step in playbook.commands.items() if step.approval and name in plan.steps]
    guarded += [f"the script {script.name}" for script in plan.scripts]
    if guarded:
        reasons.append(f"{', '.join(guarded)} needs approval.")
    if risk.breaks_live:
        reasons.append(
            f"On the copy, {risk.breaks_live}. Users may see that until {ticket.revision} has replaced it, and a "
            "rollback may not work. Deploy the code first and the migrations in a later release, or approve."
        )
    database = risk.database or Schema()
    if unsafe := [each.name for each in database.ahead if each.kind != "additive"]:
        reasons.append(f"The database has {listed(unsafe)}, which {ticket.revision} lacks and may not work with.")
    if database.half_applied:
        reasons.append(
            f"An earlier run may have left {listed(database.half_applied)} half applied, and this would run it again. "
            "Approve only once you have checked the database."
        )
    if database.caveat:
        reasons.append(database.caveat)
    if database.unreadable and not (database.awaits_files and plan.migrates and not plan.deploys_first):
        reasons.append(f"The database could not be compared with {ticket.revision}: {database.unreadable}")
    if database.changed:
        reasons.append(
            f"A failed trial left {listed(database.changed)} applied, and the file has changed since. "
            "The change will not be run, so put it in a new migration, or approve if the database already has it."
        )
    return " ".join(reasons)


def why_targets(risk: Risk) -> str:
    if not risk.down:
        return ""
    said = [f"The target {name} {why}." for name, why in risk.down.items()]
    return f"{' '.join(said)} Approve to go on without {'them' if said[1:] else 'it'}, or resume to look again."


def _difference(plan: Plan, earlier: Plan) -> str:
    parts = [f"adds {step}" for step in plan.steps if step not in earlier.steps]
    parts += [f"leaves out {step}" for step in earlier.steps if step not in plan.steps]
    shared = [step for step in plan.steps if step in earlier.steps]
    moved = [pair for pair in combinations(shared, 2) if earlier.steps.index(pair[0]) > earlier.steps.index(pair[1])]
    parts += [f"runs {first} before {then}" for first, then in moved]
    changed = [name for name in earlier.params | plan.params if plan.params.get(name) != earlier.params.get(name)]
    parts += [f"sets {name} to {plan.params.get(name, 'its default')}" for name in changed]
    return ", and ".join(parts) or "has other scripts"


def facts(risk: Risk, revision: str) -> Iterator[tuple[str, str]]:
    """Labelled sentences for whoever approves. Each says only what was read."""
    if risk.live is None:
        yield "Revision", f"{revision}, in place of one that is unknown, because deploy has no `current`"
    else:
        yield "Revision", f"{risk.live or '(nothing)'} → {revision}"
    if risk.incidents:
        yield "Incidents", "; ".join(risk.incidents)
    if not risk.migrates:
        return
    if not risk.database or risk.database.unreadable:
        why = "they could not be read" if risk.database else "only a preset can list them"
        yield "Migrations", f"unknown, because {why}"
        yield "Way back", _after_failure(risk)
        yield "Backup", _backup(risk)
        return
    yield from database_ahead(risk, revision)
    pending = risk.database.pending
    yield "Migrations", listed([_with_kind(each) for each in pending]) or "none pending"
    if pending:
        yield "Drops", _drops(pending)
        if risk.squawk:
            yield "squawk", _squawk(risk.squawk)
        yield "Way back", f"{_after_failure(risk)}. {_reversibility(pending)}"
        yield "Backup", _backup(risk)


def database_ahead(risk: Risk, revision: str) -> Iterator[tuple[str, str]]:
    if risk.database and risk.database.ahead:
        yield "Database ahead", f"{revision} lacks {listed([_with_kind(each) for each in risk.database.ahead])}"


def still_applied(migrations: Sequence[Migration]) -> str:
    """To follow the news that the old revision is broken."""
    if not migrations:
        return ""
    drops = f", and dropped {found}" if (found := dropped(migrations)) else ""
    return (
        f" The migrations that this run applied stay in place ({listed([each.name for each in migrations])}){drops}."
        " Deploy a revision that works with them, restore a backup, or send `abort` with `reverse`."
    )


def dropped(migrations: Sequence[Migration]) -> str:
    return listed(list(dict.fromkeys(f"{drop} (in {each.name})" for each in migrations for drop in each.drops)))


def listed(names: Sequence[str]) -> str:
    more = len(names) - _SHOWN
    return ", ".join(names[:_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _with_kind(migration: Migration) -> str:
    return f"{migration.name} ({_KINDS[migration.kind]})"


def _drops(pending: Sequence[Migration]) -> str:
    parts = [f"{found}. No undo brings that data back"] if (found := dropped(pending)) else []
    if unclear := [each.name for each in pending if each.kind != "additive" and not each.drops]:
        parts.append(f"No drop was found in {listed(unclear)}, but data may be changed or removed in other ways")
    return ". ".join(parts) or "nothing"


def _squawk(squawk: Squawk) -> str:
    """What it did not read comes first, since a message may have room for only the start."""
    lines = [f"{each.migration}: {each.message} ({each.rule}) {each.sql}" for each in squawk.findings]
    return "\n".join([*_first(squawk.gaps, 3), *_first(lines, _SHOWN)]) or "no findings"


def _first(lines: Sequence[str], count: int) -> list[str]:
    return [*lines[:count], *[f"and {len(lines) - count} more"] * (len(lines) > count)]


def _after_failure(risk: Risk) -> str:
    if risk.migrate_has_undo:
        return "after a failure, the playbook's `undo` for migrate runs by itself, and can destroy rows"
    return "after a failure, migrations stay applied"


def _reversibility(pending: Sequence[Migration]) -> str:
    if never := [each.name for each in pending if each.reversible is False]:
        return f"{listed(never)} cannot be reversed"
    if unknown := [each.name for each in pending if each.reversible is None]:
        return f"It is not known whether {listed(unknown)} can be reversed"
    return "Their tool can reverse the schema, but not without losing what was written to the new parts"


def _backup(risk: Risk) -> str:
    if risk.backups:
        return f"{', '.join(risk.backups)} runs ahead of migrate"
    others = f" Only {', '.join(risk.safeguards)} runs there" if risk.safeguards else ""
    return f"none: no step ahead of migrate is named or described as one.{others}".removesuffix(".")
