import json
import re
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

from twiceshy.cli.starter import schema
from twiceshy_core.config import settings
from twiceshy_core.model import InputError
from twiceshy_core.runs import ticket
from twiceshy_core.text.redaction import Redactor

STARTER = files("twiceshy.cli").joinpath("starter.yaml").read_text()
UNCOMMENTED = re.sub(r"(?m)^( *)# (?=[a-z]+:( |$)|  )", r"\1", STARTER)
CLEAN = "id: OPS-1\nplaybook: billing\nenvironment: staging\nrevision: 1.10\nflags: {invoices_v2: true}\n"
DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture
def load_config(tmp_path):
    def load(text=UNCOMMENTED):
        (tmp_path / "twiceshy.yaml").write_text(text)
        return settings.load(tmp_path / "twiceshy.yaml")

    return load


@pytest.fixture
def load(tmp_path, load_config):
    def load(content, name="ticket.yaml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ticket.load(tmp_path / name, load_config(), Redactor.of({}))

    return load


@pytest.mark.parametrize("revision", ["1.10", "0123", "1e5", "0x1F", "yes", "2026-01-02", "12:30", "1_000"])
def test_a_revision_stays_as_typed(load, revision):
    assert load(CLEAN.replace("1.10", revision)).revision == revision


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Release of the invoice API\n==========\n\n" + CLEAN,
        "# Release\n---\n\n" + CLEAN.replace("\n", "  \n\n") + "---\n",
        CLEAN.replace("playbook: billing", "Playbook :  BILLING")
        .replace("staging", '" Staging "')
        .replace("true", "Yes"),
        CLEAN + "labels:\ndescription: ~\n",
    ],
)
def test_a_ticket_as_people_save_it_reads_like_a_clean_one(load, text):
    assert load(text) == load(CLEAN)


def test_a_redacted_ticket_can_be_read_back(load):
    loaded = load(CLEAN + f"labels: [{'x' * 90} token=a]")
    assert type(loaded).model_validate_json(loaded.model_dump_json()) == loaded


def test_json_keeps_numbers_as_typed_too(load):
    text = '{\n\t"id": "OPS-1", "playbook": "billing", "environment": "staging",\n\t"revision": 1.10, "flags": {"invoices_v2": true}}'  # noqa: E501
    assert load(text, "ticket.JSON") == load(CLEAN)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 17))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("revision", "revison"), "unknown field 'revison'; did you mean 'revision'"),
        (CLEAN.replace("billing", "biling"), "unknown playbook 'biling'; did you mean 'billing'"),
        (CLEAN.replace("staging", "prod"), "unknown environment 'prod'; choose from staging"),
        (CLEAN.replace("1.10", ""), "revision: is required"),
        (CLEAN.replace("1.10", "--force"), "revision: '--force' is not allowed"),
        (CLEAN.replace("1.10", "1; reboot"), "revision: .* is not allowed"),
        (CLEAN.replace("true", "maybe"), "flags.invoices_v2: must be true or false"),
        (CLEAN + "revision: 2\n", "line 6: the key 'revision' is given twice"),
        (CLEAN + "Revision: 2\n", "'revision' is given twice"),
        (CLEAN + "---\n" + CLEAN, "several YAML documents"),
        (CLEAN + "labels: [a\n", "line 7: not YAML"),
        (CLEAN + "labels:\n\t- a\n", "line 7: .*remove the tab"),
        (CLEAN.replace("id: ", "id:\xa0"), "remove the non-breaking space"),
        ("labels = [hotfix]\n" + CLEAN, "needs a colon after labels"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "is empty"),
        ("- a\n", "must be `name: value` pairs"),
        pytest.param(CLEAN + "description: " + "x" * 1_000_000, "limit of 1 MB", id="size"),
        pytest.param("id: " + "[" * 30 + "]" * 30, "limit of 20 levels", id="nesting"),
        pytest.param("id: " + "[" * 100_000, "nest", id="endless nesting"),
        pytest.param(BOMB, "aliases expanded", id="aliases"),
        ("id: &a [*a]", "no finished anchor"),
    ],
)
def test_a_bad_ticket_is_refused_by_file_and_field(load, content, message):
    with pytest.raises(InputError, match=f"ticket.yaml: .*{message}"):
        load(content)


@pytest.mark.parametrize(
    ("text", "message"), [('{"id": 1, "id": 2}', "given twice"), ("[" * 9000, "nested"), ("{", "not JSON")]
)
def test_bad_json_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, "ticket.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    smoke:", "    smok:", "playbooks.billing: unknown field 'smok'; did you mean 'smoke'"),
        ("[migrate, deploy]", "[migrat, deploy]", "plan: unknown step 'migrat'; did you mean 'migrate'"),
        ("[migrate, deploy]", "[migrate]", "must include 'deploy'"),
        ('migrate, "{revision}"', 'migrate, "{revison}"', "migrate.run: .*did you mean 'revision'"),
        ('migrate, "{revision}"', "migrate, {revision}", "migrate.run.2: must be text; put it in quotes"),
        ("current: [./ops, revision]", "", "deploy.undo: {previous} works only"),
        ("[./ops, logs]", "./ops logs", "logs: must be a list"),
        ("within: 120s", "within: 120", "smoke.within: '120' is not a duration"),
        ("default: 30", "default: 3", "the default '3' is not a number from 10 to 300"),
        ("undo: [./ops, resume]", "", "a temporary step needs an `undo`"),
        ('{url: "http://127.0.0.1:8100"}', "{}", "needs environments.staging.url"),
        ("[./ops, logs]", '[psql, "postgres://app:hunter2@db/app"]', "logs: holds a password"),
        ("get: /healthz", 'get: "/healthz?api_key=Zq8dummySecret77"', "checks.0.get: holds a password"),
        ("    logs:", '    scripts: {test: [check, "{revison}"]}\n    logs:', "scripts.test: .*did you mean"),
        ("    logs:", "    instructions: Use postgres://app:hunter2@db\n    logs:", "instructions: holds a password"),
        ('{channel: "#deploys"}', "\n  channel: #deploys", "slack.channel: is required"),
    ],
)
def test_a_bad_config_is_refused_by_file_and_field(load_config, old, new, message):
    assert old in UNCOMMENTED
    with pytest.raises(InputError, match=f"twiceshy.yaml: .*{message}"):
        load_config(UNCOMMENTED.replace(old, new))


def test_anchors_and_merges_share_a_playbook(load_config):
    loaded = load_config(UNCOMMENTED.replace("  billing:", "  billing: &base") + "  shop: {<<: *base, about: Shop}\n")
    assert loaded.playbooks["shop"] == loaded.playbooks["billing"].but(about="Shop")


def test_a_playbook_survives_its_trip_through_temporal(load_config):
    playbook = load_config(UNCOMMENTED.replace("120s", "20m30.5s")).playbooks["billing"]
    assert playbook.steps
    assert type(playbook).model_validate_json(playbook.model_dump_json()) == playbook


def test_the_published_schema_is_current_and_agrees_with_the_loader():
    published = json.loads((DOCS / "twiceshy.schema.json").read_text())
    assert published == json.loads(schema())
    jsonschema.validate(yaml.safe_load(UNCOMMENTED), published)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(UNCOMMENTED.replace("within:", "withn:")), published)


def test_the_documented_config_loads(load_config):
    documented = re.search(r"```yaml\n(.*?)```", (DOCS / "playbook.md").read_text(), re.DOTALL)[1]
    assert list(load_config(documented).playbooks) == ["billing"]
