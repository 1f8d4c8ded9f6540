"""`use: dbmate`. The preset reads the database itself, and hands dbmate that same address and one file at a time."""

import json
import os
import re
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from activities.presets import numbered, outside
from activities.presets.migration_options import MigrationOptions
from activities.presets.migrator import DatabaseSurvey, MigrationFile, Migrator
from activities.presets.outlook import BadMigrations
from activities.presets.tool import Failed, Tool, Unfinished, main
from activities.presets.watching import OUTLOOK, inside
from twiceshy_core.config.presets.clues import Options as Drafted
from twiceshy_core.config.presets.clues import Service, Tooling
from twiceshy_core.config.presets.effects import of_sql
from twiceshy_core.config.presets.preset import Supplies
from twiceshy_core.config.presets.repository import Repository

_USUAL_FOLDER = Path("db/migrations")
_ADDRESS = "TWICESHY_DBMATE_URL"  # no .env file or wrapper sets this one
_BLOCK = re.compile(r"(?m)^--\s*migrate:(up|down)(?!\S)(.*)\n?")
_ASSIGNMENT = re.compile(r"""(?m)^\s*(?:export\s+)?(\w+)[ \t]*[=:][ \t]*(?:'([^']*)'|"((?:\\.|[^"\\])*)"|(.*))""")


class Options(MigrationOptions):
    use: Literal["dbmate"]

    usual_tool = ("dbmate",)
    upgrade = "migrate"

    def supplies(self) -> Supplies:
        if self.via:
            raise ValueError(
                "dbmate must run on the worker, so `via` cannot be used; "
                "take the files from `git` or `folder`, and write a launcher in `tool`, as in [npx, dbmate]"
            )
        if any(re.match(r"--?(u|url)(=|$)", word) for word in self.tool or ()):
            raise ValueError("anyone can read a command line, so give the address as `env: {DATABASE_URL: $NAME}`")
        return super().supplies()

    @staticmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        if not (found := repository.search(r"(?m)^--\s*(migrate:up)", "[0-9]*.sql")):
            return None
        files = found.source.parent
        options: Drafted = {"use": "dbmate"}
        tool = ["npx", "dbmate"] if repository.search(r'"(dbmate)"\s*:', "package.json") else ["dbmate"]
        if not files.match(str(_USUAL_FOLDER)):
            tool.append(f"--migrations-dir={files}")
        elif files != _USUAL_FOLDER:
            options["folder"] = str(files.parent.parent)
        return Tooling(found.source, options | ({"tool": tool} if tool[1:] else {}), rank=5)


@dataclass(frozen=True)
class _Script:
    path: Path
    text: str

    @property
    def name(self) -> str:
        return re.split(r"\D", self.path.name)[0]

    def blocks(self, direction: str) -> list[str]:
        parts = _BLOCK.split(self.text)
        return [sql for each, sql in zip(parts[1::3], parts[3::3], strict=True) if each == direction]

    @property
    def sql(self) -> str:
        return "\n;".join(self.blocks("up"))

    @property
    def is_atomic(self) -> bool:
        options = [each for direction, each in _BLOCK.findall(self.text) if direction == "up"]
        return len(options) == 1 and "transaction:false" not in options[0].split()

    def check(self) -> None:
        """dbmate would find this out only after it had applied the earlier files."""
        before = _BLOCK.split(self.text)[0]
        order = "".join(direction for direction, _ in _BLOCK.findall(self.text))
        if re.search(r"(?m)^\s*(?!--)\S", before) or not re.fullmatch("(updown)+", order):
            raise BadMigrations(
                f"error: {self.path.name} must begin with `-- migrate:up`, with no byte order mark, "
                "and have a `-- migrate:down` after it"
            )

    def described(self) -> MigrationFile:
        return MigrationFile(
            self.name,
            checksum=numbered.checksum(self.text.encode(errors="surrogateescape")),
            effects=list(of_sql(self.sql)),
            reversible=bool(re.search(r"(?m)^\s*(?!--)\S", "".join(self.blocks("down")))),
        )


class _Project:
    """What dbmate would make of its options, its variables and its .env files."""

    def __init__(self, tool: Tool) -> None:
        assert tool.folder
        parser = ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--env", "-e", default="DATABASE_URL")
        parser.add_argument("--env-file", action="append")
        parser.add_argument("--migrations-dir", "-d", action="append")
        parser.add_argument("--migrations-table")
        given, words = parser.parse_known_args(tool.words)
        variables = dict(tool.environment or {})
        for name in given.env_file or [".env"]:
            variables = _read_variables(tool.folder / name, variables) | variables
        if not variables.get(given.env):
            raise Failed(f"error: {given.env} is not set; give it in `env`, as in {{{given.env}: $STAGING_DATABASE}}")
        os.environ.update({name: value for name, value in variables.items() if name.startswith("PG")})
        folders = given.migrations_dir or [variables.get("DBMATE_MIGRATIONS_DIR") or str(_USUAL_FOLDER)]
        self.scripts = _read_scripts(tool.folder, [each.strip() for each in ",".join(folders).split(",")])
        self.is_strict = variables.get("DBMATE_STRICT", "").lower() in ("1", "t", "true")
        self._table = given.migrations_table or variables.get("DBMATE_MIGRATIONS_TABLE") or "schema_migrations"
        self._url = variables[given.env].strip()
        self._variable = given.env
        self._tool = replace(tool, words=words, environment=variables)

    def connect(self) -> outside.Database:
        assert self._tool.folder
        return outside.connected(self._url, self._tool.folder, self._variable)

    def rows(self, database: outside.Database) -> set[str]:
        return set(filter(str.isdecimal, database.rows(self._table)))

    def run(self, verb: str, script: _Script, database: outside.Database) -> None:
        """dbmate has no way to name one migration, so it is shown a folder that holds no other."""
        tool = replace(self._tool, environment={**(self._tool.environment or {}), _ADDRESS: database.url})
        with TemporaryDirectory(prefix="twiceshy-") as scratch:
            Path(scratch, script.path.name).write_bytes(script.text.encode(errors="surrogateescape"))
            place = (f"--env={_ADDRESS}", f"--migrations-dir={scratch}", f"--migrations-table={self._table}")
            tool.show(*place, "--no-dump-schema", verb)


