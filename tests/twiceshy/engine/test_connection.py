import asyncio
import base64
from unittest.mock import AsyncMock

import pytest
from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import AddSearchAttributesRequest
from temporalio.client import Client
from temporalio.common import SearchAttributeKey
from temporalio.service import RPCError, RPCStatusCode

from tests.support.components import free_port
from tests.support.team import Team
from twiceshy.cli.errors import explain
from twiceshy.engine.binary import EngineError
from twiceshy.engine.connection import Engine, connected
from twiceshy.engine.encryption import agree_on_keys, data_converter
from twiceshy_core.model import InputError
from twiceshy_core.store.keys import Keys

OLD, NEW = (base64.b64encode(bytes([byte]) * 32).decode() for byte in (251, 7))


@pytest.fixture
async def team_with_keys(service, engine, temporal_address, monkeypatch):
    teams = []

    async def team(keys):
        for earlier in teams:
            await earlier.stop_worker()
        monkeypatch.setenv("TWICESHY_PAYLOAD_KEY", keys)
        client = await Client.connect(
            temporal_address, namespace=engine.client.namespace, data_converter=data_converter()
        )
        teams.append(Team(service, Engine(client, None, embedded=False)))
        await teams[-1].start_worker()
        return teams[-1]

    yield team
    await teams[-1].stop_worker()


@pytest.mark.heavy
async def test_with_a_key_history_is_unreadable_and_a_new_key_and_a_plain_signal_still_work(
    team_with_keys, engine, service
):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "the quarterly figures are missing")
    run_id = (await (await team_with_keys(OLD)).run(description="a confidential launch")).run.id
    service.hook("run-migrate")
    team = await team_with_keys(f"{NEW}, {OLD}")
    await engine.client.get_workflow_handle(run_id).signal("resume", "as the UI sends it")
    await team.client.get_workflow_handle(run_id).result()
    assert team.report(run_id).run.status == "deployed"

    history = await engine.client.get_workflow_handle(run_id).fetch_history()
    stored = b"".join(event.SerializeToString() for event in history.events)
    assert [word for word in (b"confidential", b"quarterly", b"./ops", b"as the UI") if word in stored] == [
        b"as the UI"
    ]


def test_a_malformed_key_is_refused_without_being_shown(monkeypatch):
    monkeypatch.setenv("TWICESHY_PAYLOAD_KEY", "hunter2hunter2")
    with pytest.raises(InputError, match="32 bytes") as refusal:
        data_converter()
    assert "hunter2" not in str(refusal.value)


async def test_the_ui_can_list_all_that_waits_for_a_person(team, service):
    service.playbook["migrate"]["approval"] = True
    waiting = await team.run(1)
    _ = await team.run(2)
    query = "TwiceshyStatus = 'needs_human' AND TwiceshyPlaybook = 'shop' AND TwiceshyEnvironment = 'staging'"
    while not (found := [each async for each in team.client.list_workflows(query)]):
        await asyncio.sleep(0.1)
    ticket = SearchAttributeKey.for_keyword("TwiceshyTicket")
    assert [(each.id, each.typed_search_attributes[ticket]) for each in found] == [(waiting.run.id, "T-1")]


async def test_where_search_attributes_cannot_be_registered_tickets_still_run(team):
    request = AddSearchAttributesRequest(
        namespace=team.client.namespace,
        search_attributes={f"Taken{number}": IndexedValueType.INDEXED_VALUE_TYPE_KEYWORD for number in range(10)},
    )
    await team.client.operator_service.add_search_attributes(request)  # all that an SQL visibility store allows
    report = await team.run()
    described = await team.client.get_workflow_handle(report.run.id).describe()
    assert report.run.status == "deployed"
    assert not [pair for pair in described.typed_search_attributes if pair.key.name.startswith("Twiceshy")]


def test_a_command_may_use_only_a_key_that_the_workers_have(team, monkeypatch):
    def agree(given, standing=False):
        monkeypatch.setenv("TWICESHY_PAYLOAD_KEY", given)
        agree_on_keys(Keys(team.workspace.database), standing=standing)

    agree(OLD, standing=True)
    for stray in (NEW, f"{NEW},{OLD}", ""):
        with pytest.raises(InputError, match="not as the workers have it"):
            agree(stray)
    agree(f"{OLD},{NEW}", standing=True)
    agree(NEW)


async def test_health_is_that_of_the_namespace_which_is_all_that_a_cloud_key_may_ask_about(team, temporal_address):
    team.client.service_client.check_health = AsyncMock(side_effect=RPCError("", RPCStatusCode.PERMISSION_DENIED, b""))
    await team.services.check_health()
    team.engine.client = await Client.connect(temporal_address, namespace="deleted")
    with pytest.raises(RPCError, match="not found"):
        await team.services.check_health()


async def test_temporals_errors_are_put_into_words(team, temporal_address, monkeypatch, capsys):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "misspelt")
    for address, why in (
        (temporal_address, "TEMPORAL_NAMESPACE"),
        (f"127.0.0.1:{free_port()}", "listens at its address"),
    ):
        monkeypatch.setenv("TEMPORAL_ADDRESS", address)
        with pytest.raises(EngineError, match=f"{why}$"):
            async with connected(team.workspace):
                pass
    assert explain(RPCError("h2 protocol error: Io(Kind(BrokenPipe))", RPCStatusCode.UNKNOWN, b"")) == 1
    assert capsys.readouterr().err == "Temporal cannot be used: it did not answer. Try `twiceshy doctor`.\n"
