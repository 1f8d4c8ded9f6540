"""The file that says that a mutating command has started and, later, how it ended."""

import json
import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Record:
    path: Path

    @property
    def pipes(self) -> tuple[Path, Path]:
        return self.path.with_suffix(".stdout"), self.path.with_suffix(".stderr")

    @property
    def is_open(self) -> bool:
        """Whether its command may be alive."""
        found = self.read()
        return bool(found) and "ended_at" not in found

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.path.read_text()))
        except FileNotFoundError:
            return {}

    def add(self, **fields: object) -> None:
        draft = self.path.with_suffix(".draft")
        with draft.open("w") as file:
            json.dump(self.read() | fields, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
        folder = os.open(self.path.parent, os.O_RDONLY)
        os.fsync(folder)  # or a power cut could lose the record of a command that has started
        os.close(folder)

    def of_same_run(self) -> list["Record"]:
        return [Record(path) for path in self.path.parent.glob("*.json") if path != self.path]


@dataclass(frozen=True)
class Latest:
    """A link to the record of the latest command of an environment, or of one target. Only that one can be alive."""

    path: Path

    @classmethod
    def of(cls, commands: Path, lock: str, target: str | None = None) -> "Latest":
        name = "-".join(sha256(each.encode()).hexdigest()[:16] for each in (lock, target) if each is not None)
        return cls(commands / "latest" / f"{name}.link")

    @classmethod
    def open_records(cls, commands: Path, lock: str, target: str | None = None) -> list[Record]:
        """Those that a new command must wait for. One on a target may run beside those on the other targets."""
        whole = cls.of(commands, lock)
        theirs = (
            [cls.of(commands, lock, target)]
            if target
            else map(cls, whole.path.parent.glob(f"{whole.path.stem}-*.link"))
        )
        return [record for each in (whole, *theirs) if (record := each.open_record())]

    @classmethod
    def all(cls, commands: Path) -> list["Latest"]:
        return [cls(path) for path in (commands / "latest").glob("*.link")]

    def open_record(self) -> Record | None:
        try:
            record = Record(self.path.parents[1] / self.path.readlink().relative_to(".."))
        except FileNotFoundError:
            return None
        return record if record.is_open else None

    def point_to(self, record: Record) -> None:
        draft = self.path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        draft.symlink_to(Path("..", *record.path.parts[-2:]))
        draft.replace(self.path)
