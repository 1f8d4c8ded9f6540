"""Field types for the files that people write: the config and tickets."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
    model_validator,
)

from twiceshy_core.config.descriptions import describe_fields
from twiceshy_core.model import Model, unknown
from twiceshy_core.text.quoting import quoted

_UNITS = {"h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_LONGEST = 1000  # hours
_PART = r"(\d{1,12}(?:\.\d+)?) ?(ms|s|m|h) ?"


class Section(Model):
    """A section of a file. Field names ignore letter case, an empty field is absent, and a stray one is an error."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra=describe_fields, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _fold_names(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded = {}
        fields = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in data.items():
            name = key.strip().casefold()
            if name not in fields:
                raise ValueError(unknown("field", key, fields))
            if name in folded:
                raise ValueError(f"the field {name!r} is given twice")
            folded[name] = value
        return {name: value for name, value in folded.items() if value is not None}


def spoken(length: timedelta) -> str:
    """A duration as the config writes it, in the largest unit that fits exactly."""
    millis = round(length.total_seconds() * 1000)
    return next(f"{millis // size}{unit}" for unit, size in _UNITS.items() if millis % size == 0) if millis else "0s"


def duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = str(value).strip().lower()
    if not re.fullmatch(f"(?:{_PART}){{1,4}}", text):
        raise ValueError(f"{quoted(text)} is not a duration; write a number and a unit, such as 500ms, 30s, 5m or 1h")
    millis = round(sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text)))
    if millis > _LONGEST * _UNITS["h"]:
        raise ValueError(f"may be at most {_LONGEST}h")
    return timedelta(milliseconds=millis)


def _positive(length: timedelta) -> timedelta:
    if not length:
        raise ValueError("must be longer than zero")
    return length


def shaped(pattern: str, advice: str) -> AfterValidator:
    """Trim the text, and explain `pattern` in words when it does not match."""
    return AfterValidator(lambda text: fitted(pattern, advice, text))


def fitted(pattern: str, advice: str, text: str) -> str:
    if not re.fullmatch(pattern, text.strip()):
        raise ValueError(f"{quoted(text)} is not allowed; {advice}")
    return text.strip()


ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())
Duration = Annotated[
    timedelta,
    BeforeValidator(duration),
    PlainSerializer(spoken, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": f"^(?:{_PART})+$"}),
]
Limit = Annotated[Duration, AfterValidator(_positive)]
Name = Annotated[str, shaped(r"\w[\w.-]{0,63}", "use up to 64 letters, digits, dots, dashes and underscores")]
Identifier = Annotated[str, shaped(r"[A-Za-z_]\w{0,63}", "use letters, digits and underscores, a letter first")]
# YAML editors see `8080` and `true` as a number and a boolean. They are read as the text that was typed.
Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Command = Annotated[tuple[Text, ...], Field(min_length=1)]
Url = Annotated[str, shaped(r"https?://[^\s/]+\S*", "write a URL that starts with http:// or https://")]
