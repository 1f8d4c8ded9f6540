import os

import pytest

from activities.commands import guards, process
from activities.commands.records import Record
from twiceshy_core.config.presets.copies import expanded
from twiceshy_core.config.presets.copy_addresses import with_copies


class DatabaseCopy:
    """A preset's commands for the database in SHOP_DATABASE, run as a worker would run them."""

    marker = "twiceshy_marker_1"
    name = "twiceshy_copy_c1"

    def __init__(self, folder, use, **options):
        self.folder = folder
        self.record = Record(folder / "record.json")
        self._rehearsal = expanded({"use": use, **options}, {"database": "$SHOP_DATABASE"})
        self.var = self._rehearsal["vars"]["database"].replace("{copy}", "c1")

    @property
    def address(self):
        return with_copies([self.var], os.environ)["SHOP_DATABASE"]

    def argv(self, verb):
        return (*(word.replace("{copy}", "c1") for word in self._rehearsal[verb]), f"--marker={self.marker}")

    async def call(self, verb):
        return await process.run(self.argv(verb), self.folder, os.environ, 200)

    async def does(self, *verbs):
        for verb in verbs:
            ended = await self.call(verb)
            assert ended.code == 0, ended.output

    async def refuses(self, verb):
        ended = await self.call(verb)
        assert ended.code == 1 and "Traceback" not in ended.output, ended.output
        return ended.output

    async def rehearses(self, *argv):
        return await process.run(argv, self.folder, guards.guarded(os.environ, argv, [self.marker], self.record), 200)


@pytest.fixture
def copy_of(tmp_path, monkeypatch, request):
    def prepare(address, use="postgres", **options):
        monkeypatch.setenv("SHOP_DATABASE", str(address))
        return DatabaseCopy(tmp_path, use, **options)

    yield prepare
    if "postgres" in request.fixturenames:
        request.getfixturevalue("postgres").query(f"DROP DATABASE IF EXISTS {DatabaseCopy.name} WITH (FORCE)")
