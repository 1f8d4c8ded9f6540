"""The presets' promises about data, with the real tools and their examples."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
from itertools import product
from pathlib import Path

import pytest
import sqlalchemy as sa

from activities.commands import guards, process
from activities.commands.records import Record
from activities.presets.migrate import rails
from tests.support.components import COMPONENTS
from tests.support.project import Project
from tests.support.team import Team, eventually
from twiceshy.init.survey import survey
from twiceshy_core.config.presets.copies import expanded
from twiceshy_core.runs.guards import why_stopped
from twiceshy_core.runs.migrations import measured

heavy = pytest.mark.heavy
pytestmark = pytest.mark.timeout(600)
FIRST = "20260101000000"
SECOND = "20260102000000"
THIRD = "20260103000000"
ADD = "ALTER TABLE invoices ADD note text"
FAIL = "DROP TABLE absent"
INDEX = "CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS by_total ON invoices (total)"
GIVEN_UP = [
    *product(["dbmate-postgres", "rails-postgres"], [True, False], [signal.SIGTERM, signal.SIGKILL]),
    *product(["dbmate-mariadb"], [True], [signal.SIGTERM, signal.SIGKILL]),
    ("rails-mariadb", True, signal.SIGTERM),
]
_SCHEMES = {"rails": ("sqlite3", "mysql2"), "dbmate": ("sqlite", "mysql")}


def on(*databases, tools=("dbmate", "rails"), in_ci=()):
    cases = [f"{tool}-{database}" for tool in tools for database in databases]
    marks = {case: [heavy] if case in in_ci else [heavy, pytest.mark.exhaustive] for case in cases}
    return pytest.mark.parametrize("service", [pytest.param(each, marks=marks[each]) for each in cases], indirect=True)


class Billing(Project):
    """An example, whose database has its first migration and two invoices."""

    def __init__(self, tool, kind, url, folder):
        super().__init__(tool, folder)
        self.tool = tool
        self.kind = kind
        self.engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)
        sqlite, mysql = _SCHEMES[tool]
        self.address = url.replace("sqlite:///", f"{sqlite}:").replace("mysql+pymysql", mysql)
        self.address += "?sslmode=disable" * (kind == "postgres")
        self.staging["vars"] = {"database": "$BILLING_DATABASE"}
        self.playbook["migrate"]["env"] = {"DATABASE_URL": "{database}"}
        self.playbook["smoke"]["checks"] = [{"run": ["test", "!", "-e", "releases/live/broken"]}]
        self.sql("CREATE TABLE invoices (id integer PRIMARY KEY, total integer NOT NULL)")
        self.sql("CREATE TABLE schema_migrations (version varchar(128) PRIMARY KEY)")
        self.sql(f"INSERT INTO schema_migrations VALUES ('{FIRST}')")
        self.sql("INSERT INTO invoices VALUES (1, 5), (2, 6)")

    def sql(self, statement):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement))
            return [row[0] for row in result] if result.returns_rows else None

    @property
    def columns(self):
        return [each["name"] for each in sa.inspect(self.engine).get_columns("invoices")]

    def migration(self, *statements, number=SECOND, release="1.1", atomic=True, down="SELECT 1", ruby=""):
        if not (self.folder / "releases" / release).exists():
            shutil.copytree(self.folder / "releases/1.0", self.folder / "releases" / release)
        if self.tool == "dbmate":
            up = "".join(f"{each};\n" for each in statements)
            text = f"-- migrate:up{'' if atomic else ' transaction:false'}\n{up}-- migrate:down\n{down};\n"
            return self.write(f"releases/{release}/db/migrations/{number}_change.sql", text)
        up = "".join(f"execute {json.dumps(each)}\n" for each in statements)
        text = f"class Change{number} < ActiveRecord::Migration[6.1]\n{'' if atomic else 'disable_ddl_transaction!'}\n"
        text += f"def up\n{up}{ruby}\nend\ndef down\nexecute {json.dumps(down)}\nend\nend\n"
        return self.write(f"releases/{release}/db/migrate/{number}_change{number}.rb", text)

    def sessions(self, doing):
        if self.kind == "mariadb":
            return self.sql(f"SELECT id FROM information_schema.processlist WHERE info LIKE '{doing}%'")
        return self.sql(
            f"SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = '{doing}'"
        )

    async def start(self):
        """As a worker would, in a process group of its own."""
        target = self.target("1.1")
        argv = process._resolved(target.argv(target.playbook.migrate.run))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return await asyncio.create_subprocess_exec(*argv, cwd=self.folder, process_group=0, **pipes)

    async def rehearse(self):
        """Makes a copy, and runs `migrate` as a rehearsal does. Gives how it ended, and its measurements."""
        rehearsal = expanded({"use": self.kind}, self.staging["vars"])
        self.staging["vars"] = {"database": rehearsal["vars"]["database"].replace("{copy}", f"c{os.getpid()}")}
        marker = "twiceshy_marker_1"
        record = Record(self.folder / "record.json")
        target = self.target("1.1")
        argv = target.argv(target.playbook.migrate.run)

        async def copy(verb):
            words = [word.replace("{copy}", f"c{os.getpid()}") for word in rehearsal[verb]]
            ended = await process.run([*words, f"--marker={marker}"], self.folder, os.environ, 200)
            assert ended.code == 0, ended.output

        await copy("create")
        ended = await process.run(argv, self.folder, guards.guarded(os.environ, argv, [marker], record), 200)
        await copy("destroy")
        return ended, [measured(each).partition("; ")[2] for each in guards.measured(record)]


@pytest.fixture
def service(request, tmp_path, monkeypatch):
    tool, kind = request.param.split("-")
    url = f"sqlite:///{tmp_path}/real.db" if kind == "sqlite" else request.getfixturevalue(kind).new_database()
    billing = Billing(tool, kind, url, tmp_path)
    monkeypatch.setenv("PATH", str(COMPONENTS / "dbmate/bin"), prepend=os.pathsep)
    monkeypatch.setenv("BILLING_DATABASE", billing.address)
    return billing


@on("postgres", "sqlite", in_ci=["dbmate-postgres"])
async def test_a_rehearsed_migration_outlasts_a_failed_release_until_a_person_reverses_it(service, team):
    service.staging["rehearsal"] = {"use": service.kind}
    service.migration(ADD, down="ALTER TABLE invoices DROP COLUMN note")
    service.write("releases/1.1/broken", "")
    files = set(service.folder.glob("releases/1.1/**/*"))

    report = await team.run(1, revision="1.1")

    (trial,) = report.trials
    assert (trial.facts["migration"], trial.failure.step) == ("additive", "smoke")
    assert [each.seconds is not None for each in report.rehearsals[0].migrations] == [True]
    assert (service.columns, (service.folder / "releases/live").readlink().name) == (["id", "total", "note"], "1.0")
    assert set(service.folder.glob("releases/1.1/**/*")) == files

    await team.decide(report.run.id, "abort", reverse=True)
    await team.follow(report.run.id)

    assert (service.columns, service.sql("SELECT version FROM schema_migrations")) == (["id", "total"], [FIRST])


@heavy
@pytest.mark.exhaustive
@pytest.mark.parametrize("tool", ["dbmate", "rails"])
async def test_the_example_deploys(tool, tmp_path, engine, monkeypatch):
    monkeypatch.setenv("PATH", str(COMPONENTS / "dbmate/bin"), prepend=os.pathsep)
    team = Team(Project(tool, tmp_path), engine)
    report = await team.run(1, revision="1.0")
    await team.stop_worker()
    assert (report.run.status, report.trials[0].facts["migration"]) == ("deployed", "additive")


@on("sqlite")
async def test_an_older_revision_waits_for_approval_on_a_database_that_has_dropped_a_column(service, team):
    service.migration("ALTER TABLE invoices DROP COLUMN total")
    assert (await team.run(1, revision="1.1")).run.status == "deployed"

    report = await team.run(2, revision="1.0")

    assert report.run.question.reason == "approval"
    assert SECOND in report.run.question.why


@on("sqlite")
async def test_a_file_that_changed_after_a_failed_trial_applied_it_goes_to_a_person(service, team):
    service.migration(ADD)
    service.write("releases/1.1/broken", "")
    await team.answer((await team.run(1, revision="1.1")).run.id, "abort")
    service.migration("ALTER TABLE invoices ADD remark text", release="1.2")

    report = await team.run(2, revision="1.2")

    assert (report.run.status, SECOND in report.run.question.why) == ("needs_human", True)
    assert service.columns == ["id", "total", "note"]


@on("postgres", "sqlite", "mariadb")
@pytest.mark.parametrize("statements", [[FAIL], ["SELEKT"], [ADD, FAIL], [ADD, "COMMIT", FAIL]], ids=" ".join)
async def test_a_failed_migration_is_half_applied_if_some_of_it_may_have_lasted(service, statements):
    is_mysql = service.kind == "mariadb"
    service.migration(*(["ALTER TABLE absent ADD note text"] if is_mysql and len(statements) == 1 else statements))
    lasts = "COMMIT" in statements or (is_mysql and ADD in statements)

    said = await service.refuses("migrate.run", "1.1")

    assert (f"{SECOND} may be half applied" in said, "note" in service.columns) == (lasts, lasts), said


@on("postgres", in_ci=["dbmate-postgres"])
async def test_a_failed_concurrent_build_is_half_applied_and_its_index_is_not_taken_for_finished(service):
    service.sql("UPDATE invoices SET total = 5")
    service.migration(INDEX, atomic=False)
    assert "may be half applied" in await service.refuses("migrate.run", "1.1")
    service.sql("UPDATE invoices SET total = id")

    assert "DROP INDEX CONCURRENTLY by_total" in await service.says("prechecks.migrate", "1.1")
    assert "the index by_total is invalid" in await service.refuses("migrate.run", "1.1")


@on("postgres", in_ci=["dbmate-postgres", "rails-postgres"])
async def test_a_transaction_gives_way_to_readers_and_a_concurrent_build_waits(service):
    service.migration(ADD)
    service.migration("CREATE TABLE waits AS SELECT 1", number=THIRD)
    service.migration(
        "INSERT INTO waits SELECT 2 WHERE current_setting('lock_timeout') = '0'", number="20260104000000", atomic=False
    )
    with service.engine.begin() as reader:
        reader.execute(sa.text("SELECT * FROM invoices"))
        running = await service.start()
        while b"starts again" not in (line := await running.stdout.readline()):
            assert line
    said, _ = await running.communicate()

    assert running.returncode == 0, said
    assert ("note" in service.columns, service.sql("SELECT * FROM waits")) == (True, [1, 2])


@on("postgres")
async def test_a_long_transaction_fails_the_precheck_and_shows_in_the_probe(service):
    service.migration(ADD)
    service.playbook["prechecks"] = {"locks": {"wait": "1s"}}
    with service.engine.begin() as reader:
        reader.execute(sa.text("SELECT pg_sleep(1) FROM invoices"))
        found = json.loads(await service.says("inspection", "1.1"))
        assert "holds a lock on invoices" in await service.says("probes.database", "1.1")
    assert [each["name"] for each in found["prechecks"] if each["result"] != "passed"] == ["locks"]
    assert (ADD in found["sql"][0]["sql"], found["sql"][0]["gap"]) == (True, None)


@heavy
@pytest.mark.exhaustive
@pytest.mark.parametrize(("service", "atomic", "ending"), GIVEN_UP, indirect=["service"])
async def test_a_migration_that_is_given_up_is_ended_on_the_server(service, atomic, ending):
    is_postgres = service.kind == "postgres"
    busy = "SELECT benchmark(1e10, md5(rand()))"  # MariaDB ends a SLEEP by itself once its client has gone
    service.migration(ADD, "SELECT pg_sleep(500)" if is_postgres else busy, atomic=atomic)
    doing = "PgSleep" if is_postgres else "SELECT benchmark"
    running = await service.start()
    await eventually(lambda: service.sessions(doing), 200)

    os.killpg(running.pid, ending)
    said = (await running.communicate())[0].decode()

    await eventually(lambda: not service.sessions(doing))
    is_known = atomic and is_postgres and ending == signal.SIGTERM
    assert ("no migration was left unfinished" in said) == is_known, said


@on("postgres", "sqlite", in_ci=["rails-postgres"])
async def test_a_rehearsal_measures_the_copy_and_leaves_the_real_database_alone(service):
    service.write("releases/1.0/.env", f"DATABASE_URL={service.address}\n")
    service.migration("ALTER TABLE invoices DROP COLUMN total")
    service.migration("CREATE INDEX by_id ON invoices (id)", number=THIRD, atomic=False)

    ended, found = await service.rehearse()

    assert ended.code == 0, ended.output
    drop, index = found
    locks = {"postgres": "locked invoices (ACCESS EXCLUSIVE, which blocks reads and writes)"}
    assert drop == f"{locks.get(service.kind, 'locks not measured')}; dropped column invoices.total"
    assert ("outside a transaction" in index) == (service.kind == "postgres")
    assert service.columns == ["id", "total"]


@on("postgres", "sqlite")
async def test_a_rehearsal_stops_if_the_projects_own_files_lead_to_the_real_database(service):
    del service.playbook["migrate"]["env"]
    service.write("releases/1.0/.env", f'export DATABASE_URL="{service.address}"\r\n')
    service.write("releases/1.0/config/database.yml", f"production:\n  url: {service.address}\n")
    service.migration(ADD)

    ended, _ = await service.rehearse()

    assert "which is not the copy" in why_stopped(ended.output)
    assert service.columns == ["id", "total"]


@on("postgres", "sqlite")
async def test_a_rehearsal_stops_at_a_statement_that_leaves_the_copy(service):
    service.migration({"postgres": "ALTER SYSTEM RESET work_mem", "sqlite": "ATTACH ':memory:' AS other"}[service.kind])
    assert why_stopped((await service.rehearse())[0].output)


@on("postgres", tools=["rails"])
@pytest.mark.parametrize(
    "ruby", ['system("true")', "PG.connect(ENV['REAL']).exec('DELETE FROM invoices WHERE id = 2')"]
)
async def test_what_a_rails_migration_does_by_other_means_is_a_doubt_and_is_not_rehearsed(service, ruby):
    service.playbook["migrate"]["env"]["REAL"] = service.address
    service.migration(ruby=f"{ruby}\nraise 'no'")
    assert why_stopped((await service.rehearse())[0].output)
    assert service.sql("SELECT count(*) FROM invoices") == [2]
    service.staging["vars"] = {"database": "$BILLING_DATABASE"}
    assert "may be half applied" in await service.refuses("migrate.run", "1.1")


@on("sqlite", tools=["rails"])
async def test_rails_ignores_a_version_variable_and_works_through_via(service, monkeypatch):
    monkeypatch.setenv("VERSION", "0")
    service.playbook["migrate"] |= {"folder": None, "via": ["env", "--chdir=releases/{revision}"]}
    service.migration(ruby="add_column :invoices, :note, :text")
    await service.says("migrate.run", "1.1")
    assert service.columns == ["id", "total", "note"]


@on("sqlite", tools=["rails"])
async def test_rails_migrates_only_the_first_of_several_databases(service):
    cache = "  cache: {adapter: sqlite3, database: cache.db, migrations_paths: db/cache}\n"
    service.write("releases/1.0/config/database.yml", f"production:\n  primary: {{url: '{service.address}'}}\n{cache}")
    service.migration(ADD)
    await service.says("migrate.run", "1.1")
    assert (service.columns[-1], list(service.folder.rglob("cache.db"))) == ("note", [])


@on("sqlite")
async def test_a_file_that_cannot_run_fails_a_precheck(service):
    service.migration(ADD, ruby="end end")
    service.write(f"releases/1.1/db/migrations/{THIRD}_bare.sql", ADD)
    assert json.loads(await service.says("prechecks.migrate", "1.1"))[-1]["cause"] == "the migrations do not load"


@on("sqlite")
async def test_the_text_of_pending_and_named_migrations_can_be_read(service):
    service.migration(ADD)
    target = service.target("1.1")
    program, _, *options = target.argv(target.playbook.migrate.run)
    ended = await process.run([program, "sources", *options, f"--also={FIRST}"], service.folder, os.environ, 200)
    found = json.loads(ended.stdout)
    assert (ADD in found[SECOND], "invoices" in found[FIRST]) == (True, True)


@on("sqlite", tools=["dbmate"])
async def test_a_script_that_leads_dbmate_elsewhere_runs_nothing(service):
    service.playbook["migrate"]["tool"] = ["env", "DATABASE_URL=sqlite:other.db", "dbmate"]
    service.migration(ADD)
    assert "does not show the migrations that twiceshy finds" in await service.refuses("migrate.run", "1.1")
    assert service.columns == ["id", "total"]


@on("postgres", tools=["dbmate"])
@pytest.mark.parametrize("address", ["postgres://me:hun%ter2@[/db", "oracle://me:hunter2@127.0.0.1/db", None])
async def test_no_error_shows_a_password(service, monkeypatch, address):
    monkeypatch.setenv("BILLING_DATABASE", address or service.address.replace("postgres@", "nobody:hunter2@"))
    said = await service.refuses("migrate.current")
    assert said.startswith("error: ") and "ter2" not in said


RAILS_KINDS = {
    "create_table(:notes) { |t| t.text :body, null: false }; add_index :notes, :body, unique: true": ("additive", []),
    "add_column :invoices, :paid, :boolean, null: false, default: false": ("additive", []),
    "add_index :invoices, [:id, :total], algorithm: :concurrently": ("additive", []),
    "change_table :invoices do |t|\n t.string :note\n t.index :note\n end": ("additive", []),
    "reversible { |way| way.up { execute 'CREATE TABLE a (b int)' }; way.down { drop_table :a } }": ("additive", []),
    "execute 'CREATE TABLE a (b int); CREATE UNIQUE INDEX c ON a (b)'": ("additive", []),
    "execute 'CREATE TABLE IF NOT EXISTS a (b int); CREATE UNIQUE INDEX c ON a (b)'": ("unknown", []),
    "add_reference :invoices, :user, null: false": ("destructive", []),
    "add_timestamps :invoices": ("destructive", []),
    "rename_column :invoices, :total, :sum": ("destructive", []),
    "create_table :invoices, force: :cascade": ("destructive", ["table invoices (if it exists)"]),
    "safety_assured { remove_column 'invoices', :total, :integer }": ("destructive", ["column invoices.total"]),
    "change_table(:invoices) { |t| t.remove :a, :b }": ("destructive", ["column invoices.a", "column invoices.b"]),
    "drop_table :notes if table_exists?(:notes)": ("destructive", ["table notes"]),
    "execute <<~SQL.squish\n TRUNCATE notes\nSQL": ("destructive", ["rows of notes"]),
    "add_column :invoices, :paid, :boolean, **OPTIONS": ("unknown", []),
    "add_index :invoices, :total, unique: true": ("unknown", []),
    "Invoice.update_all(total: 0)": ("unknown", []),
    'execute "CREATE TABLE #{name}"': ("unknown", []),
    "revert { create_table :invoices }": ("unknown", []),
    "create_table(:notes) { |t| Invoice.delete_all }": ("unknown", []),
}


@heavy
def test_the_kind_of_a_rails_migration_is_read_from_its_source():
    sources = [f"class A < B\ndef change\n{each}\nend\nend" for each in RAILS_KINDS]
    parse = ["ruby", "-rripper", "-rjson", "-e", "puts ARGV.map { |each| Ripper.sexp(each) }.to_json", *sources]
    trees = json.loads(subprocess.check_output(parse))
    found = [rails._described({"version": "1", "checksum": "", "tree": tree}).as_json() for tree in trees]
    assert dict(zip(RAILS_KINDS, ((each["kind"], each["drops"]) for each in found), strict=True)) == RAILS_KINDS


@pytest.mark.parametrize("tool", ["rails", "dbmate"])
def test_init_drafts_the_preset_and_a_rehearsal(tool, tmp_path):
    shutil.copytree(Path(__file__).parents[3] / "examples" / tool / "releases/1.0", tmp_path / "api")
    (tmp_path / "compose.yaml").write_text("services: {db: {image: postgres}}")
    found = survey(tmp_path)
    assert found.migrate.options == {"use": tool, "folder": "api"}
    assert found.database.kind.value == "postgres"


@pytest.mark.parametrize(
    ("tool", "options", "advice"),
    [
        ("dbmate", {"via": ["docker", "run", "billing"]}, "must run on the worker"),
        ("dbmate", {"tool": ["dbmate", "--url=postgres://db"]}, "anyone can read a command line"),
        ("rails", {"tool": ["bin/rails"], "git": "v1"}, "would load the checkout"),
    ],
)
def test_options_with_which_a_promise_could_not_be_kept_are_refused(tool, options, advice, tmp_path):
    project = Project(tool, tmp_path)
    project.playbook["migrate"] |= options
    with pytest.raises(Exception, match=advice):
        project.target("1.0")
