"""A survey as a playbook. What the repository did not say is marked as a guess."""

import json
import re
from collections.abc import Iterator

from twiceshy.init.clues import Clue, Options, Tooling, shown
from twiceshy.init.databases import Database
from twiceshy.init.survey import Survey
from twiceshy_core.config.placeholders import escape

_FLAGS = {
    "unleash": '{use: unleash, url: "https://unleash.example.com", token_env: UNLEASH_TOKEN}',
    "openfeature": '{use: ofrep, url: "https://flags.example.com"}',
}
_OTHER_FLAGS = '{use: command, read: [./flags, show, "{flag}"]}'


def draft(found: Survey) -> str:
    port = found.port.value if found.port else "8000"
    lines = [
        "environments:",
        "  staging:",
        _noted(f'    url: "http://127.0.0.1:{port}"', "guess: where the service answers"),
        *(_rehearsal(found.database) if found.database else ()),
        *(_migrate(found.migrate, found.database) if found.migrate else ()),
        *_deploy(found, port),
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
    yield from _options(found.options)
    if database:
        off, variable = _variable(database)
        yield _noted(f'  {off}env: {{{variable}: "{{database}}"}}', "the real database, or its copy")
    yield _noted('  # git: "{revision}"', "guess: left out, so this checkout must be at the ticket's revision")


def _deploy(found: Survey, port: str) -> Iterator[str]:
    if not found.deploy:
        yield _noted("deploy:", "guess: no Dockerfile or Deployment was found, so put in your commands")
        yield '  run: [./ops, deploy, "{revision}"]'
        yield _noted("  current: [./ops, revision]", "prints what is live, which is then {previous}")
        yield '  undo: [./ops, deploy, "{previous}"]'
        return
    options = dict(found.deploy.options)
    known = options.pop("image", None)
    yield _noted("deploy:", _origin(found.deploy))
    yield from _options(options)
    image = _yaml(f"{known or found.name}:{{revision}}")
    yield _noted(f"  image: {image}", f"guess: {'' if known else 'its name, and '}that its tag is the revision")
    if options["use"] == "kubernetes":
        for name in (name for name in ("context", "namespace") if name not in options):
            yield _noted(f"  # {name}: staging", "guess: left out, so it is whichever kubectl is set to")
    else:
        flags = [f"--publish=127.0.0.1:{port}:{port}", *["--env-file=.env"] * found.has_env_file]
        yield _noted(f"  container: {_yaml(found.name + '-{environment}')}", "guess: the container to replace")
        yield _noted(f"  options: {_yaml(flags)}", f"guess: what you give `{options['use']} run`")


def _flags(found: Clue) -> Iterator[str]:
    yield f"# {found.value} is used, going by {shown(found.source)}. For tickets to carry flags, fill this in:"
    yield f"# flags: {_FLAGS.get(found.value.lower().replace('-', ''), _OTHER_FLAGS)}"


def _options(options: Options) -> Iterator[str]:
    for name, value in options.items():
        line = f"  {name}: {_yaml(escape(value) if isinstance(value, str) else value)}"
        yield _noted(line, "guess: how you run it") if name in ("via", "tool") else line


def _origin(found: Clue | Tooling) -> str:
    return f"from {shown(found.source)}"


def _noted(line: str, note: str) -> str:
    return f"{line:<42}  # {note}"


def _yaml(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    plain = re.fullmatch(r"[A-Za-z/.-][\w/.=-]+", value) and value.lower() != "null"
    return value if plain else json.dumps(value, ensure_ascii=False)
