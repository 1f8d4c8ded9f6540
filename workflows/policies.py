"""Every timeout and retry policy."""

from datetime import timedelta

from temporalio.common import RetryPolicy
from temporalio.workflow import ActivityCancellationType, ActivityConfig, LocalActivityConfig

from activities.brain.claude.conversations import ATTEMPTS

HOLDER_CHECK = timedelta(seconds=15)
"""How often a lease with a queue asks whether its holder is still there."""
ASK_HOLDER = timedelta(seconds=5)
"""How often an urgent run looks whether the run that has its environment can give way."""
LOCK_CHECK = timedelta(minutes=5)
"""How often a run looks at a person's lock, in case `unlock` could not tell it."""
RESTART = timedelta(seconds=30)
"""How long a target that was rolled back is kept out of its balancer for its checks to pass."""
LAST_POSTS = timedelta(seconds=30)
"""How long a run with a long history waits for its posts, before it goes on without continuing as new."""
COPY_CHECK = timedelta(seconds=1)
LONGEST_COPY_CHECK = timedelta(minutes=1)
"""The pauses of a run whose copy another rehearsal is using double from the first to this."""
REHEARSAL_STOP = timedelta(seconds=30)
"""How long a person's decision waits for a rehearsal to stop and destroy its copy."""
BEFORE_DESTROYING = (timedelta(), timedelta(seconds=2), timedelta(seconds=10))
"""The pause before each attempt to destroy a copy."""
LATE_SAMPLE = timedelta(milliseconds=500)
"""How much of a sample's lateness still counts as watched."""
WATCH_RECORD = timedelta(seconds=3)
"""The least time between two writes of a watch's progress."""

_LOST_WORKER = timedelta(seconds=15)
_MARGIN = timedelta(seconds=60)  # beyond an activity's own limit, so that the activity reports its timeout itself
_LIMITED = RetryPolicy(maximum_attempts=10, maximum_interval=timedelta(seconds=10))
_FEW = RetryPolicy(maximum_attempts=3)
# A run must not go on unrecorded, so it waits for the store, however long that takes.
_PATIENT = RetryPolicy(maximum_interval=timedelta(seconds=30))
_FINISH = ActivityCancellationType.WAIT_CANCELLATION_COMPLETED

BOOKKEEPING = LocalActivityConfig(start_to_close_timeout=timedelta(seconds=30), retry_policy=_FEW)
LOCAL = LocalActivityConfig(start_to_close_timeout=timedelta(minutes=2), retry_policy=_LIMITED)
QUICK = ActivityConfig(start_to_close_timeout=timedelta(seconds=25), retry_policy=_PATIENT, cancellation_type=_FINISH)
OPTIONAL = ActivityConfig(start_to_close_timeout=timedelta(seconds=20), retry_policy=RetryPolicy(maximum_attempts=2))
ENDLESS = ActivityConfig(
    start_to_close_timeout=timedelta(days=1), heartbeat_timeout=_LOST_WORKER, retry_policy=_PATIENT
)
ONCE = ActivityConfig(start_to_close_timeout=timedelta(seconds=70), retry_policy=RetryPolicy(maximum_attempts=1))
PROBING = ActivityConfig(schedule_to_close_timeout=timedelta(seconds=15), retry_policy=RetryPolicy(maximum_attempts=1))
ANNOUNCE = ActivityConfig(
    start_to_close_timeout=timedelta(minutes=2),
    heartbeat_timeout=_LOST_WORKER,
    retry_policy=RetryPolicy(maximum_attempts=30, maximum_interval=timedelta(minutes=2)),
)


def lasting(limit: timedelta, summary: str | None = None) -> ActivityConfig:
    """For an activity that keeps to `limit` by itself. Retrying a mutating one is safe: it joins its supervisor."""
    return ActivityConfig(
        start_to_close_timeout=limit + _MARGIN,
        heartbeat_timeout=_LOST_WORKER,
        retry_policy=_LIMITED,
        cancellation_type=_FINISH,
        summary=summary,
    )


def thinking(summary: str) -> ActivityConfig:
    return lasting(timedelta(minutes=3), summary) | {"retry_policy": RetryPolicy(maximum_attempts=ATTEMPTS)}


def brief(summary: str | None = None) -> ActivityConfig:
    return lasting(timedelta(minutes=2), summary)
