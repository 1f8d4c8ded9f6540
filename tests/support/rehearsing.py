"""Gives the tests' service a copy: a second one in a folder below it, which `create` fills and `destroy` empties."""

import json

from aiohttp.test_utils import TestServer

from tests.support.service import FileService

_CREATE = ". ./hooks/create; cp state/* copy/state/; echo create >>copies"
_DESTROY = ". ./hooks/destroy; rm -f copy/state/*; echo destroy >>copies"


def aimed(step):
    return json.loads(json.dumps(step).replace('["./ops"', '["env", "-C", "{place}", "./ops"'))


async def with_a_copy(service):
    """For a fixture to yield from."""
    (service.folder / "copy").mkdir()
    copy = FileService(service.folder / "copy")
    async with TestServer(copy.app, host="127.0.0.1") as server:
        copy.rehearsal = {"create": ["sh", "-c", _CREATE], "destroy": ["sh", "-c", _DESTROY]}
        copy.rehearsal |= {"url": str(server.make_url("")), "vars": {"place": "copy"}}
        copy.lives = lambda: (service.folder / "copies").read_text().split()
        (service.folder / "copies").touch()
        service.hook("create")
        service.hook("destroy")
        service.playbook.update(aimed(service.playbook))
        service.playbook["environments"]["staging"] |= {"vars": {"place": "."}, "rehearsal": copy.rehearsal}
        yield copy
