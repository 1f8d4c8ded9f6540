"""The figures in docs/pages.md. Run `python -m tests.pages.benchmark`."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from timeit import repeat

from tests.support.samples import NOW, TICKET
from twiceshy.server.pages.runs import GROUPS
from twiceshy.server.pages.visit import PAGE_SIZE
from twiceshy_core.runs import Run
from twiceshy_core.store.database import Database
from twiceshy_core.store.listing import Listing
from twiceshy_core.store.tables import runs

STORED = 100_000


def row(number):
    status = "deployed" if number % 100 else "needs_human"
    ticket = TICKET.but(id=f"T-{number}", description="words " * 100)
    run = Run(id=f"shop/staging/{ticket.id}@r1", ticket=ticket, lock="shop/staging", status=status)
    key = ticket.model_dump(include={"playbook", "environment", "revision"}) | {"ticket": ticket.id, "attempt": 1}
    state = run.model_dump(include={"id", "lock", "status"}) | {"started": True, "created_at": NOW}
    return key | state | {"data": run.model_dump(mode="json")}


def main(database):
    with database.writing() as connection:
        connection.execute(runs.insert(), [row(number) for number in range(STORED)])

    def page(words):
        return [Listing(database).runs(statuses, words, PAGE_SIZE, 0) for statuses in GROUPS.values()]

    for name, words in (("The first page", []), ("A search for the oldest ticket", ["T-0@"])):
        times = repeat(lambda words=words: page(words), timer=process_time, number=1, repeat=11)
        print(f"{name}: {median(times) * 1000:.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Database(Path(folder, "store.db")))
