"""The client against plain servers on loopback, which stand for proxies and for wrong addresses."""

import asyncio
import ssl
import subprocess
from contextlib import AsyncExitStack

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests.support.components import free_port
from twiceshy.cli import connection
from twiceshy_core.model import InputError


@pytest.fixture
async def answering():
    """Starts a server that gives these answers in turn, and keeps the requests."""
    async with AsyncExitStack() as stack:

        async def start(*answers, tls=None):
            async def answer(request):
                server.requests.append(request)
                return answers[len(server.requests) - 1]

            server = RawTestServer(answer, host="127.0.0.1")
            await server.start_server(ssl=tls)
            stack.push_async_callback(server.close)
            server.requests = []
            server.address = str(server.make_url(""))
            return server

        yield start


@pytest.mark.parametrize(
    ("address", "problem"),
    [
        ("http://deploys.invalid", "plain HTTP"),
        ("http://127.0.0.1.invalid", "plain HTTP"),
        ("http://localhost.invalid:8080", "plain HTTP"),
        ("deploys.invalid", "write an address"),
        ("https://sam:hunter2@deploys.invalid", "write an address"),
        ("https://deploys.invalid:port", "write an address"),
        ("https://deploys..invalid", "write an address"),
        ("file:///tmp", "write an address"),
    ],
)
def test_an_address_that_the_token_must_not_go_to_is_refused_before_anything_is_sent(address, problem, monkeypatch):
    monkeypatch.setenv("TWICESHY_TOKEN", "a-token")
    with pytest.raises(InputError, match=problem) as refusal:
        connection.Connection(address)
    assert "hunter2" not in str(refusal.value)


def test_plain_http_is_for_loopback_or_for_whoever_asks(monkeypatch):
    monkeypatch.setenv("TWICESHY_TOKEN", "a-token")
    for address in ("http://LOCALHOST:8080/", "http://[::1]:8080", "HTTPS://deploys.invalid/ops"):
        assert connection.Connection(address).address == address.rstrip("/")
    monkeypatch.setenv("TWICESHY_ALLOW_HTTP", "1")
    assert connection.Connection("http://deploys.invalid").address


async def test_the_token_goes_neither_after_a_redirect_nor_through_a_proxy(cli, answering, monkeypatch):
    elsewhere = await answering()
    server = await answering(web.Response(status=307, headers={"Location": elsewhere.address}))
    monkeypatch.setenv("http_proxy", elsewhere.address)
    monkeypatch.setenv("no_proxy", "")
    cli.aim(f" {server.address}/deploys/ ")
    done = await cli("show", "a/b#1")
    assert (done.code, "redirects to" in done.err, elsewhere.requests) == (1, True, [])
    assert [each.raw_path for each in server.requests] == ["/deploys/api/run-views/a%2Fb%231"]


@pytest.mark.parametrize(
    ("status", "body", "says"),
    [
        (401, "", "refused the token"),
        (200, "<html>Sign in</html>", "install the release that the server runs"),
        (404, '{"detail": "Not Found"}', "install the release that the server runs"),
        (500, "Internal Server Error", "answered 500"),
        (503, '{"detail": "the store is not answering"}', "the store is not answering"),
    ],
)
async def test_an_answer_that_is_not_one_is_exit_1(cli, answering, status, body, says):
    cli.aim((await answering(web.Response(status=status, text=body))).address)
    done = await cli("status")
    assert (done.code, done.out, says in done.err) == (1, "", True), done


async def test_the_token_goes_only_to_a_server_whose_certificate_is_trusted(cli, answering, monkeypatch):
    made = "-newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(["openssl", "req", "-x509", *made.split()], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    server = await answering(web.json_response([]), tls=tls)
    cli.aim(server.address)
    refused = await cli("status", "--json")
    assert (refused.code, "is not trusted" in refused.err, server.requests) == (1, True, [])
    monkeypatch.setenv("SSL_CERT_FILE", "cert.pem")
    assert (await cli("status", "--json")).out == "[]\n"


async def test_a_proxy_whose_server_is_away_is_asked_again_with_the_same_key(cli, answering):
    server = await answering(web.Response(status=502), web.json_response([]))
    cli.aim(server.address)
    assert (await cli("doctor", "--json")).out == "[]\n"
    first, second = (each.headers["Idempotency-Key"] for each in server.requests)
    assert first == second


async def test_a_server_that_is_not_there_and_a_missing_token_are_exit_1(cli, monkeypatch):
    monkeypatch.setattr(connection, "_AT_FIRST", 0)
    cli.aim(f"http://127.0.0.1:{free_port()}")
    done = await cli("status")
    assert (done.code, "Check TWICESHY_SERVER" in done.err) == (1, True)
    assert "line break" in (await cli("status", user="two\nlines")).err


async def test_an_export_that_is_cut_short_says_so(cli):
    async def break_off(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n{}\n\r\n")
        writer.close()

    async with await asyncio.start_server(break_off, "127.0.0.1") as server:
        cli.aim(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        done = await cli("export")
    assert (done.code, done.out, "incomplete" in done.err) == (1, "{}\n", True)
