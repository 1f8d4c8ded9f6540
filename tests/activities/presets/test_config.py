"""How `use:` is read."""

import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

from tests.support.project import EXAMPLES
from twiceshy.cli.starter import schema
from twiceshy_core.config import settings
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.presets.catalog import describe
from twiceshy_core.config.presets.images import Images
from twiceshy_core.config.presets.migrations import inspection, is_reversal, reversal
from twiceshy_core.model import InputError

CONFIG = """\
playbooks:
  billing:
    environments:
      staging: {url: "http://127.0.0.1:8100"}
    migrate: {use: alembic}
    deploy: {use: docker, image: "billing:{revision}", container: billing}
    smoke: {checks: [{get: /healthz}]}
"""
DOCKER = 'docker, image: "billing:{revision}", container: billing'
HELM = "helm, release: billing, chart: chart"
KUBERNETES = CONFIG.replace("use: docker", "use: kubernetes").replace("container:", "deployment:")


@pytest.fixture
def load(tmp_path):
    def load(text=CONFIG):
        (tmp_path / "twiceshy.yaml").write_text(text)
        return settings.load(tmp_path / "twiceshy.yaml").playbooks["billing"]

    return load


def test_presets_supply_all_the_commands_and_survive_the_trip_through_temporal(load):
    playbook = load()
    steps = {f"{step}.{field}" for step in ("migrate", "deploy") for field in ("run", "current")} | {"deploy.undo"}
    assert {place for place, _ in playbook.templates()} >= {*steps, "facts.migration", "facts.container", "logs"}
    assert playbook.logs[0] == "twiceshy:container"
    assert type(playbook).model_validate_json(playbook.model_dump_json()) == playbook


def test_names_ignore_letter_case_and_an_image_needs_no_tag(load):
    typed = CONFIG.replace("migrate: {use: alembic}", 'Migrate: {Use: " Alembic ", folder: }\n    Logs:\n    facts:')
    assert load(typed.replace('image: "billing:{revision}"', "IMAGE: billing")) == load()


def test_a_migration_preset_has_no_undo_but_can_be_inspected_and_reversed(load):
    playbook = load(CONFIG.replace("use: alembic", "use: alembic, run: [./up], folder: db"))
    step = playbook.migrate
    assert step.undo is None
    assert inspection(step) == ("twiceshy:alembic", "inspect", "--folder=db", "--tool=alembic")
    assert reversal(step) == ("twiceshy:alembic", "downgrade", "--folder=db", "--tool=alembic", "--to={previous}")
    assert [is_reversal(each) for each in (reversal(step), step.current, playbook.deploy.undo)] == [True, False, False]
    assert inspection(playbook.deploy) is reversal(step.but(current=None)) is None


