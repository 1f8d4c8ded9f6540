"""Keeps secrets out of all that is recorded or sent.

The command supervisor imports this for every command, so nothing slow is imported at the top.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from urllib.parse import unquote

from twiceshy_core import spellings
from twiceshy_core.text.output import clean

MARK = "[redacted]"
MAX_BYTES = 16_000

_READ = 4 * MAX_BYTES  # characters from each end of a text
_CUT = "\n[... cut ...]\n"
_SHORTEST = 8  # a shorter value would blank out ordinary words
_SECRET_WORD = r"(?:pass(?:word|wd|phrase)|pwd|secret|token|credentials?|(?:api|access|private|secret|signing)[_-]?key)"
_SECRET_NAME = re.compile(
    rf"(?i)(?<!^OLD)(?!^PWD$)(?:{_SECRET_WORD}|(?:^|_)(?:pass|key|auth))(?:_(?:id|base|data|\d+))?$"
)
_VALUE = r"""(?P<secret>"[^"\n]+"|'[^'\n]+'|[^\s"'&;]+)"""
_URL_PASSWORD = r"://[^\s:/@]{0,200}:(?P<secret>[^\s/]{1,500})@"
_URL_PASSWORD_WITH_SLASH = r"://[^\s:/@]{0,200}:(?!\d+/)(?P<secret>[^\s@]{1,200})@"
_DSN_PASSWORD = r"\b\w{1,64}:(?P<secret>\S{1,200})@(?:tcp|unix)\("
# Within any variable's value, such as a connection string.
_IN_SETTING = (_URL_PASSWORD, _URL_PASSWORD_WITH_SLASH, _DSN_PASSWORD, rf"(?i)\b(?:password|pwd)=(?![/$]){_VALUE}")
# What is secret by itself within a secret: the token after its scheme, the password after its user, a line of a key.
_PART = re.compile(r"(?im)(?:\A(?:bearer|basic|token) |\A[\w.@-]+:(?!/)|^(?=[\w+/=-]{32}))(?P<secret>\S+)\r?$")
_TOKENS = (r"sk-ant-[\w-]{8,}", r"\b(?:xox[a-z]|xapp)-[\w-]{8,}", r"github_pat_\w{20,}", r"\bAIza[\w-]{35}")
_IN_CONTEXT = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
    r"\beyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]*",
    _URL_PASSWORD,
    _URL_PASSWORD_WITH_SLASH,
    _DSN_PASSWORD,
    r"""(?i)\b(?:authorization|cookie)\\?["']?\s?[:=]\s?\\?["']?(?P<secret>[^\n"']+)""",
    r"(?i)\bbearer (?P<secret>[\w.~+/=-]{16,})",
    r"(?i)\b(?:identified by|password) (?P<secret>'[^'\n]+')",
    r"\s(?:-u|--user) [^\s:]{1,64}:(?P<secret>\S+)",
    rf"(?i)--[\w-]{{0,20}}{_SECRET_WORD} (?!-){_VALUE}",
    rf"""(?i)(?:{_SECRET_WORD}|_pass|_key_base|signature|\bsig)(?:\\?["']\s?(?:=>|[:=])| ?=>?) ?\\?{_VALUE}""",
    # After a bare colon, words or a variable's name are prose: "no token: connection refused", "no secret: DB_KEY".
    rf"(?i){_SECRET_WORD}: ?(?![a-z]+:? [\w\"']|(?:yes|no)\)|(?-i:[A-Z]+_[A-Z_]+\b)){_VALUE}",
)
# A value that is long, and mixes digits with capitals, is no resource's name.
_LITERAL = (
    rf"(?i:{_SECRET_WORD}[= ]|bearer )(?=[\w+]*\d)(?=[\w+]*[A-Z])(?=[\w+]*[a-z])[\w+]{{12}}|(?i:password=)\w{{6}}"
)
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "twilio": "TwilioKeyDetector",
}
_SURROGATES = re.compile(r"[\ud800-\udfff]")
_EMAIL = re.compile(r"\b[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}\b")
_ADDRESS = re.compile(r"(?<![\w.])(?!127\.|0\.)(?:\d{1,3}\.){3}\d{1,3}(?![\w.]\d)")


