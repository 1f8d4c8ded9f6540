"""Lessons, and every version that each has had."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Text, bindparam, cast, func, or_, select

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lessons import Lesson, harm
from twiceshy_core.model import Ambiguous, InputError
from twiceshy_core.review import merging
from twiceshy_core.review.guides import Guide
from twiceshy_core.runs.failures import OWN_LOG_LINE
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.fulltext import FullText
from twiceshy_core.store.guides import Guides
from twiceshy_core.store.tables import lesson_vectors, lesson_versions, lessons

STANDING = ("proven", "advice")
_WORDS = FullText("lesson_words")
_PAGE = 25


def _recalled() -> Select[Any]:
    proven = {"playbook": bindparam("playbook"), "status": "proven"}
    rules = select(lessons.c.playbook_version, lessons.c.rule).filter_by(**proven).distinct().subquery()
    same = select(lessons.c.id).filter_by(**proven, playbook_version=rules.c.playbook_version, rule=rules.c.rule)
    newest = same.order_by(lessons.c.created_at.desc(), lessons.c.id.desc()).limit(1).correlate(rules)
    own = select(lessons.c.id).filter_by(run_id=bindparam("run_id"))
    return select(lessons.c.data).where(
        lessons.c.id.in_(select(newest.scalar_subquery()).select_from(rules).union(own))
    )


# Every ticket runs these, and building one takes longer than running it.
_RECALLED = _recalled()
_IS_CURRENT = lessons.c.status.in_((*STANDING, "contested"))
_OLDEST = (
    select(lessons.c.playbook, func.min(lessons.c.playbook_version))
    .where(lessons.c.playbook.in_(bindparam("names", expanding=True)), _IS_CURRENT)
    .where(lessons.c.playbook_version < bindparam("newest"))
    .group_by(lessons.c.playbook)
)


class Lessons:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, changed: Iterable[Lesson]) -> None:
        with self._database.writing() as connection:
            for lesson in changed:
                save_lesson(connection, lesson)

    def save_unless_retired(self, changed: Iterable[Lesson]) -> None:
        """For what a run works out from its own copy of a lesson, which a person may have retired since."""
        with self._database.writing() as connection:
            for lesson in changed:
                stored = connection.scalar(select(lessons.c.data).filter_by(id=lesson.id, status="retired"))
                if not stored or stored.get("replaced_by"):
                    save_lesson(connection, lesson)

    def recall(self, playbook: str, run_id: str, guides: Iterable[Guide] | None = None) -> tuple[Lesson, ...]:
        """For each rule and playbook version the newest proven lesson, all of this run's, and the guides' rules."""
        learned = self._read(_RECALLED, {"playbook": playbook, "run_id": run_id})
        guides = Guides(self._database).in_force() if guides is None else guides
        own = (guide for guide in guides if playbook in guide.playbooks)
        return (*(each for guide in own for each in guide.as_lessons(playbook)), *learned)

    def search(self, query: str, limit: int) -> list[str]:
        """Ids of standing lessons, the best match first."""
        with self._database.reading() as connection:
            return list(_WORDS.search(connection, query, limit))

    def standing(self, ids: Sequence[str]) -> Iterator[Lesson]:
        """Those that are proven or advice, in the order given. They are read as they are asked for."""
        for start in range(0, len(ids), _PAGE):
            page = ids[start : start + _PAGE]
            found = [lesson for lesson in self._select(lessons.c.id.in_(page)) if lesson.status in STANDING]
            yield from sorted(found, key=lambda lesson: page.index(lesson.id))

    def clear_scratchpad(self, run_id: str, why: str) -> None:
        scratchpad = self._select(lessons.c.run_id == run_id, lessons.c.status == "provisional")
        self.save(lesson.but(status="archived", why=why) for lesson in scratchpad)

    def align_with(self, playbooks: Mapping[str, Playbook]) -> None:
        """Take out of force the lessons that the config, as it is now, does not allow."""
        self._retire_outdated(playbooks)
        self._contest_harmful(playbooks)

    def _contest_harmful(self, playbooks: Mapping[str, Playbook]) -> None:
        fixed = {step for each in playbooks.values() for step in (*each.safeguards, *(pin.then for pin in each.pins))}
        suspect = or_(cast(lessons.c.data, Text).contains(OWN_LOG_LINE), *map(lessons.c.rule.contains, fixed))
        among = lessons.c.playbook.in_(playbooks), lessons.c.status.in_((*STANDING, "retired"))
        contested = [
            lesson.but(status="contested", why=why, replaced_by=None)
            for lesson in self._select(*among, suspect)
            if lesson.status in STANDING or lesson.replaced_by  # a revert would bring that one back
            if lesson.playbook_version <= playbooks[lesson.playbook].version  # a later version has pins of its own
            if (why := harm(lesson, playbooks[lesson.playbook]))
        ]
        if contested:
            self.save(contested)

    def _retire_outdated(self, playbooks: Mapping[str, Playbook]) -> None:
        """Retire what was learned before a playbook's version was raised."""
        newest = max((playbook.version for playbook in playbooks.values()), default=0)
        with self._database.reading() as connection:
            oldest = connection.execute(_OLDEST, {"names": list(playbooks), "newest": newest}).all()
        for name, least in oldest:
            if least < (version := playbooks[name].version):
                outdated = self._select(lessons.c.playbook == name, lessons.c.playbook_version < version, _IS_CURRENT)
                why = f"the playbook's version rose to {version}"
                self.save(lesson.but(status="retired", why=why) for lesson in outdated)

    def merge(self, playbook: str) -> list[tuple[Lesson, list[Lesson]]]:
        """Retire the lessons that newer ones make needless. Answers with each newer one, and those that it took in."""
        query = select(lessons.c.data).filter_by(playbook=playbook).where(lessons.c.status.in_(STANDING))
        with self._database.writing() as connection:
            found = connection.scalars(query.order_by(lessons.c.created_at, lessons.c.id))
            groups = list(merging.groups(list(map(Lesson.model_validate, found))))
            for kept, older in groups:
                for lesson in older:
                    save_lesson(connection, merging.merged(lesson, kept))
        return groups

    def all(self, playbook: str | None = None) -> list[Lesson]:
        return self._select(lessons.c.playbook == playbook) if playbook else self._select()

    def find(self, prefix: str) -> Lesson:
        match self._select(lessons.c.id.startswith(prefix.strip().lower(), autoescape=True)):
            case [lesson] if prefix.strip():
                return lesson
            case []:
                raise InputError(f"no lesson has the id {prefix!r}; see `twiceshy lessons list`")
            case _:
                raise Ambiguous(f"several lessons have an id that starts with {prefix!r}; see `twiceshy lessons list`")

    def history(self, lesson_id: str) -> list[tuple[datetime, Lesson]]:
        query = select(lesson_versions).filter_by(lesson_id=lesson_id).order_by(lesson_versions.c.number)
        with self._database.reading() as connection:
            return [(row.at.replace(tzinfo=UTC), Lesson.model_validate(row.data)) for row in connection.execute(query)]

    def changes(self, playbook: str) -> list[Lesson]:
        """Every version of the playbook's lessons, in the order of saving."""
        query = select(lesson_versions.c.data).join(lessons).where(lessons.c.playbook == playbook)
        with self._database.reading() as connection:
            return list(map(Lesson.model_validate, connection.scalars(query.order_by(lesson_versions.c.number))))

    def _select(self, *conditions: ColumnElement[bool]) -> list[Lesson]:
        return self._read(select(lessons.c.data).where(*conditions), {})

    def _read(self, query: Select[Any], values: Mapping[str, str]) -> list[Lesson]:
        with self._database.reading() as connection:
            found = map(Lesson.model_validate, connection.scalars(query, values))
            return sorted(found, key=lambda lesson: lesson.created_at)


def save_lesson(connection: Connection, lesson: Lesson) -> None:
    data = lesson.model_dump(mode="json")
    if connection.scalar(select(lessons.c.data).filter_by(id=lesson.id)) == data:
        return
    columns = lesson.model_dump(include={"id", "playbook", "playbook_version", "status", "run_id"})
    rule = str(lesson.rule) if lesson.rule else None
    put(connection, lessons, lesson, **columns, rule=rule, created_at=lesson.created_at.astimezone(UTC))
    connection.execute(lesson_versions.insert(), {"lesson_id": lesson.id, "at": datetime.now(UTC), "data": data})
    connection.execute(lesson_vectors.delete().filter_by(lesson_id=lesson.id))
    words = f"{lesson.playbook} {lesson.text} {rule or ''}"
    _WORDS.put(connection, lesson.id, words if lesson.status in STANDING else None)
