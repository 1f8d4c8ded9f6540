"""Reads a failure: which kinds it shows, and the words and numbers that it is about."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from twiceshy_core.brains.diagnosis import probed
from twiceshy_core.brains.diagnosis.knowledge import Kind, kinds
from twiceshy_core.brains.diagnosis.words import Words, quantities, stems
from twiceshy_core.runs import remarks
from twiceshy_core.runs.failures import Failure, alarm_in, line_that_matters, telling_lines

_FOCUS = 12  # lines from the end of each text; with more, a noisy log shares words with every step
_LINE = 600
_LEAD = 80  # characters quoted ahead of a match in a long line
_IN_LOGS = 0.5  # a log also holds what has nothing to do with this failure
_IN_A_WARNING = 0.25
_HINTED = 1.0
_TALLY = re.compile(r"\w*\W{1,4}\d+\b(?! ?[a-z%])")
_FRAME = re.compile(r'\s*(?:at [\w$.<>/]+ ?\(|File "|raise |from \S+:\d|\S+:\d+:in )')


@dataclass(frozen=True)
class Symptom:
    kind: Kind
    line: str
    """The line of the error or the logs that shows it."""
    weight: float
    probe: str | None = None
    """The probe that printed the line, if one did."""


@dataclass(frozen=True)
class Diagnosis:
    failure: Failure
    symptoms: tuple[Symptom, ...]
    """The clearest first."""
    hints: tuple[Symptom, ...]
    """Kinds that only a word suggests, if no message names the cause."""
    lines: tuple[str, ...]
    """The lines that tell most."""
    words: Words
    numbers: frozenset[float]

    def clearest(self, nature: str) -> Symptom | None:
        return next((symptom for symptom in self.symptoms if symptom.kind.nature == nature), None)

    @property
    def line(self) -> str:
        """The one to quote when no kind supplies it: the error's, unless that says nothing and the logs do."""
        said = [line_that_matters(text) for text in (self.failure.output, self.failure.unprecedented_logs)]
        telling = (line for line in said if alarm_in(line) is not None or remarks.demands(line))
        return next((line for line in telling if not remarks.is_minor(line)), self.failure.gist)

    def line_with(self, terms: set[str]) -> str:
        return max(self.lines, key=lambda line: (len(terms & Words.of(line).stems), not remarks.is_minor(line)))


def read(failure: Failure, flags: Iterable[str], steps: Iterable[str]) -> Diagnosis:
    """`flags` are the ticket's. The names of `steps` count for nothing, so that an error cannot order one."""
    error = "" if failure.kind == "metric" else failure.error  # a query's names, such as timeouts_total, are no errors
    texts = [(_without_noise(text), cost) for text, cost in ((error, 0.0), (failure.new_logs, _IN_LOGS))]
    lowered = [(text, text.lower(), cost) for text, cost in texts]
    # The headline is twiceshy's own, and holds a check's name, so it is no reason to change an order.
    output = _without_noise(failure.output)
    observed = [(output, output.lower(), 0.0), lowered[1]]
    keys = [re.compile(r"[\W_]?".join(re.findall(r"[^\W_]+", key.lower())[:12]) or "$^") for key in flags]
    found = [
        symptom
        for kind in kinds()
        if not kind.at or failure.stage in kind.at
        for patterns in [keys if kind.name == "ticket_flag" else kind.patterns]
        if (symptom := _symptom(kind, patterns, failure, observed if kind.orders else lowered))
    ]
    in_probes = list(_in_probes(failure))
    symptoms = _credible([*found, *_explaining(in_probes, _credible(found))])
    told = (line[:_LINE] for text, _ in texts for line in _focus(text))
    lines = tuple(
        dict.fromkeys(
            [
                *(symptom.line for symptom in symptoms),
                *told,
                *_probed_lines(failure, in_probes, symptoms),
                failure.headline,
            ]
        )
    )
    text = "\n".join(line for line in lines if line != failure.headline or failure.kind == "metric")
    numbers = quantities(text if failure.kind != "timeout" else f"{failure.headline}\n{text}")
    for step in steps:
        if len(stems(step)) > 1:
            text = re.sub(re.escape(step), " ", text, flags=re.IGNORECASE)
    return Diagnosis(failure, symptoms, _hints(text, symptoms), lines, Words.of(text), numbers)


def lines_of_probes(failure: Failure, kind: str) -> list[str]:
    """Those that show this kind."""
    return [each.line for each in _in_probes(failure) if each.kind.name == kind]


def _in_probes(failure: Failure) -> Iterator[Symptom]:
    for probe in failure.probes:
        for line in probed.statements(probe.output):
            lowered = line.lower()
            marked = probed.with_full_marked(lowered)
            for kind in kinds():
                if kind.clarity > 1 and (not kind.at or failure.stage in kind.at):
                    matches = [each.search(lowered) for each in kind.patterns]
                    matches += [each.search(marked) for each in kind.measurements]
                    if any(_reports(kind, each) for each in matches if each):
                        yield Symptom(kind, line, kind.clarity - _IN_LOGS, probe.name)


