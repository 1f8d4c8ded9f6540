"""How far a numeric parameter moves after a failure."""

import math
from typing import Literal

from twiceshy_core.config.playbook import Param, Value, number


def further(param: Param, value: Value, op: Literal[">=", "<="]) -> int | float | None:
    """The next value to try, or None at the limit.

    Trials are few, so there are two moves: from the default to half-way (on a log scale), then to the limit.
    """
    now = float(value)
    limit = param.limits[op == ">="]
    if now == limit:
        return None
    if now != param.usual or now <= 0 or limit <= 0:
        return limit
    middle = max(math.sqrt(now * limit), now * 2) if op == ">=" else min(math.sqrt(now * limit), now / 2)
    rounded = float(f"{middle:.2g}")
    if all(isinstance(each, int) for each in (param.usual, *param.limits)):
        rounded = round(rounded)
    return number(min(rounded, limit) if op == ">=" else max(rounded, limit))
