"""Asks Claude to make a rule of a lesson in a person's own words."""

import asyncio
from uuid import uuid4

from activities.brain.claude.conversations import Conversations, Turn
from activities.brain.claude.errors import ClaudeError
from activities.brain.claude.prompting import note_opening
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import NoteReading, Unacceptable
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.rules import Rule
from twiceshy_core.workspace import Workspace


class NoRule(Exception):
    """Claude could not be asked, or its answer cannot be used."""


def ask_claude(workspace: Workspace, note: str, playbook: Playbook) -> Rule | None:
    if workspace.brain != "claude":
        return None
    turn = Turn(run_id=None, conversation=str(uuid4()), opening=note_opening(note, playbook))
    try:
        return answers.read(NoteReading, asyncio.run(Conversations(workspace).ask(turn)).text).parsed(playbook)
    except (ClaudeError, Unacceptable) as problem:
        raise NoRule(workspace.redact(f"Claude made no rule of it: {problem}")) from None
