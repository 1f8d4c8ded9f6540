from activities.flags.provider import FlagState, WantedFlags
from activities.flags.service import FlagService

__all__ = ["FlagService", "FlagState", "WantedFlags"]
