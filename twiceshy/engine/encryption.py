"""Optional encryption of all that twiceshy hands to Temporal."""

import base64
import os
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DataConverter, DefaultFailureConverterWithEncodedAttributes, PayloadCodec

from twiceshy_core.model import InputError
from twiceshy_core.store.keys import Keys

_VARIABLE = "TWICESHY_PAYLOAD_KEY"
_ENCODING = b"binary/twiceshy-fernet"


def data_converter() -> DataConverter:
    if not (keys := _keys()):
        return pydantic_data_converter
    try:
        codec = _Codec(MultiFernet(map(Fernet, keys)))
    except ValueError:
        raise InputError(f"{_VARIABLE}: each key must be 32 bytes in base64; try `openssl rand -base64 32`") from None
    failures = DefaultFailureConverterWithEncodedAttributes
    return replace(pydantic_data_converter, payload_codec=codec, failure_converter_class=failures)


def agree_on_keys(keys: Keys, *, standing: bool) -> None:
    """One signal that the workers cannot decrypt would stall its run, so they say which keys others may use."""
    mine = [sha256(key.encode()).hexdigest()[:16] for key in _keys() or [""]]
    if standing:
        keys.replace(mine)
    elif (known := keys.known()) and mine[0] not in known:
        raise InputError(f"{_VARIABLE} is not as the workers have it. Use theirs, or restart them with this one first")


def _keys() -> list[str]:
    """Fernet takes only the URL-safe kind of base64."""
    return os.environ.get(_VARIABLE, "").translate(str.maketrans(",+/", " -_")).split()


class _Codec(PayloadCodec):
    """The first key encrypts, and any decrypts. What is not encrypted passes: a signal from the UI, or an older run."""

    def __init__(self, keys: MultiFernet) -> None:
        self._keys = keys

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        sealed = (base64.urlsafe_b64decode(self._keys.encrypt(each.SerializeToString())) for each in payloads)
        return [Payload(metadata={"encoding": _ENCODING}, data=data) for data in sealed]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [self._open(each) if each.metadata.get("encoding") == _ENCODING else each for each in payloads]

    def _open(self, payload: Payload) -> Payload:
        try:
            return Payload.FromString(self._keys.decrypt(base64.urlsafe_b64encode(payload.data)))
        except InvalidToken:
            raise ValueError(f"no key in {_VARIABLE} decrypts this payload") from None
