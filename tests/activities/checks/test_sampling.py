import random
from datetime import timedelta
from itertools import chain, count, cycle, repeat

import pytest
from aiohttp import web

from activities.checks import broken
from activities.checks.checker import Checker
from activities.checks.sampling import Sampling, SmokeTest
from activities.checks.smoke import http_client
from activities.commands.context import Observer
from tests.support.samples import TICKET
from twiceshy_core.runs.target import Target
from twiceshy_core.workspace import Workspace


@pytest.fixture
def sample(service):
    """The service gives these answers in turn: a revision, or the status of a failure."""

    async def sample(answers, old="r0", is_broken=None, **settings):
        def health(live):
            answer = next(answers)
            return web.Response(text=answer) if isinstance(answer, str) else web.Response(status=answer)

        service.health = health
        service.playbook["smoke"] |= {"within": "30s", "every": "1ms"} | settings
        service.save()
        workspace = Workspace(service.config_path)
        playbook = workspace.config.playbooks["shop"]
        test = SmokeTest.of(playbook.smoke, Target(TICKET, playbook).probes("r1", old)).but(is_broken=is_broken)
        async with http_client() as http:
            return await Sampling(test, Checker(http, workspace), Observer(workspace)).run()

    return sample


@pytest.mark.parametrize("size", [2, 4, 16])
async def test_an_old_instance_is_found_though_the_rounds_keep_step_with_the_balancer(service, sample, size):
    checks = [*service.playbook["smoke"]["checks"], {"get": "/healthz"}]
    outcome = await sample(cycle(["r1"] * (size - 1) + ["r0"]), checks=checks, within="1s", tolerate=4)
    assert outcome.failure.kind == "old_revision"


@pytest.mark.parametrize("old", ["r0", None])
async def test_an_old_instance_is_found_behind_a_random_balancer_even_if_its_revision_is_unknown(sample, old):
    chance = random.Random(1)
    outcome = await sample((chance.choice(["r0", *["r1"] * 7]) for _ in count()), old, within="1s")
    assert outcome.failure.output == "r0"


async def test_a_rolling_update_passes_once_it_has_ended(sample):
    assert (await sample(chain(["r0", "r1", 502, 502, "r0"], ["r1", "r0"] * 5, repeat("r1")))).failure is None


@pytest.mark.parametrize("tolerate", [1, 1000])
@pytest.mark.parametrize("good", [4, 9])
async def test_a_service_whose_last_answer_is_a_failure_does_not_pass(sample, good, tolerate):
    assert (await sample(chain(["r1"] * good, repeat(500)), tolerate=tolerate)).failure.kind == "flapping"


@pytest.mark.parametrize("good", [1, 4, 9])
async def test_a_tolerated_failure_is_on_record(sample, good):
    outcome = await sample(chain([503], ["r1"] * good, [502], repeat("r1")))
    assert (outcome.failure, outcome.tolerated) == (None, ("GET /healthz answered 502",))


@pytest.mark.parametrize("limited", [repeat(429), cycle([503, "r1"])], ids=["for a while", "between pauses"])
async def test_a_rate_limit_that_the_burst_runs_into_is_recorded_and_fails_nothing(sample, limited):
    outcome = await sample(chain(["r1"] * 8, limited), tolerate=0)
    assert outcome.failure is None
    assert outcome.tolerated


async def test_without_samples_one_good_round_is_all(sample):
    assert (await sample(chain(["r1"], repeat(500)), samples=0)).failure is None


async def test_colours_hide_nothing_in_a_body_or_a_field(sample):
    checks = [{"get": "/healthz", "contains": "is {revision}", "has_json": {"tag": "{revision}"}}]
    body = '{"said": "is \x1b[1mr1\x1b[0m", "tag": "\\u001b[1mr1"}'
    assert (await sample(repeat(body), checks=checks, samples=0)).failure is None


@pytest.mark.parametrize(
    ("script", "may_be_stale", "is_failed"),
    [
        ("echo it has exited", False, True),
        ("true", False, False),
        ("echo cannot connect; exit 1", False, False),
        ("echo it has exited", True, False),
        ("[ $(wc -l <asked) = 2 ] || echo it has exited", True, True),
    ],
)
async def test_only_fresh_evidence_ends_a_slow_start(service, sample, monkeypatch, script, may_be_stale, is_failed):
    monkeypatch.setattr(broken, "_FIRST_PAUSE", 0)
    monkeypatch.setattr(broken, "_PAUSE", 0)
    asked = service.folder / "asked"
    asked.touch()
    argv = ("sh", "-c", f"echo >>asked; {script}")
    question = broken.IsBroken(argv=argv, timeout=timedelta(seconds=30), may_be_stale=may_be_stale)
    answers = ("r1" if len(asked.read_text()) > 4 else 502 for _ in count())
    failure = (await sample(answers, is_broken=question, samples=0)).failure
    assert (failure and failure.gist) == ("it has exited" if is_failed else None)
