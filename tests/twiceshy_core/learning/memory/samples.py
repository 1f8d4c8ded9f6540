"""A memory, and lessons to put in it."""

from tests.support.samples import PLAYBOOK, TICKET, after_trial, failure, lesson, situation
from twiceshy_core.config.settings import Config, MemorySettings
from twiceshy_core.learning.memory.recall import Memory
from twiceshy_core.store.lessons import Lessons


def memory(database, **settings):
    playbooks = {"shop": PLAYBOOK, "mail": PLAYBOOK, "blog": PLAYBOOK.but(version=2)}
    return Memory(database, Config(playbooks=playbooks, memory=MemorySettings(**settings)))


def advice(text, **more):
    return lesson("wait >= 60", "advice").but(**{"id": text, "text": text, "rule": None, "playbook": "mail"} | more)


def notes(database, *lessons, error=None, description="", **settings):
    Lessons(database).save(lessons)
    now = situation(*Lessons(database).recall("shop", "run")).but(ticket=TICKET.but(description=description))
    return memory(database, **settings).notes(after_trial(now, failure(error)) if error else now)


def ids(lessons):
    return [each.id for each in lessons]
