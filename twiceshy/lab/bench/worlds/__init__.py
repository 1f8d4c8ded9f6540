"""The benchmark's staged services and their hidden judge. README.md says how to write a playbook."""

from twiceshy.lab.bench.worlds.judge import Judgement
from twiceshy.lab.bench.worlds.scenario import Nature, Scenario, catalog
from twiceshy.lab.bench.worlds.servers import Servers
from twiceshy.lab.bench.worlds.staging import Case, Staging, stage

__all__ = ["Case", "Judgement", "Nature", "Scenario", "Servers", "Staging", "catalog", "stage"]
