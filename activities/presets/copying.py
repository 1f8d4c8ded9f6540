"""What the presets that copy a database share."""

import os

from activities.presets.tool import Failed
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.copy_addresses import value_of, variable_in


def address(call: Call, option: str) -> str:
    """Empty if the option was not given."""
    value = value_of(call[option], os.environ)
    if not value and (name := variable_in(call[option])):
        raise Failed(f"error: the worker's variable {name} is missing; `rehearsal.{option}` takes an address from it")
    return value


def check_size(call: Call, size: int, *other_ways: str) -> None:
    if size > (limit := int(call["max_size"])):
        ways = "; or ".join(("Raise `rehearsal.max_size` if there is room for a second copy", *other_ways))
        raise Failed(f"error: the database has {spoken(size)} to copy, and the limit is {spoken(limit)}. {ways}.")


def spoken(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 1000:
            return f"{round(size, 1):g} {unit}"
        size /= 1000
    return f"{round(size, 1):g} TB"