def test_what_is_written_wins(load):
    own = "{use: alembic, run: [./up], undo: [], timeout: 1h, stop_on: [dirty]}"
    playbook = load(CONFIG.replace("{use: alembic}", own) + "    Logs: [./logs]\n    Facts: {migration: [./kind]}\n")
    step = playbook.migrate
    assert (step.run, step.undo, step.current) == (("./up",), None, load().migrate.current)
    assert (step.timeout.total_seconds(), step.stop_on) == (3600, ("may be half applied", "dirty"))
    assert (playbook.logs, playbook.facts) == (("./logs",), load().facts | {"migration": ("./kind",)})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("alembic", "alembik", "migrate: unknown preset 'alembik'; did you mean 'alembic'"),
        ("alembic", "docker", "migrate: unknown preset 'docker'; choose from alembic, .*django"),
        ("alembic", "", "migrate: unknown preset ''; choose from"),
        ("use: alembic", "uses: alembic", "migrate: unknown field 'uses'; did you mean 'use'"),
        ("alembic", "alembic, foldr: db", "migrate: unknown field 'foldr'; did you mean 'folder'"),
        ("alembic", "alembic, via: uv run", "migrate.via: must be a list"),
        ("alembic", 'alembic, folder: "{revison}"', "migrate.run: .*did you mean 'revision'"),
        ("alembic", 'alembic, env: {URL: "postgres://app:hunter2@db"}', "migrate.run: holds a password"),
        (", container: billing", "", "deploy.container: is required"),
        ("container: billing", 'container: "b-{revision}"', "deploy.container: leave out {revision}"),
        ("billing:{revision}", "billing:latest", "deploy.image: 'billing:latest' needs {revision} once, in its tag"),
        ("billing:{revision}", "{revision}", "deploy.image: .* needs {revision} once"),
        ("docker", "docker, options: [-d]", "deploy.options: leave out -d"),
        (DOCKER, f"{HELM}, set: {{replicas: 2}}", "deploy: set: needs a value that holds {revision} once"),
        (DOCKER, f"{HELM}, options: [--atomic]", "deploy.options: leave out --atomic"),
        (DOCKER, f"{HELM}, tool: [helm, --kube-context=a]", "deploy.tool: leave out --kube-context"),
        (DOCKER, 'compose, project: "b-{revision}"', "deploy.project: leave out {revision}"),
        (DOCKER, "compose, project: b, tool: [docker-compose]", "deploy: tool: name the program that has"),
        ("docker", "kubernetes, deployment: web, wait: 90", "deploy.wait: '90' is not allowed"),
    ],
)
def test_a_mistake_is_named(load, old, new, message):
    with pytest.raises(InputError, match=f"playbooks.billing.*{message}"):
        load(CONFIG.replace(old, new))


@pytest.mark.parametrize("example", [*catalog.names("migrate"), *sorted(catalog.names("deploy").keys() - {"podman"})])
def test_the_schema_takes_each_example_and_refuses_a_stray_option(example):
    text = (EXAMPLES / example / "twiceshy.yaml").read_text()
    published = json.loads(schema())
    jsonschema.Draft202012Validator(published).validate(yaml.safe_load(text))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.Draft202012Validator(published).validate(
            yaml.safe_load(text.replace("      use:", "      stray: 1\n      use:"))
        )


def test_a_preset_is_described_in_words(load):
    playbook = load(KUBERNETES.replace("alembic", "django, via: [uv, run], git: v2"))
    assert describe(playbook.migrate.run) == "`uv run python3 manage.py migrate` in this folder, as of v2 in Git"
    assert describe(playbook.deploy.run) == "roll the Deployment billing out to billing:{revision}, using `kubectl`"
    assert describe(["./ops", "two words"]) == "./ops 'two words'"


@pytest.mark.parametrize(
    ("pattern", "image", "revision"),
    [
        ("billing:*", "docker.io/library/billing:1.10", "1.10"),
        ("host:5000/billing:v*-slim", "host:5000/billing:v1.2-slim@sha256:ab", "1.2"),
        ("billing@*", "billing@sha256:ab", "sha256:ab"),
        ("billing:v*", "billing:latest", "image billing:latest"),
        ("billing:*", "other/billing:1", "image other/billing:1"),
    ],
)
def test_an_image_gives_the_revision_as_tickets_write_it(pattern, image, revision):
    assert Images(pattern).revision(image) == revision


def test_presets_import_nothing_slow():
    programs = [*catalog.names("migrate").values(), *catalog.names("deploy").values()]
    modules = ", ".join(map(catalog.module, programs))
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True)
    assert not {"pydantic", "temporalio", "sqlalchemy", "alembic", "django", "yaml"} & set(loaded.split())


def test_a_config_imports_only_the_presets_that_it_names(load, tmp_path):
    load()
    script = "from twiceshy_core.config import settings; import pathlib, sys"
    script += "; settings.load(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "twiceshy.yaml"], text=True).split()
    found = {name for name in loaded if name.startswith(("activities.presets.deploy.", "activities.presets.migrate."))}
    assert found == {"activities.presets.deploy.container", "activities.presets.migrate.alembic"}


def test_the_documented_playbook_loads(load):
    assert load((EXAMPLES.parent / "docs/presets.md").read_text().split("```")[1].removeprefix("yaml")).migrate
