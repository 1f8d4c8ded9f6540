import asyncio
from contextlib import closing

import pytest

from tests.support.gitea import REPOSITORY, Gitea
from twiceshy.services.tracker_checks import check_trackers

FORM = "### Playbook\r\n\r\nshop\r\n\r\n### Environment\r\n\r\nStaging\r\n\r\n### Revision\r\n\r\n{}\r\n\r\n"


@pytest.mark.heavy
async def test_an_issue_is_opened_and_its_result_is_in_its_comments(team, service, served, monkeypatch):
    with closing(Gitea()) as gitea:
        await asyncio.to_thread(gitea.start)
        service.config["intake"] = gitea.intake
        service.playbook["smoke"]["within"] = "30s"  # calls to Gitea hold up the loop that answers the check
        for name, value in gitea.environment.items():
            monkeypatch.setenv(name, value)
        service.fail("run-deploy", "denied ``` @outsider see", unless="[ -f mended ]")
        gitea.deliver_to(str((await served()).base_url.join("/webhooks/github")))
        await team.start_worker()

        async def comment(number, index):
            while len(comments := await asyncio.to_thread(gitea.comments, number)) <= index:
                await asyncio.sleep(0.3)
            return comments[index]

        def edit(number, revision, by):
            gitea.call("PATCH", f"/repos/{REPOSITORY}/issues/{number}", by=by, body=FORM.format(revision))

        ours = gitea.open_issue(FORM.format("_No response_"))
        assert "Which revision?" in await comment(ours, 0)
        edit(ours, "r1", by="developer")
        assert "@outsider" in await comment(ours, 1)
        assert gitea.call("GET", "/notifications", by="outsider") == []

        theirs = gitea.open_issue(FORM.format("r7"), by="outsider", labelled=False)
        gitea.call("POST", f"/repos/{REPOSITORY}/issues/{theirs}/labels", labels=[gitea.label])
        assert "may not ask for a deployment" in await comment(theirs, 0)
        edit(theirs, "r8", by="outsider")

        (service.folder / "mended").touch()
        [run] = team.workspace.runs.open()
        await team.answer(run.id, "resume")
        assert "team/shop#1: shop r1 to staging: deployed" in await comment(ours, 2)
        await team.client.get_workflow_handle(f"intake:{REPOSITORY}#{theirs}").result()
        assert (len(gitea.comments(ours)), len(gitea.comments(theirs))) == (3, 1)
        assert [(run.ticket.revision, run.requester) for run in team.workspace.runs.latest(9)] == [("r1", "developer")]
        assert [each.status for each in await check_trackers(team.workspace)] == ["ok"]
        monkeypatch.setenv(gitea.intake["github"]["token_env"], "0" * 40)
        assert [each.status for each in await check_trackers(team.workspace)] == ["problem"]
