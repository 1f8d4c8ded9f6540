"""What a playbook's probes printed after a failure."""

from twiceshy_core.model import Model

_CUT = "[... cut ...]"


class ProbeResult(Model):
    name: str
    about: str = ""
    output: str = ""
    problem: str | None = None
    """How the probe itself failed, which says nothing about the deployment."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.output, self.problem and f"The probe {self.problem}"))) or "(nothing)"

    @property
    def title(self) -> str:
        return f"Probe {self.name}" + (f" ({self.about})" if self.about else "")


def bounded(text: str, size: int) -> str:
    """A table needs its start and a log its end, so the middle goes."""
    if len(text) <= size:
        return text
    start = text[: size // 2]
    end = text[-size // 2 :]
    start = start.rpartition("\n")[0] or start.rpartition(" ")[0] or start
    end = end.partition("\n")[2] or end.partition(" ")[2] or end
    return "\n".join((start, _CUT, end))
