"""`teach`: a lesson in a person's own words."""

import asyncio
import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from activities.brain.claude.conversations import Conversations, Turn
from activities.brain.claude.errors import ClaudeError
from activities.brain.claude.prompting import note_opening
from twiceshy.cli.lessons import Notebook
from twiceshy.services.whoami import whoami
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import NoteReading, Unacceptable
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning import curation, rules
from twiceshy_core.learning.rules import Rule
from twiceshy_core.model import named
from twiceshy_core.workspace import Workspace


def teach(config: Path, playbook_name: str, text: str, json: bool) -> None:
    workspace = Workspace(config)
    name = named("playbook", playbook_name, workspace.config.playbooks)
    playbook = workspace.config.playbooks[name]
    why = f"taught by {whoami()}"
    lesson = curation.added(name, playbook, workspace.redact(text), None, why, datetime.now(UTC))
    if rule := rules.spelt(lesson.text, playbook) or _ask_claude(workspace, lesson.text, playbook):
        curation.check_pins(rule, playbook)
        lesson = curation.with_rule(lesson, rule, playbook)
    else:
        print("It is kept as advice. To enforce it, use `twiceshy lessons add` with --rule.", file=sys.stderr)
    workspace.lessons.save([lesson])
    Notebook(config, json).show(lesson.id)


def _ask_claude(workspace: Workspace, note: str, playbook: Playbook) -> Rule | None:
    if workspace.brain != "claude":
        return None
    turn = Turn(run_id=None, conversation=str(uuid4()), opening=note_opening(note, playbook))
    try:
        return answers.read(NoteReading, asyncio.run(Conversations(workspace).ask(turn)).text).parsed(playbook)
    except (ClaudeError, Unacceptable) as problem:
        print(workspace.redact(f"Claude made no rule of it: {problem}"), file=sys.stderr)
        return None
