"""Puts a run into words for the terminal."""

from collections.abc import Iterator

from twiceshy.api.views import Event, RunView
from twiceshy.services.run_json import as_json
from twiceshy_core.messages.rehearsals import left_out
from twiceshy_core.messages.retests import retest_line
from twiceshy_core.messages.summary import decision_line, summarise, tolerated, trial_line, undo_line
from twiceshy_core.messages.watches import span, watch_line
from twiceshy_core.runs.records import Report

_PLANNERS = {
    "rules": "",
    "claude": ", planned by Claude",
    "reused": ", as the last three times",
    "promoted": ", as it passed before",
}


def view(report: Report, reader: str = "") -> RunView:
    run = report.run
    summary = summarise(report, reader)
    return RunView(
        id=run.id,
        ticket=run.ticket.id,
        status=run.status,
        doing=run.doing,
        title=summary.title,
        facts=summary.facts,
        trials=tuple(_trials(report)),
        decisions=tuple(
            ("Decision", f"{each.at:%Y-%m-%d %H:%M} UTC {decision_line(each)}") for each in report.decisions
        ),
        options=summary.options,
        command=summary.command,
        scripts=tuple((f"Script {each.name}: {each.about}", each.text) for each in summary.scripts),
        events=tuple(_events(report)),
        last_words=tuple(_last_words(report)),
        run=as_json(report),
    )


def _trials(report: Report) -> Iterator[tuple[str, str]]:
    for trial in report.attempts:
        yield trial.name.capitalize(), trial_line(trial)
        if trial.lesson:
            yield "  Lesson", trial.lesson
        if trial.remark:
            yield "  No lesson", trial.remark
        if report.run.retest and trial in report.rehearsals[:1]:
            yield "Retest", retest_line(report.run)


def _events(report: Report) -> Iterator[Event]:
    for trial in report.attempts:
        name = trial.name
        following = f", following {len(trial.lessons)} lesson{'s' * (len(trial.lessons) > 1)}" if trial.lessons else ""
        aside = _PLANNERS[trial.brain] + following
        heading = f"{name}{', on a copy' * trial.rehearsed}: {trial.plan}"
        yield Event(key=f"start {name}", text=heading, style="bold", aside=aside)
        for index, watched in enumerate(trial.watches):
            text = f"· watching{' the first wave' * watched.is_first_wave} for {span(watched.length)}"
            yield Event(key=f"watch {index} {name}", text=text)
        if trial.failure:
            what = "precheck:" if trial.failure.precheck else trial.failure.step
            yield Event(key=f"end {name}", text=f"✗ {what} {trial.failure.brief}", style="red")
        if trial.passed:
            passed = "it passed on the copy" if trial.rehearsed else "the smoke test passed"
            text = f"✓ {passed}{tolerated(trial)}{left_out(trial)}{watch_line(trial)}"
            yield Event(key=f"end {name}", text=text, style="green")
        if trial.rolled_back:
            yield Event(key=f"undo {name}", text=f"↩ {undo_line(trial)}")
        if trial.lesson or trial.remark:
            text = f"✎ {trial.lesson}" if trial.lesson else f"· {trial.remark}"
            yield Event(key=f"lesson {name}", text=text, style="cyan")
        if (retest := report.run.retest) and trial in report.rehearsals[:1]:
            yield Event(key="start retest", text=f"retest, on a copy: {retest.trial.plan}", style="bold")
            if retest.trial.ended_at:
                yield Event(key="end retest", text=f"· {retest_line(report.run)}")


def _last_words(report: Report) -> Iterator[tuple[str, str]]:
    if report.attempts and (failure := report.attempts[-1].failure):
        texts = {f"The last lines from {failure.subject}": failure.output, "The last logs": failure.logs}
        yield from ((title, "\n".join(text.splitlines()[-20:])) for title, text in texts.items() if text)
        yield from ((probe.title, probe.text) for probe in failure.probes)
