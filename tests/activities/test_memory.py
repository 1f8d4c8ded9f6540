from activities.memory import Recollection
from tests.support.past import Past, smoke
from tests.support.samples import TICKET
from tests.twiceshy_core.review.history import PLAYBOOK, new_workspace


def test_a_revision_stays_bad_when_its_environment_is_renamed_but_its_own_ticket_is_not_held(tmp_path):
    place = PLAYBOOK["environments"]["staging"]
    workspace = new_workspace(tmp_path, playbooks={"shop": PLAYBOOK | {"environments": {"stage": place}}})
    Past(workspace.database).run("T-1", smoke(), status="aborted", environment="staging")
    recall = Recollection(workspace).recall
    assert "T-1 in staging" in recall(TICKET.but(id="T-2", environment="stage")).known_bad
    assert not recall(TICKET.but(environment="stage")).known_bad
