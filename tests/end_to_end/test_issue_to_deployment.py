"""From an issue to a running container, with every part real but Slack."""

import json
import re

import httpx
import psycopg
import pytest

from tests.support.team import eventually
from tests.support.unleash import ADMIN_TOKEN

ISSUE = (
    "Please ship this today.\n\n```yaml\nplaybook: shop\nenvironment: staging\nrevision: {}\nflags: {{{}: true}}\n```\n"
)


async def ship(world, slack, revision, feature):
    """Release a feature, ask for it in an issue, and return the answer."""
    world.shop.release(revision, feature)
    world.unleash.create(feature)
    number = world.gitea.open_issue(ISSUE.format(revision, feature))
    # Slack is watched first, because each look at Gitea costs a password hash.
    await eventually(lambda: any(re.search(f"#{number}: .*: (deployed|needs)", it["text"]) for it in slack.roots), 500)
    comments = await eventually(lambda: world.gitea.comments(number))
    answer = comments[0].replace("\n    ", " ")  # long lines are wrapped
    assert f"team/shop#{number}: shop {revision} to staging: deployed" in answer

    assert httpx.get(f"http://127.0.0.1:{world.port}/version.json").json() == {"revision": revision}
    assert world.podman("ps", "--format={{.Names}} {{.Image}}") == f"shop localhost/shop:{revision}"
    assert world.unleash.enabled(feature) == ["development"]
    with psycopg.connect(world.database) as database:
        assert database.execute("SELECT version_num FROM alembic_version").fetchall() == [(feature,)]
        assert database.execute(f"SELECT count(*) FROM {feature}").fetchall() == [(1,)]
    return answer


@pytest.mark.heavy
@pytest.mark.timeout(1200)
async def test_the_first_issue_teaches_a_lesson_and_the_second_passes_first_time(world, slack, serve, tmp_path):
    first = await ship(world, slack, "1.1", "gift_cards")
    failed, passed = re.findall(r"Trial \d: (.*)", first)
    assert re.fullmatch(
        r"deploy → migrate → flags: migrate failed: .* \(rolled back deploy; the old revision passes its checks\)",
        failed,
    )
    assert re.search(r"Lesson: .*gift_cards is disabled.* set the ticket's flags before migrate", first)
    assert passed == "deploy → flags → migrate: passed"

    second = await ship(world, slack, "1.2", "wish_lists")
    assert re.findall(r"Trial \d: (.*)", second) == [passed]

    assert [root["text"].endswith("deployed") for root in slack.roots] == [True, True]
    thread = [reply["text"] for reply in slack.replies if reply["thread_ts"] == slack.roots[0]["ts"]]
    assert any("flags before migrate" in text for text in thread)
    assert slack.refusals == []

    stored = b"".join(path.read_bytes() for path in (tmp_path / ".twiceshy").rglob("*") if path.is_file())
    recorded = stored.decode("latin-1") + first + second + json.dumps(slack.messages)
    assert "UNLEASH_TOKEN" in recorded  # so Temporal's history is among the files
    assert ADMIN_TOKEN not in recorded and world.gitea.token not in recorded
