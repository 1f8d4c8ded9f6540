"""The figures in docs/measurements.md.

Run `python -m tests.twiceshy_core.learning.memory.benchmark`, with the `embeddings` extra.
"""

import random
import re
from functools import cache, partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from tests.support.samples import PLAYBOOK, TICKET, after_trial, failure, lesson, situation
from tests.twiceshy_core.learning.memory.labelled import GROUPS, LESSONS, QUERIES, mrr, recall_at
from tests.twiceshy_core.learning.memory.samples import advice, memory
from twiceshy_core.learning.memory.embeddings import EmbeddingSearch
from twiceshy_core.learning.memory.encoder import Encoder
from twiceshy_core.learning.memory.retrieval import Retriever
from twiceshy_core.store.database import Database
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.vectors import Vectors

STORED = 10_000
RULES = [f"wait >= {n}" for n in range(31, 125)] + [
    f"{first} before {then}" for first in ("pause", "drained", "flags") for then in ("migrate", "deploy")
]


def quality(database):
    Lessons(database).save(LESSONS)
    embedded = EmbeddingSearch(Vectors(database), Encoder().encode)
    searches = {
        "BM25": Retriever(database, embeddings=False).ranked,
        "Embeddings": partial(embedded.search, limit=100),
        "Both": Retriever(database, embeddings=True).ranked,
    }
    while not embedded.catch_up():
        pass
    row("Search", "recall@1", "recall@3", "recall@8", "MRR", *(f"MRR, {name}" for name in GROUPS))
    for name, search in searches.items():
        search = cache(search)
        figures = [*(recall_at(k, search) for k in (1, 3, 8)), *(mrr(search, g) for g in (QUERIES, *GROUPS.values()))]
        row(name, *(f"{figure:.2f}" for figure in figures))


def many_lessons():
    """All in one playbook, half of them proven. Each is three sentences drawn from the labelled lessons."""
    chance = random.Random(0)
    sentences = [each for known in LESSONS for each in re.split(r"(?<=\.) ", known.text)]
    for n in range(STORED):
        text = " ".join(chance.sample(sentences, 3))
        known = lesson(chance.choice(RULES), age=n) if n % 2 else advice(text, playbook="shop")
        yield known.but(id=str(n), text=text)


def speed(database):
    lessons = Lessons(database)
    lessons.save(many_lessons())
    ticket = TICKET.but(description=". ".join(text for text, _ in GROUPS["paraphrase"][:4]), labels=("big",))
    situations = [after_trial(situation().but(ticket=ticket), failure(text)) for text, _ in QUERIES]

    def remember(recall, now):
        recall.notes(now.but(lessons=lessons.recall("shop", "run")))

    def embed_all(recall):
        while not recall.prepare():
            pass

    row(
        f"With {STORED:,} lessons",
        "median ms",
        "95th percentile ms",
        "mean CPU ms",
        "first call ms",
        "after a new lesson ms",
    )
    backlog = timed(embed_all, memory(database, embeddings=True))
    for name, embeddings in (("BM25", False), ("Both", True)):
        recall = memory(database, embeddings=embeddings)
        first = timed(remember, recall, situations[0])
        start = process_time()
        times = [timed(remember, recall, now) for now in situations * 5]
        cpu = (process_time() - start) * 1000 / len(times)
        lessons.save([advice(f"A new lesson for {name}.")])
        figures = median(times), quantiles(times, n=20)[-1], cpu, first, timed(remember, recall, situations[0])
        row(name, *(f"{figure:.0f}" for figure in figures))
    print(f"Embedding them all, once: {backlog / 1000:.0f} s")
    print(f"align_with: {median(timed(lessons.retire_outdated, {'shop': PLAYBOOK}) for _ in range(20)):.1f} ms")


def timed(call, *arguments):
    start = perf_counter()
    call(*arguments)
    return (perf_counter() - start) * 1000


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for measure in (quality, speed):
            measure(Database(Path(folder) / f"{measure.__name__}.db"))
