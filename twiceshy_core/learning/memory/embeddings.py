"""Search by embeddings. The store keeps the vectors, and each process a copy. Needs the `embeddings` extra."""

from collections.abc import Callable
from threading import Lock

import numpy as np

from twiceshy_core.store.vectors import Vectors

_BATCH = 32
_LESSON_TOKENS = 160
_QUERY_TOKENS = 48  # the model's time grows with the length, and a ticket waits for this one
_MIN_COSINE = 0.25  # below this, a lesson is nearest only because nothing is near


class EmbeddingSearch:
    def __init__(self, vectors: Vectors, encode: Callable[[str, int], bytes]) -> None:
        self._vectors = vectors
        self._encode = encode
        self._lock = Lock()
        self._embedded_at: int | None = None
        self._loaded_at: int | None = None
        self._last = 0
        self._ids: list[str] = []
        self._matrix = np.empty(0, "<f4")

    def catch_up(self) -> bool:
        """Embed one batch of the lessons that have no vector, and say whether that was the last."""
        if (stamp := self._vectors.stamp()) == self._embedded_at:
            return True
        if missing := self._vectors.missing(_BATCH):
            self._vectors.save({lesson.id: self._encode(lesson.text, _LESSON_TOKENS) for lesson in missing})
        if done := len(missing) < _BATCH:
            self._embedded_at = stamp
        return done

    def search(self, query: str, limit: int) -> list[str]:
        """Ids of standing lessons, nearest first."""
        with self._lock:
            if (stamp := self._vectors.stamp()) != self._loaded_at:
                complete = self.catch_up()
                self._load()
                self._loaded_at = stamp if complete else None
            ids = self._ids
            matrix = self._matrix
        if not ids:
            return []
        asked = np.frombuffer(self._encode(query, _QUERY_TOKENS), "<f4")
        # einsum, because BLAS would start threads that spin long after so small a product.
        cosines = np.einsum("ij,j->i", matrix.reshape(len(ids), -1), asked)
        near = np.flatnonzero(cosines >= _MIN_COSINE)
        return [ids[row] for row in near[np.argsort(-cosines[near])][:limit]]

    def _load(self) -> None:
        """Add the new vectors to the copy, or read it afresh if any were dropped."""
        ids = self._ids
        matrix = self._matrix
        new, total = self._vectors.since(self._last)
        if len(ids) + len(new) != total:
            ids = []
            matrix = matrix[:0]
            new, _ = self._vectors.since(0)
        if new:
            matrix = np.append(matrix, np.frombuffer(b"".join(each.vector for each in new), "<f4"))
            self._last = new[-1].number
        self._ids = ids + [each.lesson_id for each in new]
        self._matrix = matrix
