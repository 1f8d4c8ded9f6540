"""The timeouts and retries of a review. Unlike a deployment it may give up, since the next one reads the same runs."""

from datetime import timedelta

from temporalio.common import RetryPolicy
from temporalio.workflow import ActivityConfig

_FEW = RetryPolicy(maximum_attempts=4, backoff_coefficient=3)

STORE = ActivityConfig(start_to_close_timeout=timedelta(seconds=60), retry_policy=_FEW)
STUDY = ActivityConfig(
    start_to_close_timeout=timedelta(minutes=30), heartbeat_timeout=timedelta(seconds=30), retry_policy=_FEW
)
SEND = ActivityConfig(start_to_close_timeout=timedelta(minutes=2), retry_policy=_FEW)
