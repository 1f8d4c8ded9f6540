"""Who is typing. It is a claim: whoever can reach Temporal and the store can say anything."""

import getpass
import os


def whoami() -> str:
    return (os.environ.get("TWICESHY_USER", "").strip() or getpass.getuser())[:100]
