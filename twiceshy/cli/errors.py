"""Turns the errors that a person can mend into a message and an exit code."""

import os
import sys

from twiceshy.api.operation import Failed
from twiceshy_core.model import InputError


def explain(error: Exception) -> int:
    if isinstance(error, InputError | Failed):
        print(error, file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    from sqlalchemy.exc import DBAPIError
    from temporalio.service import RPCError  # slow to import, and bad input is refused at once

    from twiceshy.engine.binary import EngineError
    from twiceshy.engine.connection import worded

    if isinstance(error, DBAPIError):
        place = "at TWICESHY_STORE_URL" if os.environ.get("TWICESHY_STORE_URL", "").strip() else "in TWICESHY_HOME"
        print(f"The store {place} cannot be used: {error.orig}", file=sys.stderr)
    elif isinstance(error, RPCError):
        print(f"Temporal cannot be used: {worded(error)}. Try `twiceshy doctor`.", file=sys.stderr)
    elif isinstance(error, EngineError | OSError):
        print(error, file=sys.stderr)
    else:
        raise error
    return 1
