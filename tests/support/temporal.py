import os

from temporalio.testing import WorkflowEnvironment
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from twiceshy.engine.binary import temporal_binary

STRICT = SandboxedWorkflowRunner(
    restrictions=SandboxRestrictions.default.with_passthrough_modules("activities", "twiceshy_core", "pydantic_core")
)
"""The worker runs without the sandbox. Replaying inside it catches a call that is not deterministic."""
_TUNING = (
    *("frontend.enableServerVersionCheck=false", "history.transferProcessorMaxPollRPS=1000"),
    *("worker.enableScheduler=false", "worker.enableBatcher=false", "worker.perNamespaceWorkerCount=0"),
    *("matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1"),
)


async def start_temporal(*settings, **options):
    os.environ.setdefault("GOGC", "800")  # memory is cheaper than the tests' time
    return await WorkflowEnvironment.start_local(
        dev_server_existing_path=str(await temporal_binary()),
        dev_server_log_level="never",
        dev_server_extra_args=[word for value in (*_TUNING, *settings) for word in ("--dynamic-config-value", value)],
        **options,
    )
