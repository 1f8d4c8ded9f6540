import pytest
from pydantic import ValidationError

from tests.support.samples import PLAYBOOK
from twiceshy_core.config.playbook import Playbook

UNLEASH = {"use": "unleash", "url": "http://127.0.0.1:1", "token_env": "UNLEASH_TOKEN"}
OFREP = {"use": "ofrep", "url": "http://127.0.0.1:1"}
COMMAND = {"use": "command", "read": ["show", "{flag}"]}


def playbook(flags):
    return Playbook.model_validate(PLAYBOOK.model_dump() | {"flags": flags})


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (OFREP | {"may_set": ["*"]}, "OFREP can only read"),
        (OFREP | {"header": "X-API-Key"}, "`header` needs `token_env`"),
        (OFREP | {"project": "shop"}, "`project` goes with `use: unleash`, not with ofrep"),
        (OFREP | {"context": {"region": "{regoin}"}}, "flags.context.region: in staging, unknown placeholder"),
        (UNLEASH | {"token_env": None}, "unleash needs `token_env`"),
        (UNLEASH | {"token_env": "$TOKEN"}, "give the name of an environment variable"),
        (UNLEASH | {"url": "unleash.test"}, "must start with http"),
        (UNLEASH | {"provider": "http"}, "either `provider` or `use`"),
        (UNLEASH | {"url": "http://127.0.0.1:1/{flag}"}, "unknown placeholder 'flag'"),
        (UNLEASH | {"use": None, "provider": "unleash"}, "write `use: unleash`"),
        (COMMAND | {"may_set": ["*"], "enable": ["on", "{flag}"]}, "all of `may_set`, `enable` and `disable`"),
        (COMMAND | {"read": ["show"]}, "`read` must name the flag"),
        ({"may_set": ["*"]}, "http needs `url`"),
    ],
)
def test_a_mistake_is_named(flags, said):
    with pytest.raises(ValidationError, match=said):
        playbook(flags)


@pytest.mark.parametrize("flags", [UNLEASH | {"use": " Unleash"}, OFREP, COMMAND])
def test_settings_survive_the_journey_through_a_history(flags):
    before = playbook(flags)
    assert Playbook.model_validate_json(before.model_dump_json()).flags.model_dump() == before.flags.model_dump()


@pytest.mark.parametrize("spelling", [{}, {"provider": "http"}, {"use": "http"}])
def test_a_playbook_of_the_first_release_keeps_its_digest(spelling):
    assert playbook({"url": "{url}/flags", "may_set": ["a*"], "timeout": "1s"} | spelling).digest == "370116b7eddcaa27"
