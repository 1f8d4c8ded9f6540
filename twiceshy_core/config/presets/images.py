"""Between a ticket's revision and an image's name."""

import re
from dataclasses import dataclass

_FOREIGN = "image "  # no revision holds a space
_IMPLIED = r"(?:localhost/|docker\.io/(?:library/)?)?"


@dataclass(frozen=True)
class Images:
    pattern: str
    """An image's name, with `*` for the revision."""

    def of(self, revision: str) -> str:
        return revision.removeprefix(_FOREIGN) if revision.startswith(_FOREIGN) else self.pattern.replace("*", revision)

    def revision(self, image: str) -> str:
        """An image that does not fit the pattern is named in full, so that an undo can still go back to it."""
        start, end = map(re.escape, _short(self.pattern).split("*"))
        fit = re.fullmatch(f"{start}([^@]+){end}(?:@.+)?", _short(image))
        return fit[1] if fit else _FOREIGN + image

    def include(self, image: str) -> bool:
        return _repository(image) == _repository(self.pattern)


def _short(image: str) -> str:
    return re.sub(f"^{_IMPLIED}", "", image)


def _repository(image: str) -> str:
    return re.sub(r"[:@][^/]*$", "", _short(image))
