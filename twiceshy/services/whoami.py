"""Who is typing. It is a claim: whoever can reach Temporal and the store can say anything."""

import getpass
import os

from twiceshy_core.config.users import Person


def whoami() -> str:
    return (os.environ.get("TWICESHY_USER", "").strip() or getpass.getuser())[:100]


def operator() -> Person:
    """Whoever can run commands against the store can also edit the config."""
    return Person(name=whoami(), role="owner", is_claimed=True)
