"""A copy of one of the examples, whose commands a test runs alone or through the real workflow."""

import json
import os
import shutil
from pathlib import Path

import yaml

from activities.commands import process
from twiceshy_core.config import settings
from twiceshy_core.config.presets import investigations
from twiceshy_core.config.presets.migrations import inspection, reversal
from twiceshy_core.runs import prechecks
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket

EXAMPLES = Path(__file__).parents[2] / "examples"


class Project:
    """It can stand in for the `service` fixture."""

    def __init__(self, example, folder):
        self.folder = folder
        self.config_path = folder / "twiceshy.yaml"
        left_out = shutil.ignore_patterns("*.db", ".twiceshy", "__pycache__")
        shutil.copytree(EXAMPLES / example, folder, symlinks=True, dirs_exist_ok=True, ignore=left_out)
        self.config = yaml.load(self.config_path.read_text(), yaml.BaseLoader) | {"trials": {"max": 1}}
        ((self.name, self.playbook),) = self.config["playbooks"].items()
        self.staging = self.playbook["environments"]["staging"]
        self.save()

    def save(self):
        self.config_path.write_text(json.dumps(self.config))

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text)

    def ticket(self, number, **fields):
        self.write(f"T-{number}.json", json.dumps(self._ticket(f"T-{number}") | fields))
        return self.folder / f"T-{number}.json"

    def target(self, revision):
        self.save()
        return Target(
            Ticket(**self._ticket("T"), revision=revision), settings.load(self.config_path).playbooks[self.name]
        )

    async def call(self, place, revision="1.0", previous=None, seconds=100):
        """Run one of the playbook's commands, such as `deploy.undo`, as a worker would."""
        target = self.target(revision)
        migrate = target.playbook.migrate
        commands = dict(target.playbook.templates()) | {
            "inspection": inspection(migrate),
            "reversal": reversal(migrate),
        }
        commands |= {f"probes.{name}": each.run for name, each in investigations.probes(target.playbook).items()}
        for check in prechecks.due(target, target.playbook.runbook):
            commands[f"prechecks.{check.step}"] = (*check.argv, f"--wait={check.wait.total_seconds()}")
        argv = target.argv(commands[place], previous)
        return await process.run(argv, self.folder, os.environ, seconds)

    async def says(self, place, revision="1.0", previous=None):
        ended = await self.call(place, revision, previous)
        assert ended.code == 0, ended.output
        return ended.stdout.strip()

    async def refuses(self, place, revision="1.0", previous=None):
        ended = await self.call(place, revision, previous)
        assert ended.code == 1, ended.output
        return ended.output

    def _ticket(self, name):
        return {"id": name, "playbook": self.name, "environment": "staging"}
