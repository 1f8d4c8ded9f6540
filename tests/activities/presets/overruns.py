"""Ways for a migration to end with no traceback. A timeout sends SIGTERM to the whole process group."""

OVERRUNS = {
    "stopped": "import os; os.killpg(0, 15)",
    "deaf": "import os, signal; signal.signal(15, signal.SIG_IGN); os.killpg(0, 15); signal.pause()",
    "killed": "import os; os.kill(os.getpid(), 9)",
}
