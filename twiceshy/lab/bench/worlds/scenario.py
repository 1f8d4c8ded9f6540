"""A playbook as a team wrote it, with the hidden part: what each of its tickets does to the world."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import ConfigDict, Field

from twiceshy.lab.bench.worlds import servers
from twiceshy.lab.bench.worlds.conditions import Conditions
from twiceshy_core.config.steps import DEPLOY, FLAGS
from twiceshy_core.model import Model

Nature = Literal["fine", "fixable", "passing", "person", "stale"]
"""The runbook passes; another plan does; a plain retry does; no plan does; or the ticket must not be deployed."""
_HERE = Path(__file__).parent
_FOLLOWS = {"old-instances": DEPLOY, "flag-status": FLAGS}  # other waits come first, or where the fix has them


class TicketTemplate(Model):
    """A ticket, before a seed gives it names. Any further field is one of `Conditions`."""

    model_config = ConfigDict(extra="allow")

    nature: Nature = Field(alias="is")
    fault: str = "none"
    """Names from faults.yaml, joined by ` + `."""
    fix: tuple[str, ...] = ()


class Scenario(Model):
    model_config = ConfigDict(extra="forbid")

    name: str
    kind: str
    held_out: bool = False
    quick: bool = False
    wrong_lesson: str | None = None
    table: str
    world: dict[str, Any] = Field(default={})
    playbook: dict[str, Any]
    fix: tuple[str, ...] = ()
    """The right plan for its fixable tickets: steps in order, then any `PARAM=VALUE`."""
    tickets: tuple[TicketTemplate, ...] = Field(min_length=5, max_length=5)

    @property
    def needs(self) -> tuple[str, ...]:
        wanted = {
            "bash": True,
            "postgres": self.world.get("database") == "postgres",
            "pgbouncer": "pooled" in self.world,
        }
        return tuple(program for program, needed in wanted.items() if needed)

    @property
    def careful(self) -> tuple[str, ...]:
        """The runbook, with every declared wait at the place for which its author meant it."""
        playbook = self.config("")
        plan: list[str] = playbook["plan"]
        for name, step in playbook["steps"].items():
            if "until" in step and name not in plan:
                follows = _FOLLOWS.get(step["until"][1], "")
                if name in self.fix[1:] and not follows:
                    follows = self.fix[self.fix.index(name) - 1]
                plan.insert(plan.index(follows) + 1 if follows in plan else 0, name)
        return tuple(plan)

    def missing(self) -> str | None:
        """Why it cannot be staged on this machine, if it cannot."""
        absent = [program for program in self.needs if not servers.find(program)]
        packages = " ".join(absent).replace("postgres", "postgresql")
        return f"{self.name} needs {' and '.join(absent)}. On Debian: apt-get install {packages}" if absent else None

    def conditions(self, draft: TicketTemplate) -> Conditions:
        found = dict(self.world)
        for fault in draft.fault.split(" + "):
            found |= _read("faults.yaml")[fault]
        return Conditions(**found | (draft.model_extra or {}))

    def config(self, url: str) -> dict[str, Any]:
        """The playbook, with the usual commands wherever it gives none of its own."""
        usual = _read("usual.yaml")
        playbook: dict[str, Any] = _merged(usual["playbook"], self.playbook)
        playbook["environments"] = {"staging": {"url": url}}
        playbook["steps"] = {
            name: _merged(usual["until" if "until" in step else "run"], step)
            for name, step in playbook["steps"].items()
        }
        return playbook


@cache
def catalog() -> tuple[Scenario, ...]:
    files = sorted((_HERE / "playbooks").glob("*.yaml"))
    return tuple(Scenario(name=file.stem, **_read(f"playbooks/{file.name}")) for file in files)


@cache
def _read(name: str) -> Any:
    return yaml.safe_load((_HERE / name).read_text())


def _merged(usual: Any, own: Any) -> Any:
    """A copy of both, in which `null` takes a field away."""
    if not isinstance(own, dict):
        return list(own) if isinstance(own, list) else own
    usual = usual if isinstance(usual, dict) else {}
    return {key: _merged(usual.get(key), value) for key, value in (usual | own).items() if value is not None}
