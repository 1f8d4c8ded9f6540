"""`init` drafts a playbook from a repository."""

import json
import re
from importlib.resources import files

import jsonschema
import pytest
import yaml

from tests.support.project import EXAMPLES
from twiceshy.cli.starter import init
from twiceshy_core.config import documents, settings
from twiceshy_core.model import InputError
from twiceshy_core.runs import ticket

DEPLOYMENT = (EXAMPLES / "kubernetes/deployment.yaml").read_text()
MANAGE = (EXAMPLES / "django/manage.py").read_text()
ALEMBIC = "[alembic]\nscript_location = migrations\n"


@pytest.fixture
def drafted(tmp_path):
    """The playbook that is drafted for these files, once it has loaded with its ticket."""

    def draft(contents):
        root = tmp_path / "Billing API"
        for path, text in contents.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(text.encode())
        init(root / "twiceshy.yaml")
        ticket.resolved(documents.read(root / "ticket.yaml", ticket.Ticket), settings.load(root / "twiceshy.yaml"))
        draft.root = root
        draft.text = (root / "twiceshy.yaml").read_text()
        return next(iter(yaml.safe_load(draft.text)["playbooks"].values()))

    return draft


def test_alembic_and_a_dockerfile(drafted):
    playbook = drafted(
        {
            "backend/alembic.ini": ALEMBIC,
            "backend/uv.lock": "",
            "backend/app.py": '@app.get("/unhealthy")\n@app.get("/api/health")',
            "Dockerfile": "\ufeffFROM python\r\nexpose 8080/tcp\r\n",
            ".env": "",
        }
    )
    assert playbook == {
        "environments": {"staging": {"url": "http://127.0.0.1:8080"}},
        "migrate": {"use": "alembic", "folder": "backend", "via": ["uv", "run"]},
        "deploy": {
            "use": "docker",
            "image": "billing-api:{revision}",
            "container": "billing-api-{environment}",
            "options": ["--publish=127.0.0.1:8080:8080", "--env-file=.env"],
        },
        "smoke": {"checks": [{"get": "/api/health"}]},
    }
    assert re.search(r"image: .* # guess", drafted.text)
    schema = json.loads((drafted.root / "twiceshy.schema.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(drafted.text))


def test_django_and_the_deployment_that_is_the_service(drafted):
    ours = DEPLOYMENT.replace("{name: billing}", "{name: web, namespace: shop}")
    playbook = drafted(
        {
            "manage.py": MANAGE,
            ".venv/bin/python": "",
            "Dockerfile": "FROM python\nEXPOSE 1234",
            "chart/deployment.yaml": "kind: Deployment\nmetadata:\n  name: {{ .Values.name }}\n{{- end }}",
            "k8s/all.yaml": DEPLOYMENT.replace("billing", "redis")
            + "---\n- Deployment\n---\n"
            + ours.replace("localhost/billing", "host:5000/team/billing-api"),
        }
    )
    assert playbook["migrate"] == {"use": "django", "tool": [".venv/bin/python", "manage.py"]}
    image = "host:5000/team/billing-api:{revision}"
    assert playbook["deploy"] == {"use": "kubernetes", "deployment": "web", "namespace": "shop", "image": image}
    assert (playbook["environments"]["staging"]["url"][-5:], playbook["smoke"]["checks"]) == (
        ":8100",
        [{"get": "/healthz"}],
    )


def test_flask_migrate_compose_and_a_containerfile(drafted):
    playbook = drafted(
        {
            "migrations/alembic.ini": "[loggers]\nkeys = root,flask_migrate",
            "Containerfile": 'FROM a\nHEALTHCHECK \\\n CMD curl http://web/up\nCMD ["serve", "-b", "0.0.0.0:5000"]',
            "compose.yaml": "services:\n  db: {image: postgres}\n  web:\n    build: .\n    image: team/web:dev",
        }
    )
    assert playbook["migrate"] == {"use": "alembic", "tool": ["flask", "db"]}
    assert (playbook["deploy"]["use"], playbook["deploy"]["image"]) == ("podman", "team/web:{revision}")
    assert (playbook["environments"]["staging"]["url"][-5:], playbook["smoke"]["checks"]) == (":5000", [{"get": "/up"}])


@pytest.mark.parametrize(
    ("sdk", "use"), [("UnleashClient", "unleash"), ("openfeature-sdk", "ofrep"), ("launchdarkly-server-sdk", "command")]
)
def test_a_flag_sdk_gives_a_section_that_loads_once_it_is_uncommented(drafted, sdk, use):
    playbook = drafted({"manage.py": MANAGE, "shop/urls.py": 'path("healthz/", ok)', "requirements.txt": sdk})
    assert playbook["smoke"]["checks"] == [{"get": "/healthz/"}]
    (drafted.root / "twiceshy.yaml").write_text(re.sub(r"# (flags|git|contains):", r"\1:", drafted.text))
    assert settings.load(drafted.root / "twiceshy.yaml").playbooks["billing-api"].flags.use == use


def test_a_chart_wins_over_a_dockerfile_unless_it_is_a_library_or_a_databases(drafted):
    others = {"charts/a/Chart.yaml": "name: a\ntype: library", "charts/b/Chart.yaml": "name: postgresql"}
    assert drafted(others | {"Dockerfile": "FROM a"})["deploy"]["use"] == "docker"
    (drafted.root / "twiceshy.yaml").unlink()
    playbook = drafted({"charts/c/Chart.yaml": "name: reports", "charts/d/Chart.yaml": "name: billing-api"})
    release = {"release": "billing-api-{environment}", "set": {"image.tag": "{revision}"}}
    assert playbook["deploy"] == {"use": "helm", "chart": "./charts/d"} | release


def test_compose_is_drafted_where_a_variable_is_the_tag_of_the_teams_own_image(drafted):
    others = "services:\n  db: {image: 'postgres:${PG}', build: db}\n  mail: {image: 'mailpit:$MAIL'}\n"
    assert drafted({"Dockerfile": "FROM a", "compose.yaml": others})["deploy"]["use"] == "docker"
    (drafted.root / "twiceshy.yaml").unlink()
    ours = others + "  web: {image: 'host:5000/team/web:v${TAG:-dev}', build: .}"
    playbook = drafted({"compose.yaml": ours, "compose.prod.yaml": ours})
    project = {"project": "billing-api-{environment}", "variable": "TAG"}
    assert playbook["deploy"] == {"use": "compose", "files": ["compose.prod.yaml"]} | project


def test_a_folders_name_stays_text(drafted):
    assert drafted({"a: {b} #\nc/alembic.ini": ALEMBIC})["migrate"]["folder"] == "a: {{b}} #\nc"


def test_other_peoples_files_give_the_starter_and_nothing_is_overwritten(drafted):
    own = "id: OURS-1\nplaybook: billing\nenvironment: staging\nrevision: 2"
    drafted(
        {"env/pyvenv.cfg": "", "env/a/manage.py": MANAGE, "node_modules/a/Dockerfile": "FROM a", "ticket.yaml": own}
    )
    assert drafted.text == files("twiceshy.cli").joinpath("starter.yaml").read_text()
    assert (drafted.root / "ticket.yaml").read_text() == own
    with pytest.raises(InputError, match="already exists"):
        init(drafted.root / "twiceshy.yaml")


def test_a_database_or_a_sidecar_is_never_taken_for_the_service(drafted):
    redis = DEPLOYMENT.replace("billing", "redis")
    manifest = yaml.safe_load(DEPLOYMENT)
    ports = [{"name": "metrics", "containerPort": 9100}, {"name": "web", "containerPort": 8080}]
    probe = {"httpGet": {"path": "/ready?full=1", "port": "web"}}
    manifest["spec"]["template"]["spec"]["containers"] = [
        {"name": "sql", "image": "gcr.io/connectors/cloud-sql-proxy:2", "ports": [{"containerPort": 5432}]},
        {"name": "app", "image": "ghcr.io/team/app:1", "ports": ports, "readinessProbe": probe},
    ]
    assert drafted({"Dockerfile": "FROM node", "k8s/redis.yaml": redis})["deploy"]["use"] == "docker"
    (drafted.root / "twiceshy.yaml").unlink()
    playbook = drafted({"k8s/web.yaml": yaml.safe_dump(manifest)})
    assert (playbook["deploy"]["image"], playbook["smoke"]["checks"]) == (
        "ghcr.io/team/app:{revision}",
        [{"get": "/ready"}],
    )
    assert playbook["environments"]["staging"]["url"].endswith(":8080")
    assert "# context: staging" in drafted.text


def test_a_backend_beside_a_frontend_and_a_database_gives_its_own_image_port_and_check(drafted):
    check = {"test": ["CMD", "curl", "-f", "http://localhost:8001/api/v1/health/"]}
    services = {
        "db": {"build": {"dockerfile": "postgres/Dockerfile"}, "image": "team/db"},
        "frontend": {"build": "./frontend", "image": "team/frontend"},
        "server": {"build": {"context": "./server"}, "image": "team/server:latest", "healthcheck": check},
    }
    images = {f"{name}/Dockerfile": "FROM a\nEXPOSE 80" for name in ("frontend", "postgres", "server")}
    composed = {"docker-compose.production.yml": yaml.safe_dump({"services": services})}
    playbook = drafted(images | composed | {"server/alembic.ini": ALEMBIC, "uv.lock": ""})
    assert playbook["migrate"] == {"use": "alembic", "folder": "server", "via": ["uv", "run"]}
    assert (playbook["deploy"]["image"], playbook["smoke"]["checks"]) == (
        "team/server:{revision}",
        [{"get": "/api/v1/health/"}],
    )
    assert playbook["environments"]["staging"]["url"].endswith(":8001")


def test_a_build_stage_a_download_and_a_test_say_nothing_of_the_service(drafted):
    stages = "FROM go AS b\nEXPOSE 2345\nFROM a\nENV PORT=9090\nHEALTHCHECK CMD ok\nRUN curl https://example.com/get.sh"
    code = {"a_test.go": 'get("/old/health")', "main.go": 'mux.HandleFunc("GET /healthz", ok)'}
    playbook = drafted({"Dockerfile": stages, "src/manage.py": MANAGE, ".venv/bin/python": ""} | code)
    assert (playbook["environments"]["staging"]["url"][-5:], playbook["smoke"]["checks"]) == (
        ":9090",
        [{"get": "/healthz"}],
    )
    assert playbook["migrate"]["tool"] == ["../.venv/bin/python", "manage.py"]
    assert re.search(r"get: /healthz +# guess", drafted.text)


@pytest.mark.parametrize(
    ("contents", "use", "variable"),
    [
        (
            {"app/settings.py": "dj_database_url.config(default='sqlite:///db')", "Pipfile": "psycopg2"},
            "postgres",
            None,
        ),
        ({"settings.py": (EXAMPLES / "django/settings.py").read_text()}, "sqlite", "SHOP_DATABASE"),
        ({"env.py": "getenv('TEST_DB_URL'), getenv('APP_DB_URL')", ".env": "U=postgres://"}, "postgres", "APP_DB_URL"),
    ],
)
def test_a_database_that_a_variable_names_gets_a_rehearsal(drafted, contents, use, variable):
    playbook = drafted({"manage.py": MANAGE} | contents)
    staging = playbook["environments"]["staging"]
    variable = variable or "DATABASE_URL"
    assert (staging["rehearsal"], staging["vars"]) == ({"use": use}, {"database": f"${variable}"})
    assert playbook["migrate"]["env"] == {variable: "{database}"}
    schema = json.loads((drafted.root / "twiceshy.schema.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(yaml.safe_load(drafted.text))


def test_a_database_that_is_written_into_the_settings_gets_one_to_switch_on(drafted):
    playbook = drafted({"alembic.ini": f"{ALEMBIC}sqlalchemy.url = postgresql://app:hunter2@db/shop"})
    assert "rehearsal" not in playbook["environments"]["staging"] and "hunter2" not in drafted.text
    (drafted.root / "twiceshy.yaml").write_text(re.sub(r"# (vars|rehearsal|env):", r"\1:", drafted.text))
    assert settings.load(drafted.root / "twiceshy.yaml").playbooks["billing-api"].environments["staging"].rehearsal


def test_a_database_that_no_preset_copies_gets_no_rehearsal(drafted):
    drafted({"alembic.ini": ALEMBIC, "env.py": "getenv('DATABASE_URL', 'sqlite:///x')", "requirements.txt": "PyMySQL"})
    assert "rehearsal" not in drafted.text
