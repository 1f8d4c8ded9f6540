"""Which lines of a service's logs a trial brought about."""

from collections import Counter

from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.signatures import steady
from twiceshy_core.runs.switchover import Switchover

_CUT = "[... cut ...]"


class LogHistory:
    """What the logs held before each of a run's trials changed anything."""

    def __init__(self) -> None:
        self._before_run: set[str] | None = None
        self._before_trial = ""
        self._before_last_failure = ""
        self._last_failure: str | None = None
        self._of_old_revision: set[str] = set()
        self._switch: Switchover | None = None

    def start_trial(self, logs: str) -> None:
        self._before_trial = logs
        self._switch = None
        if self._before_run is None:
            self._before_run = set(map(steady, logs.splitlines()))

    def start_deploy(self, logs: str | None, old: str | None, new: str) -> None:
        """`logs` is None if no step has run since the trial's start."""
        logs = self._before_trial if logs is None else logs
        lines = logs.splitlines()
        earlier = set(_old(lines, self._before_trial.splitlines()))
        self._of_old_revision |= {steady(line) for number, line in enumerate(lines) if number not in earlier}
        self._switch = Switchover(old, new, before=frozenset(lines), of_old=frozenset(self._of_old_revision))

    def marked(self, failure: Failure) -> Failure:
        """The failure, told which lines of its logs are not its own."""
        signature = failure.but(logs="").signature
        # A log that is replaced at each start looks unchanged when the same failure fills it again.
        if signature != self._last_failure or self._against(failure, self._before_trial).logged:
            self._before_last_failure = self._before_trial
        self._last_failure = signature
        failure = self._against(failure, self._before_last_failure)
        return failure.but(new_revision_logged=self._switch.error_in(failure)) if self._switch else failure

    def _against(self, failure: Failure, before: str) -> Failure:
        lines = failure.logs.splitlines()
        recurring = tuple(number for number, line in enumerate(lines) if steady(line) in (self._before_run or ()))
        return failure.but(old_lines=_old(lines, before.splitlines()), recurring_lines=recurring)


def _old(lines: list[str], before: list[str]) -> tuple[int, ...]:
    """Each earlier line accounts for one. Ages such as "2m ago" change, so lines are compared without numbers."""
    left = Counter(map(steady, before))
    old = []
    for number, line in enumerate(lines):
        may_be_cut = number == 0 or _CUT in lines[number - 1 : number + 2]
        if left[steady(line)] > 0:
            left[steady(line)] -= 1
            old.append(number)
        elif may_be_cut and any(line in each and line != each for each in before):
            old.append(number)
    return tuple(old)