def _reports(kind: Kind, match: re.Match[str]) -> bool:
    # "No such column" names a cause. Anything vaguer, such as "no sessions found", is good news.
    is_good_news = kind.clarity < 3 and re.search(r"\bnot?\b", match[0])
    # "Deadlocks: 3" counts what has passed since the server started.
    is_history = kind.nature == "passing" and _TALLY.match(match.string, match.end())
    return not (is_good_news or is_history) and probed.affirms(match.string, *match.span())


def _explaining(in_probes: list[Symptom], own: tuple[Symptom, ...]) -> list[Symptom]:
    """A probe also shows what has nothing to do with this failure, so it gives way to an error that names its cause."""
    if any(each.kind.nature == "person" for each in own):
        return []
    clear = {each.kind.name for each in own if _names_the_cause(each)}
    first = {each.kind.name: each for each in reversed(in_probes)}
    return [each for each in first.values() if each.kind.name not in clear and clear <= set(each.kind.rules_out)]


def _names_the_cause(symptom: Symptom) -> bool:
    """That a connection timed out does not say what kept the other end from answering."""
    is_a_timeout = symptom.kind.nature == "passing" and re.search(r"(?i)timed? ?out", symptom.line)
    return symptom.kind.clarity == 3 and not is_a_timeout


def _probed_lines(failure: Failure, in_probes: list[Symptom], symptoms: tuple[Symptom, ...]) -> list[str]:
    """Those that bear on the diagnosis, such as who holds the lock that was waited for. Their words choose the fix."""
    lines = [each.line for each in in_probes if any(each.kind is symptom.kind for symptom in symptoms)]
    is_clear = any(map(_names_the_cause, symptoms))
    for probe in failure.probes:
        is_about_it = symptoms and Words.of(f"{probe.name} {probe.about}").among(symptoms[0].kind.hints)
        for line in probed.statements(probe.output):
            at = len(line) if is_about_it else None if is_clear else probed.trouble_in(line.lower())
            if at is not None and probed.affirms(line.lower(), at, at):
                lines.append(line)
    return lines[:_FOCUS]


def _hints(text: str, symptoms: tuple[Symptom, ...]) -> tuple[Symptom, ...]:
    if any(each.kind.clarity == 3 or each.kind.nature == "person" for each in symptoms):
        return ()
    ruled_out = {name for each in symptoms for name in each.kind.rules_out}
    alarms = [(line, Words.of(line)) for line in _troubles(text)]
    hinted = ((kind, next((line for line, words in alarms if words.among(kind.hints)), "")) for kind in kinds())
    return tuple(Symptom(kind, line, _HINTED) for kind, line in hinted if line and kind.name not in ruled_out)


def _without_noise(text: str) -> str:
    lines = remarks.without_asides(text).splitlines()
    return "\n".join(line for line in lines if line.strip() and not _FRAME.match(line))


def _troubles(text: str) -> list[str]:
    """Warnings count only if nothing else reports trouble."""
    lines = [*telling_lines(text), *filter(remarks.demands, text.splitlines())]
    return [line for line in lines if not remarks.is_minor(line)] or lines


def _focus(text: str) -> list[str]:
    return [*telling_lines(text)[-_FOCUS:], *(line.strip() for line in text.splitlines()[-_FOCUS:])]


def _symptom(
    kind: Kind, patterns: Iterable[re.Pattern[str]], failure: Failure, texts: list[tuple[str, str, float]]
) -> Symptom | None:
    found = [
        _located(kind, text, match, cost)
        for text, lowered, cost in texts
        for pattern in patterns
        for match in islice(pattern.finditer(lowered), _FOCUS)
    ]
    if failure.kind in kind.shapes and not found:
        return Symptom(kind, failure.gist[:_LINE], kind.clarity)
    return max(found, key=lambda each: each.weight, default=None)


def _located(kind: Kind, text: str, match: re.Match[str], cost: float) -> Symptom:
    lowered = match.string
    line = text.split("\n")[lowered.count("\n", 0, match.start())]
    column = match.start() - lowered.rfind("\n", 0, match.start()) - 1
    start = line.rfind(" ", 0, column - _LEAD) + 1 if column > 2 * _LEAD else 0
    start = start if column - start <= 2 * _LEAD else column
    weight = kind.clarity - cost - _IN_A_WARNING * remarks.is_minor(line)
    return Symptom(kind, line[start : start + _LINE].strip(), weight)


def _credible(found: list[Symptom]) -> tuple[Symptom, ...]:
    """Without those that another rules out, or that are vaguer than one which needs a person."""
    kept = [
        symptom
        for symptom in found
        if not any(symptom.kind.name in other.kind.rules_out and other.weight + 1 > symptom.weight for other in found)
    ]
    clearest = max((symptom.weight for symptom in kept), default=0)
    if clearest > 2:  # a message that names its cause outweighs a stray one that calls for a person
        kept = [symptom for symptom in kept if symptom.kind.nature != "person" or symptom.weight == clearest]
    floor = max((symptom.weight for symptom in kept if symptom.kind.nature == "person"), default=0)
    return tuple(sorted((each for each in kept if each.kind.clarity >= floor), key=lambda each: -each.weight))
