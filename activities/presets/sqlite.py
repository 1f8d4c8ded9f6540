"""`rehearsal: {use: sqlite}`. The copy is in a private folder beside the real file."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from activities.presets import copying
from activities.presets.tool import Failed, main
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.copy_addresses import copy_name, sqlite_file

_IGNORE_ALL = "# twiceshy's copy of a database, for a rehearsal\n*\n"


class SQLite:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._real = Path(sqlite_file(copying.address(call, "var"))).absolute()
        self._folder = self._real.parent / copy_name(call["copy"])
        self._note = self._folder / ".gitignore"

    def check(self) -> str:
        if not self._real.is_file():
            raise Failed(f"error: there is no file {self._real}; a relative path starts at the config's folder")
        with closing(self._open_real()) as real:
            ((size,),) = real.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        copying.check_size(self._call, size)
        if not os.access(self._real.parent, os.W_OK):
            raise Failed(f"error: the worker may not write in {self._real.parent}, where the copy is made")
        if (free := shutil.disk_usage(self._real.parent).free) < 3 * size:
            room = f"{self._real.parent} has only {copying.spoken(free)} free"
            raise Failed(f"error: {room}; a copy and its migration need three times the database's size")
        return f"{copying.spoken(size)} to copy from {self._real}"

    def create(self) -> str:
        found = self.check()
        os.umask(0o077)
        self._folder.mkdir()
        self._note.write_text(_IGNORE_ALL)
        with closing(self._open_real()) as real, closing(sqlite3.connect(self._folder / self._real.name)) as copy:
            real.backup(copy)
            copy.execute(f"CREATE VIEW {self._call['marker']} AS SELECT 1")
        return found

    def destroy(self) -> None:
        if not os.path.lexists(self._folder):
            return
        is_ours = not any(self._folder.iterdir()) or (self._note.is_file() and self._note.read_text() == _IGNORE_ALL)
        if not is_ours or self._folder.is_symlink() or self._folder.resolve() in self._real.resolve().parents:
            raise Failed(f"error: {self._folder} is not a copy that twiceshy may remove; move it out of the way")
        for each in set(self._folder.iterdir()) - {self._note}:  # the note goes last, in case this is cut short
            shutil.rmtree(each) if each.is_dir() and not each.is_symlink() else each.unlink()
        shutil.rmtree(self._folder)

    def _open_real(self) -> sqlite3.Connection:
        return sqlite3.connect(f"{self._real.as_uri()}?mode=ro", uri=True, timeout=30)


if __name__ == "__main__":
    try:
        main(SQLite)
    except (sqlite3.Error, OSError) as error:
        raise SystemExit(f"error: {error}") from None
