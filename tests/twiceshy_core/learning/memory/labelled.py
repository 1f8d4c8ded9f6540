"""The labelled set, and how well a search does on it."""

from pathlib import Path
from statistics import mean

import yaml

from tests.twiceshy_core.learning.memory.samples import advice

_SET = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
LESSONS = [advice(text, id=id) for id, text in _SET["lessons"].items()]
GROUPS = _SET["queries"]
QUERIES = [query for group in GROUPS.values() for query in group]


def recall_at(k, search, queries=QUERIES):
    return mean(len(set(search(text)[:k]) & set(wanted)) / len(wanted) for text, wanted in queries)


def mrr(search, queries=QUERIES):
    return mean(next((1 / n for n, id in enumerate(search(text), 1) if id in wanted), 0) for text, wanted in queries)
