"""Which runs a person is looking for."""

from typing import get_args

from twiceshy_core.model import Model
from twiceshy_core.runs.records import Status


class Search(Model):
    text: str = ""
    """A run's id, and so its playbook, environment, ticket or revision, must hold every word of it."""
    statuses: tuple[Status, ...] = get_args(Status)
    incidents: bool = False
    """Only those that were marked as one."""
    exact: bool = False
    """Only the runs whose id, or whose ticket's id, is one of the words. Otherwise only the rest."""
