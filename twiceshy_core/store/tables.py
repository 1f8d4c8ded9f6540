"""The schema. Columns are for finding rows; `data` holds the whole model as JSON."""

from time import time_ns

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
    false,
)

metadata = MetaData()

runs = Table(
    "runs",
    metadata,
    Column("arrival", Integer, primary_key=True),
    Column("id", String, nullable=False),
    Column("playbook", String, nullable=False),
    Column("environment", String, nullable=False),
    Column("ticket", String, nullable=False),
    Column("revision", String, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("lock", String, nullable=False),
    Column("status", String, nullable=False),
    Column("started", Boolean, nullable=False),
    Column("announced", String),
    Column("origin", String),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("data", JSON, nullable=False),
    # When it last changed, or 0 once the report has counted that change.
    Column("untallied", BigInteger, nullable=False, server_default="1", onupdate=time_ns),
    Column("has_deployed", Boolean, nullable=False, server_default=false()),
    # When it last read its environment. Urgent runs go ahead, so `arrival` does not say which deployed last.
    Column("read_at", DateTime(timezone=True)),
    Column("incident", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("id", name="runs_id"),
    UniqueConstraint("ticket", "playbook", "environment", "revision", "attempt", name="runs_one_per_ticket"),
    Index("runs_by_status", "status", "lock"),
    Index("runs_by_origin", "origin"),
    Index("runs_by_playbook", "playbook", "arrival"),
    Index("runs_by_revision", "playbook", "revision"),
    Index("runs_by_words", "status", "arrival", "id"),
    Index("runs_by_incident", "incident", "arrival"),
    Index("runs_untallied", "untallied"),
    Index("runs_by_reading", "playbook", "environment", "has_deployed", "read_at"),
)

trials = Table(
    "trials",
    metadata,
    Column("run_id", String, ForeignKey("runs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", JSON, nullable=False),
)

rehearsals = Table(
    "rehearsals",
    metadata,
    Column("run_id", String, ForeignKey("runs.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", JSON, nullable=False),
)

decisions = Table(
    "decisions",
    metadata,
    Column("run_id", String, ForeignKey("runs.id"), primary_key=True),
    Column("id", String, primary_key=True),
    Column("data", JSON, nullable=False),
)

lessons = Table(
    "lessons",
    metadata,
    Column("id", String, primary_key=True),
    Column("playbook", String, nullable=False),
    Column("status", String, nullable=False),
    Column("run_id", String),
    Column("playbook_version", Integer, nullable=False),
    Column("rule", String),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("data", JSON, nullable=False),
    Index("lessons_by_playbook", "playbook", "status", "playbook_version", "rule", "created_at", "id"),
    Index("lessons_by_run", "run_id"),
)

lesson_versions = Table(
    "lesson_versions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("lesson_id", String, ForeignKey("lessons.id"), nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("data", JSON, nullable=False),
    Index("lesson_versions_by_lesson", "lesson_id"),
)

lesson_vectors = Table(
    "lesson_vectors",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("lesson_id", String, ForeignKey("lessons.id"), nullable=False),
    Column("vector", LargeBinary, nullable=False),
    UniqueConstraint("lesson_id", name="lesson_vectors_one_each"),
    sqlite_autoincrement=True,  # a number is never used again, so a replaced vector is noticed
)

model_calls = Table(
    "model_calls",
    metadata,
    Column("conversation", String, primary_key=True),
    Column("turn", Integer, primary_key=True),
    Column("run_id", String),
    Column("tokens", Integer, nullable=False),
    Column("cost", Float),
    Column("data", JSON, nullable=False),
    Index("model_calls_by_run", "run_id"),
)

posts = Table(
    "posts",
    metadata,
    Column("run_id", String, ForeignKey("runs.id"), primary_key=True),
    Column("key", String, primary_key=True),
    Column("data", JSON, nullable=False),
)

outputs = Table(
    "outputs",
    metadata,
    Column("run_id", String, primary_key=True),
    Column("active_at", DateTime(timezone=True)),  # when the run last printed something, or was seen to be open
    Column("missing", String),
    Index("outputs_by_age", "active_at"),
)

output_pieces = Table(
    "output_pieces",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("run_id", String, nullable=False),
    Column("command", String, nullable=False),
    Column("position", Integer, nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("size", Integer, nullable=False),
    Column("data", JSON, nullable=False),
    Index("output_pieces_by_run", "run_id", "number"),
    Index("output_pieces_by_command", "command", "position"),
    sqlite_autoincrement=True,  # a reader goes on from the last number that it saw
)

locks = Table(
    "holds",
    metadata,
    Column("playbook", String, primary_key=True),
    Column("environment", String, primary_key=True),
    Column("data", JSON, nullable=False),
)

migrations = Table(
    "migrations",
    metadata,
    Column("playbook", String, primary_key=True),
    Column("environment", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("data", JSON, nullable=False),
)

doubts = Table("doubts", metadata, Column("run_id", String, primary_key=True), Column("data", JSON, nullable=False))

overrides = Table(
    "overrides", metadata, Column("receipt", String, primary_key=True), Column("data", JSON, nullable=False)
)

clearings = Table("clearings", metadata, Column("id", String, primary_key=True), Column("data", JSON, nullable=False))

incident_readings = Table(
    "incident_readings", metadata, Column("run_id", String, primary_key=True), Column("data", JSON, nullable=False)
)

config_names = Table(
    "config_names", metadata, Column("digest", String, primary_key=True), Column("data", JSON, nullable=False)
)

outbox = Table(
    "outbox",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("key", String, nullable=False),
    Column("data", JSON, nullable=False),
)

withdrawals = Table(
    "withdrawals", metadata, Column("issue", String, primary_key=True), Column("data", JSON, nullable=False)
)

requests = Table(
    "requests",
    metadata,
    Column("key", String, primary_key=True),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("data", JSON, nullable=False),
    Index("requests_by_age", "at"),
)

claims = Table("claims", metadata, Column("command", String, primary_key=True), Column("home", String, nullable=False))

payload_keys = Table("payload_keys", metadata, Column("fingerprint", String, primary_key=True))
