"""One issue's deliveries that need a call to its tracker, in order of arrival. The webhook does not wait for these."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from activities.trackers.intake import IntakeActivities
from twiceshy_core.intake.delivery import Delivery
from workflows.policies import ANNOUNCE


@workflow.defn
class IntakeWorkflow:
    def __init__(self) -> None:
        self._waiting: list[Delivery] = []

    @workflow.run
    async def run(self) -> None:
        await workflow.wait_condition(lambda: bool(self._waiting))
        while self._waiting:
            try:
                await self._handle(delivery := self._waiting.pop(0))
            except ActivityError as error:
                workflow.logger.error("Gave up on %s: %s. Edit it to try again.", delivery.origin.name, error.cause)

    @workflow.signal
    def deliver(self, delivery: Delivery) -> None:
        if delivery not in self._waiting[-1:]:
            self._waiting.append(delivery)

    async def _handle(self, delivery: Delivery) -> None:
        if delivery.is_unverified:
            verified = await workflow.execute_activity_method(IntakeActivities.verify_delivery, delivery, **ANNOUNCE)
            if not verified:
                return
            delivery = await workflow.execute_activity_method(IntakeActivities.admit_delivery, verified, **ANNOUNCE)
        if delivery.question:
            await workflow.execute_activity_method(IntakeActivities.ask_on_tracker, delivery, **ANNOUNCE)
