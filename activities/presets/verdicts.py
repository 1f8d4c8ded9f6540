"""A preset's answers to prechecks, as the fields of a `Verdict`, whose model is too slow to import here."""

Verdict = dict[str, str]
_LINES = 20


def passed(name: str) -> Verdict:
    return {"name": name, "result": "passed"}


def failed(name: str, cause: str, output: str, advice: str) -> Verdict:
    """The output is cut only between lines, since half a secret would not be redacted."""
    lines = [line for line in output.splitlines() if len(line) < 1000][-_LINES:]
    return {"name": name, "result": "failed", "cause": cause, "output": "\n".join(lines), "advice": advice}


def unknown(name: str, why: str) -> Verdict:
    return {"name": name, "result": "unknown", "cause": why}
