import sys

import numpy
import pytest

from tests.twiceshy_core.learning.memory.labelled import LESSONS, mrr, recall_at
from tests.twiceshy_core.learning.memory.samples import advice, ids, memory, notes
from twiceshy_core.learning.memory.embeddings import EmbeddingSearch
from twiceshy_core.learning.memory.retrieval import Retriever
from twiceshy_core.store.lessons import Lessons
from twiceshy_core.store.vectors import Vectors


def test_bm25_finds_most_of_the_labelled_set(database):
    Lessons(database).save(LESSONS)
    assert recall_at(8, Retriever(database, embeddings=False).ranked) > 0.6
    assert memory(database).problem() is None


def test_without_the_extra_recall_falls_back_and_says_so_once(database, monkeypatch, caplog):
    monkeypatch.delitem(sys.modules, "twiceshy_core.learning.memory.encoder", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert ids(notes(database, advice("deadlock"), error="deadlock", embeddings=True).advice) == ["deadlock"]
    assert caplog.text.count("BM25 alone") == 1
    assert "`embeddings` extra" in memory(database, embeddings=True).problem()


def test_without_the_model_recall_falls_back(database, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert ids(notes(database, advice("deadlock"), error="deadlock", embeddings=True).advice) == ["deadlock"]
    assert "the model could not be loaded" in memory(database, embeddings=True).problem()


def test_a_vector_is_made_once_and_follows_its_lesson(database):
    encoded = []

    def encode(text, max_tokens):
        encoded.append(text)
        return numpy.array(["lock" in text, "disk" in text], "<f4").tobytes()

    lessons = Lessons(database)
    known = advice("a lock", id="known")
    first, second = (EmbeddingSearch(Vectors(database), encode) for _ in range(2))
    assert first.search("lock", 5) == []
    lessons.save([known, advice("a disk")])
    assert first.search("lock", 5) == second.search("lock", 5) == ["known"]
    assert encoded.count("a lock") == 1
    lessons.save([known.but(text="full disk")])
    assert (first.search("lock", 5), set(second.search("disk", 5))) == ([], {"known", "a disk"})
    lessons.save([known.but(status="retired")])
    assert first.search("disk", 5) == ["a disk"]


@pytest.mark.heavy
def test_the_real_model_finds_what_words_alone_miss(database):
    Lessons(database).save(LESSONS)
    words, both = (Retriever(database, embeddings=on) for on in (False, True))
    while not both.prepare():
        pass
    assert both.problem() is None
    assert mrr(both.ranked) > mrr(words.ranked)
    assert "oom" in both.ranked("insufficient RAM \ud800")[:3]
    assert both.ranked("no space " * 5000)[0] == "disk"
