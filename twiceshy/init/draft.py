"""A survey as a playbook. What the repository did not say is marked as a guess."""

import json
import re
from collections.abc import Iterator

from twiceshy.init.databases import Database
from twiceshy.init.survey import USUAL_PORT, Survey
from twiceshy_core.config.placeholders import escape
from twiceshy_core.config.presets.clues import Clue, Tooling, shown

_FLAGS = {
    "unleash": '{use: unleash, url: "https://unleash.example.com", token_env: UNLEASH_TOKEN}',
    "openfeature": '{use: ofrep, url: "https://flags.example.com"}',
}
_OTHER_FLAGS = '{use: command, read: [./flags, show, "{flag}"]}'


def draft(found: Survey) -> str:
    port = found.port.value if found.port else USUAL_PORT
    lines = [
        "environments:",
        "  staging:",
        _noted(f'    url: "http://127.0.0.1:{port}"', "guess: where the service answers"),
        *(_rehearsal(found.database) if found.database else ()),
        *(_migrate(found.migrate, found.database) if found.migrate else ()),
        *_deploy(found),
        *(_flags(found.flags) if found.flags else ()),
        "smoke:",
        "  checks:",
        _check(found),
        _noted('      # contains: "{revision}"', "if the answer has it, the old revision cannot pass"),
    ]
    head = [
        "# yaml-language-server: $schema=twiceshy.schema.json",
        "version: 1",
        "playbooks:",
        f"  {_yaml(found.name)}:",
    ]
    return "\n".join([*head, *(f"    {line}" for line in lines), ""])


def ticket(playbook: str) -> str:
    return f"id: OPS-1\nplaybook: {_yaml(playbook)}\nenvironment: staging\nrevision: 1.10\n"


def _check(found: Survey) -> str:
    if not (clue := found.health or found.route):
        return _noted('    - get: "/"', "guess: a health check")
    note = _origin(clue) if found.health else f"guess: {_origin(clue)}, where it may lack a prefix"
    return _noted(f"    - get: {_yaml('/' + clue.value.lstrip('/'))}", note)


def _rehearsal(found: Database) -> Iterator[str]:
    """Left as a comment if the project's settings could not follow a variable to the copy."""
    off, variable = _variable(found)
    if off:
        yield f"    # To rehearse migrations on a copy, have your settings read {variable}. Then use these, and `env`:"
    yield _noted(f"    {off}vars: {{database: ${variable}}}", "guess: the worker's variable that holds its address")
    yield _noted(f"    {off}rehearsal: {{use: {found.kind.value}}}", f"{_origin(found.kind)}: migrates a copy first")


def _variable(found: Database) -> tuple[str, str]:
    return ("", found.variable.value) if found.variable else ("# ", "DATABASE_URL")


def _migrate(found: Tooling, database: Database | None) -> Iterator[str]:
    yield _noted("migrate:", _origin(found))
    yield from _options(found)
    if database:
        off, variable = _variable(database)
        yield _noted(f'  {off}env: {{{variable}: "{{database}}"}}', "the real database, or its copy")
    yield _noted('  # git: "{revision}"', "guess: left out, so this checkout must be at the ticket's revision")


def _deploy(found: Survey) -> Iterator[str]:
    if not found.deploy:
        yield _noted("deploy:", "guess: no Dockerfile or Deployment was found, so put in your commands")
        yield '  run: [./ops, deploy, "{revision}"]'
        yield _noted("  current: [./ops, revision]", "prints what is live, which is then {previous}")
        yield '  undo: [./ops, deploy, "{previous}"]'
        return
    yield _noted("deploy:", _origin(found.deploy))
    yield from _options(found.deploy)


def _flags(found: Clue) -> Iterator[str]:
    yield f"# {found.value} is used, going by {shown(found.source)}. For tickets to carry flags, fill this in:"
    yield f"# flags: {_FLAGS.get(found.value.lower().replace('-', ''), _OTHER_FLAGS)}"


def _options(found: Tooling) -> Iterator[str]:
    for name, value in found.options.items():
        line = f"  {name}: {_yaml(escape(value) if isinstance(value, str) else list(map(escape, value)))}"
        yield _noted(line, "guess: how you run it") if name in ("via", "tool") else line
    for guess in found.guesses:
        yield _noted(f"  {'# ' * guess.is_left_out}{guess.name}: {_yaml(guess.value)}", f"guess: {guess.why}")


def _origin(found: Clue | Tooling) -> str:
    return f"from {shown(found.source)}"


def _noted(line: str, note: str) -> str:
    return f"{line:<42}  # {note}"


def _yaml(value: str | list[str] | dict[str, str]) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    plain = re.fullmatch(r"[A-Za-z/.-][\w/.=-]+", value) and value.lower() != "null"
    return value if plain else json.dumps(value, ensure_ascii=False)
