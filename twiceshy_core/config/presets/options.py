"""Types for a preset's options. They reach for pydantic only when a config is read, so a preset starts quickly."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Any

from twiceshy_core.text.quoting import quoted

REVISION = re.compile(r"(?<!\{)\{revision\}")


class _Like:
    """Read as the type of this name in `fields.py` is."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from twiceshy_core.config import fields

        return handler.generate_schema(getattr(fields, self._name))


class Checked:
    """`check` returns the value to keep, or raises a ValueError that says what to write."""

    def __init__(self, check: Callable[[Any], Any]) -> None:
        self._check = check

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import AfterValidator

        return AfterValidator(self._check).__get_pydantic_core_schema__(source, handler)


def shaped(pattern: str, advice: str) -> Checked:
    def check(text: str) -> Any:
        from twiceshy_core.config import fields

        return fields.fitted(pattern, advice, text)

    return Checked(check)


def without_revision(why: str) -> Checked:
    def check(text: str) -> str:
        if REVISION.search(text):
            raise ValueError(f"leave out {{revision}}; {why}")
        return text

    return Checked(check)


def _pattern(image: str) -> str:
    """`*` stands for the revision, so that a command can also read one from an image's name."""
    pattern = REVISION.sub("*", image if re.search(r"[:@][^/]*$", image) else image + ":{revision}")
    if "*" in image or not re.fullmatch(r"[^*]+[:@][^*/]*\*[^*/]*", pattern):
        raise ValueError(f"{quoted(image)} needs {{revision}} once, in its tag, as in registry/billing:{{revision}}")
    return pattern


Text = Annotated[str, _Like("Text")]
Identifier = Annotated[str, _Like("Identifier")]
Command = Annotated[tuple[str, ...], _Like("Command")]
Limit = Annotated[timedelta, _Like("Limit")]
Word = Annotated[Text, shaped(r"[^\s-]\S*", "write one word")]
Wait = Annotated[Text, shaped(r"(\d+|\{\w+\})[smh]", "write a number and s, m or h, such as 90s")]
Image = Annotated[Word, Checked(_pattern)]