@cache
def _token_patterns() -> tuple[str, ...]:
    """Shapes of vendors' tokens, from detect-secrets and for the few that it lacks."""
    detectors = (getattr(import_module(f"detect_secrets.plugins.{m}"), name) for m, name in _DETECTORS.items())
    return (*_TOKENS, *(rf"(?<![A-Za-z0-9-])(?:{each.pattern})\w*" for found in detectors for each in found.denylist))


@dataclass(repr=False)
class Redactor:
    """Removes secrets and terminal controls from text, and caps its size."""

    patterns: Sequence[str]
    secrets: Sequence[str] = ()

    @classmethod
    def of(cls, environment: Mapping[str, str], also: Collection[str] = ()) -> "Redactor":
        """Knows the values of variables that are named like secrets, or listed in `also`."""
        named = [value.strip() for name, value in environment.items() if name in also or _SECRET_NAME.search(name)]
        inside = [
            spelling.strip("'\"")
            for value in environment.values()
            for pattern in _IN_SETTING
            for match in re.finditer(pattern, value)
            for spelling in (match["secret"], unquote(match["secret"]))
        ]
        parts = [match["secret"] for value in named for match in _PART.finditer(value)]
        secrets = {value for value in (*named, *inside, *parts) if len(value) >= _SHORTEST}
        return cls((*_IN_CONTEXT, *_token_patterns()), tuple(sorted(secrets)))

    def learn(self, environment: Mapping[str, str], also: Collection[str]) -> None:
        """In place, so that all who hold this redactor know the new secrets."""
        self.secrets = tuple(sorted({*self.secrets, *self.of(environment, also).secrets}))

    def __call__(self, text: str) -> str:
        text = _SURROGATES.sub("", clean(_ends(text)))
        text = blank(text, spellings.spans(self.secrets, text)) if self.secrets else text
        for pattern in self.patterns:
            text = re.sub(pattern, _hide, text)
        return _cap(text.strip())

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Where the secrets are, in a text that has been cleaned."""
        if self.secrets:
            yield from spellings.spans(self.secrets, text)
        for pattern in self.patterns:
            yield from map(_secret_span, re.finditer(pattern, text))


def _ends(text: str) -> str:
    """Far more than survives the cap. The words at the cut go too, since half a secret would not be recognised."""
    if len(text) <= 2 * _READ:
        return text
    return _CUT.join([*text[:_READ].rsplit(None, 1)[:1], *text[-_READ:].split(None, 1)[-1:]])


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Spans that overlap become one mark."""
    kept = []
    position = 0
    for start, end in sorted(spans):
        if start >= position:
            kept += [text[position:start], MARK]
        position = max(position, end)
    return "".join(kept) + text[position:]


def _secret_span(match: re.Match[str]) -> tuple[int, int]:
    return match.span("secret" if "secret" in match.re.groupindex else 0)


def _hide(match: re.Match[str]) -> str:
    start, end = _secret_span(match)
    return match.string[match.start() : start] + MARK + match.string[end : match.end()]


def _cap(text: str) -> str:
    """Keep the start, and more of the end, where tools put their verdict."""
    raw = text.encode()
    if len(raw) <= MAX_BYTES:
        return text
    head = raw[: MAX_BYTES // 4]
    tail = raw[-(MAX_BYTES * 3 // 4 - 16) :]
    return head.decode(errors="ignore") + _CUT + tail.decode(errors="ignore")


def holds_credential(text: str) -> bool:
    """Whether text certainly holds a secret. `$PASSWORD` or `{password}` in a URL only names one."""
    in_url = any(match["secret"][0] not in "${" for match in re.finditer(_URL_PASSWORD, text))
    return in_url or any(re.search(pattern, text) for pattern in (_LITERAL, *_token_patterns()))


def depersonalise(text: str) -> str:
    """Lessons outlive their tickets, so they keep no e-mail or IP address."""
    return _ADDRESS.sub("[address]", _EMAIL.sub("[email]", text))
