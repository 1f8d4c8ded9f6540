"""Runs a plan as a person at a terminal would, with none of twiceshy's engine."""

import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.runs.target import Target

TRIES = 4  # more than any slow thing needs


class Operator:
    def __init__(self, staging, folder: Path, ticket, plan=()):
        self.playbook = Playbook.model_validate(staging.playbook)
        self.folder = folder
        self.ticket = ticket
        self.steps = [word for word in plan if "=" not in word] or list(self.playbook.runbook)
        self.target = Target(ticket, self.playbook, dict(word.split("=") for word in plan if "=" in word))
        self.undos = []
        self.said = []

    def deploys(self):
        """Whether every step passed, and then the smoke test."""
        if not all(self.step(name) for name in self.steps):
            return False
        for name in self.steps:
            if name != "flags" and (step := self.playbook.commands[name]).temporary:
                self.run(step.undo)
        smoke = self.playbook.smoke
        return any(self.healthy() for _ in range(TRIES)) and (
            sum(not self.healthy() for _ in range(smoke.samples)) <= smoke.tolerate
        )

    def roll_back(self):
        for key in self.ticket.flags:
            self.ops("flag", "staging", key, "off")
        while self.undos:
            step, previous = self.undos.pop()
            if not step.current or self.run(step.current).stdout.strip() != previous:
                self.run(step.undo, previous)

    def step(self, name):
        if name == "flags":
            return all(self.ops("flag", "staging", key, "on").returncode == 0 for key in self.ticket.flags)
        step = self.playbook.commands[name]
        if step.until:
            return any(self.run(step.until).returncode == 0 for _ in range(TRIES))
        previous = step.current and self.run(step.current).stdout.strip()
        if step.undo:
            self.undos.append((step, previous))
        return self.run(step.run, previous).returncode == 0

    def ops(self, *words):
        return self.run(("./ops", *words))

    def run(self, command, previous=None):
        ended = subprocess.run(self.target.argv(command, previous), cwd=self.folder, capture_output=True, text=True)
        self.said.append(ended.stderr)
        return ended

    def healthy(self):
        answers = [self.get(probe.url) for probe in self.target.probes(self.ticket.revision)]
        self.said += answers
        return all(status == 200 and self.ticket.revision in body for status, body in answers)

    def get(self, url):
        address = urlsplit(url)
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("GET", address.path)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
