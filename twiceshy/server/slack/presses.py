"""Turns the press of a button into a decision, and tells the presser how that went."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Literal
from weakref import WeakValueDictionary

from aiohttp import ClientError
from pydantic import AliasPath, Field, Json, ValidationError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from activities.notify import messages
from activities.notify.channel import code
from twiceshy.engine.binary import EngineError
from twiceshy.services.connected import ConnectedServices
from twiceshy.services.run_records import refusal_of
from twiceshy_core.config.auth import secret
from twiceshy_core.config.users import known_as
from twiceshy_core.messages.buttons import LABELS, Action, Seen
from twiceshy_core.model import InputError, Model
from twiceshy_core.runs.records import Verb

_log = logging.getLogger(__name__)


class _Press(Model):
    """All that is read of Slack's payload. Its `response_url` is not, so a payload cannot say where to send."""

    type: Literal["block_actions"]
    member: str = Field(validation_alias=AliasPath("user", "id"))
    channel: str = Field(validation_alias=AliasPath("channel", "id"))
    action: Action = Field(validation_alias=AliasPath("actions", 0, "action_id"))
    seen: Json[Seen] = Field(validation_alias=AliasPath("actions", 0, "value"))


def credentials(services: ConnectedServices, variable: str | None) -> tuple[AsyncWebClient, str] | None:
    """The bot's client and the secret in `variable`, if the config asks for that way in and both are set."""
    client = services.slack_client()
    value = secret(variable)
    return (client, value) if client and value else None


class Presses:
    def __init__(self, services: ConnectedServices, client: AsyncWebClient) -> None:
        self._services = services
        self._client = client
        self._one_at_a_time: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def take(self, payload: str | Mapping[str, object]) -> None:
        try:
            press = _Press.model_validate_json(payload) if isinstance(payload, str) else _Press.model_validate(payload)
        except ValidationError:
            return  # some other interaction with the same Slack app
        message = messages.outcome(self._services.redact(await self._outcome(press)))
        try:
            await self._client.chat_postEphemeral(
                channel=press.channel, user=press.member, text=message.text, blocks=message.blocks
            )
        except (SlackApiError, ClientError, TimeoutError) as error:
            why = code(error) if isinstance(error, SlackApiError) else "Slack could not be reached"
            _log.warning("Could not tell %s in Slack (%s): %s", press.member, why, message.text)

    async def _outcome(self, press: _Press) -> str:
        label = LABELS[press.action]
        try:
            name = self._decider(press.member)
            # One at a time, so that the second click of two finds the decision of the first.
            async with self._one_at_a_time.setdefault(press.seen.run, asyncio.Lock()):
                if press.action == "rollback":
                    return await self._roll_back(press.seen, name)
                refusal = await self._decide(press.action, press.seen, name)
        except InputError as error:
            refusal = str(error).rstrip(".")
        except EngineError as error:
            return str(error)
        except Exception:  # the store or Temporal is down, and silence would look like success
            _log.exception("Could not act on %s for %s", label, press.seen.run)
            return f"{label} may not have reached the run. The log of `twiceshy serve` says why."
        return f"{label} changed nothing: {refusal}." if refusal else f"{label} was accepted for {press.seen.run}."

    def _decider(self, member: str) -> str:
        if not (person := known_as(self._services.config.users, "slack", member)):
            raise InputError(f"you are not among the config's `users`. Your entry needs `slack: {member}`")
        if not person.may_change:
            raise InputError(f"{person.name} is a viewer, and only editors and owners decide")
        return person.name

    async def _roll_back(self, seen: Seen, by: str) -> str:
        """Only while the run whose message had the button is what is live."""
        services = self._services
        ticket = (await asyncio.to_thread(services.runs.find, seen.run)).ticket
        place = services.environments.declared(ticket.playbook, ticket.environment)
        run, preview = await services.roll_back(place, by, seen=seen.run)
        return " ".join([f"Roll back was accepted, as {run.ticket.id}.", preview.says, *preview.warnings])

    async def _decide(self, action: Verb, seen: Seen, by: str) -> str | None:
        """Why it was not obeyed, if it was not."""
        runs = self._services.runs
        report = await asyncio.to_thread(runs.report, seen.run)
        if change := seen.overtaken(report):
            return change
        return refusal_of(await runs.decide(report.run, action, by=by, question=seen.question or "none"))
