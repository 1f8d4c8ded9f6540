"""`skills list|show`."""

from pathlib import Path
from typing import Any

from twiceshy.api import proposals
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import console, print_json, print_rows


def list_skills(config: Path, json: bool) -> None:
    latest = open_backend(config).every(proposals.list_skills())
    if json:
        print_json([_as_json(guide) for guide in latest])
    elif latest:
        rows = [(guide.name, guide.kind, str(guide.version), guide.effect, _content(guide)) for guide in latest]
        print_rows(console(), *rows, header=("NAME", "KIND", "VERSION", "EFFECT", "SAYS"))
    else:
        print("None yet. Applying a proposal makes one.")


def show(config: Path, name: str, json: bool) -> None:
    versions = open_backend(config).call(proposals.show_skill(name))
    if json:
        print_json([_as_json(guide) for guide in versions])
        return
    console().print(f"{versions[-1].name} ({versions[-1].kind}): {versions[-1].effect}", style="bold")
    rows = [(f"version {g.version}", f"{g.at:%Y-%m-%d %H:%M} UTC, {g.by} {g.why}\n{_content(g)}") for g in versions]
    print_rows(console(), *rows, indent=2)


def _content(guide: proposals.ShownGuide) -> str:
    return "\n".join([*guide.lines, *guide.problems]) or "not in force"


def _as_json(guide: proposals.ShownGuide) -> dict[str, Any]:
    fields = {"name", "kind", "version", "active", "playbooks", "text", "by", "at", "why", "proposal"}
    fields |= {"effect", "problems"}
    return guide.model_dump(mode="json", include=fields) | {"rules": [str(rule) for rule in guide.rules]}
