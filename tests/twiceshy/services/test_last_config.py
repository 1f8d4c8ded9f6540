import json

import pytest

from tests.support.project import EXAMPLES
from twiceshy.services import last_config
from twiceshy_core.model import InputError
from twiceshy_core.workspace import Workspace


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*/twiceshy.yaml")), ids=lambda path: path.parent.name)
def test_a_config_that_no_longer_loads_gives_way_to_the_last_that_was_used(example, tmp_path, capsys):
    (config := tmp_path / "twiceshy.yaml").write_text(example.read_text())
    before = Workspace(config)
    config.write_text("playbooks: [")
    with pytest.raises(InputError, match="not YAML"):
        last_config.forgiving(config)
    before.home.mkdir()
    last_config.keep(before)
    assert last_config.forgiving(config).config.model_dump() == before.config.model_dump()
    assert "not YAML" in capsys.readouterr().err


@pytest.mark.heavy
async def test_a_waiting_run_can_be_aborted_while_the_config_is_mistyped(twiceshy, service, shared_temporal):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "error: no")
    assert (await twiceshy("run", service.ticket())).code == 3
    service.playbook["deplyo"] = service.playbook.pop("deploy")
    assert (await twiceshy("run", service.ticket(2))).code == 2
    for words in (["list"], ["show", "T-1"]):
        read = await twiceshy(*words)
        assert (read.code, "trial_cap" in read.out, "deplyo" in read.err) == (0, True, True)
    resumed = await twiceshy("resume", "T-1", "--json")
    assert (resumed.code, "deplyo" in json.loads(resumed.out)["detail"]) == (3, True)
    aborted = await twiceshy("abort", "T-1", "--json")
    assert (aborted.code, json.loads(aborted.out)["status"], "deplyo" in aborted.err) == (0, "aborted", True)
