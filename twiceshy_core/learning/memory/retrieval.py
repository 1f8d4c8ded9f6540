"""Ranks the standing lessons against a text: by words and, where it can, by embeddings."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import TYPE_CHECKING

from twiceshy_core.store.database import Database
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.vectors import Vectors

if TYPE_CHECKING:
    from twiceshy_core.learning.memory.embeddings import EmbeddingSearch

_CANDIDATES = 100
_DAMPING = 60  # the usual constant of reciprocal rank fusion


class Retriever:
    def __init__(self, database: Database, *, embeddings: bool) -> None:
        self._lessons = Lessons(database)
        self._vectors = Vectors(database)
        self._to_load = embeddings
        self._lock = Lock()
        self._embedding_search: EmbeddingSearch | None = None
        self._problem: str | None = None

    def ranked(self, query: str) -> list[str]:
        """Ids, best first."""
        if not (embeddings := self._loaded()):
            return self._lessons.search(query, _CANDIDATES)
        with ThreadPoolExecutor(1) as pool:  # both searches release the GIL
            by_vectors = pool.submit(embeddings.search, query, _CANDIDATES)
            return _fused(self._lessons.search(query, _CANDIDATES), by_vectors.result())

    def prepare(self) -> bool:
        embeddings = self._loaded()
        return embeddings is None or embeddings.catch_up()

    def problem(self) -> str | None:
        self._loaded()
        return self._problem

    def _loaded(self) -> "EmbeddingSearch | None":
        """One attempt in a process, so that a missing model delays one ticket and not each."""
        with self._lock:
            if self._to_load:
                self._to_load = False
                try:
                    from twiceshy_core.learning.memory.embeddings import EmbeddingSearch
                    from twiceshy_core.learning.memory.encoder import Encoder

                    self._embedding_search = EmbeddingSearch(self._vectors, Encoder().encode)
                except ImportError as error:
                    self._fall_back(f"{error}; install twiceshy with its `embeddings` extra")
                except Exception as error:  # the three libraries' errors share no narrower base
                    self._fall_back(f"the model could not be loaded: {' '.join(str(error).split())[:300]}")
        return self._embedding_search

    def _fall_back(self, why: str) -> None:
        self._problem = f"memory.embeddings is on, but recall uses BM25 alone: {why}"
        logging.getLogger(__name__).warning(self._problem)


def _fused(*rankings: Sequence[str]) -> list[str]:
    """Reciprocal rank fusion, which needs no common scale for word scores and cosines."""
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, id in enumerate(ranking, 1):
            scores[id] += 1 / (_DAMPING + rank)
    return sorted(scores, key=lambda id: -scores[id])