class Dbmate(Migrator):
    def _version(self, tool: Tool) -> str:
        return numbered.version(self._read(tool)[1])

    def _survey(self, tool: Tool) -> DatabaseSurvey:
        project, rows = self._read(tool)
        survey = numbered.survey([each.described() for each in project.scripts], rows)
        for script in (each for each in project.scripts if each.name not in rows):
            script.check()
            if project.is_strict and any(script.name < each.name for each in survey.applied):
                raise BadMigrations(f"error: {script.path.name} is out of order, which DBMATE_STRICT forbids")
        return survey

    def _read(self, tool: Tool) -> tuple[_Project, set[str]]:
        project = _Project(tool)
        database = project.connect()
        rows = project.rows(database)
        tool.forget()
        tool.note("watching")
        for identity in outside.reached():
            tool.note("reached", identity)
        if OUTLOOK in (tool.environment or {}):
            pending = [
                {"name": each.name, "sql": f"BEGIN;\n{each.sql}\n;COMMIT;" if each.is_atomic else each.sql, "gap": None}
                for each in project.scripts
                if each.name not in rows
            ]
            tool.note("outlook", json.dumps(database.outlook(pending)))
        return project, rows

    def _sources(self, tool: Tool, names: Sequence[str]) -> dict[str, str]:
        scripts = (each for each in _Project(tool).scripts if each.name in names)
        return {each.name: each.text.encode(errors="replace").decode() for each in scripts}

    def _upgrade(self, tool: Tool) -> None:
        project, rows = self._read(tool)
        _check_agreement(tool, project, rows)
        for script in project.scripts:
            if script.name not in rows:
                _apply(tool, project, script)

    def _downgrade(self, tool: Tool, version: str) -> None:
        project, rows = self._read(tool)
        scripts = {each.name: each for each in project.scripts}
        for name in numbered.to_reverse([each.described() for each in project.scripts], rows, version):
            project.run("rollback", scripts[name], project.connect())


def _check_agreement(tool: Tool, project: _Project, rows: set[str]) -> None:
    """`tool` may be a script that leads dbmate to another database, or to other files."""
    listed = re.findall(r"(?m)^\[([X ])\] (.+)", replace(tool).ask("status"))
    if sorted(listed) != sorted(("X" if each.name in rows else " ", each.path.name) for each in project.scripts):
        raise Failed(
            "error: `dbmate status` does not show the migrations that twiceshy finds, so none was run; "
            "give the database's address in `env`, and dbmate's options in `tool`"
        )


def _apply(tool: Tool, project: _Project, script: _Script) -> None:
    database = project.connect()
    prepared = database.prepared(script.sql, is_atomic=script.is_atomic)
    up, down, *later = _BLOCK.finditer(script.text)
    first = prepared.removesuffix(script.sql) + script.blocks("up")[0] if later else prepared
    script = replace(script, text=script.text[: up.end()] + first + script.text[down.start() :])
    before = database.columns() if outside.is_rehearsal() else None
    began = time.monotonic()
    tool.note("began", script.name)
    try:
        with database.watching():
            project.run("migrate", script, database)
    except Unfinished as failure:
        with suppress(Failed):  # then it stays in doubt
            if database.left_nothing(failure.output) and script.name not in project.rows(project.connect()):
                tool.note("settled", script.name)
                if database.gave_way(failure.output):
                    tool.note("blocked", script.name)
        raise
    tool.note("settled", script.name)
    if outside.is_rehearsal():
        seconds = round(time.monotonic() - began, 3)
        found = (before, database.columns(), database.locks, database.are_locks_sampled)
        tool.note("measured", inside("measuring").measurement(script.name, seconds, *found))


def _read_scripts(root: Path, folders: list[str]) -> list[_Script]:
    """In dbmate's order, which is that of their names."""
    if missing := [each for each in folders if not (root / each).is_dir()]:
        raise BadMigrations(f"error: there is no folder {missing[0]}; mend `folder`, or --migrations-dir in `tool`")
    paths = sorted((path for each in folders for path in (root / each).glob("[0-9]*.sql")), key=lambda path: path.name)
    return [_Script(path, path.read_bytes().decode(errors="surrogateescape")) for path in paths if path.is_file()]


def _read_variables(file: Path, known: dict[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}

    def expanded(use: re.Match[str]) -> str:
        return use[1] or (known | found).get(use[2] or use[3], "")

    text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
    for name, literal, quoted, bare in _ASSIGNMENT.findall(text):
        value = quoted or re.sub(r"\s+#.*", "", bare).strip()
        found[name] = literal or re.sub(r'\\([$"\\])|\$\{([A-Z\d_]+)\}|\$([A-Z\d_]+)', expanded, value)
    return found


if __name__ == "__main__":
    main(Dbmate)
