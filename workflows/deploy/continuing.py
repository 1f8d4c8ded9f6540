"""A wait that may last months. If the history grows long meanwhile, the workflow continues as new."""

from collections.abc import Callable
from datetime import timedelta

from temporalio import workflow

from twiceshy_core.model import Model
from workflows.waiting import until


class Rest:
    def __init__(self, is_quiet: Callable[[], bool], handover: Callable[[], Model]) -> None:
        self._is_quiet = is_quiet
        self._handover = handover

    async def until(self, condition: Callable[[], object], at_most: timedelta | None = None) -> None:
        await until(lambda: condition() or self._is_due(), at_most)
        if not condition() and self._is_due():
            if workflow.patched("continue-as-new"):
                workflow.continue_as_new(self._handover())
            await until(condition, at_most)

    def _is_due(self) -> bool:
        return workflow.info().is_continue_as_new_suggested() and workflow.all_handlers_finished() and self._is_quiet()
