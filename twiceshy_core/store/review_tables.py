"""The schema of reviews, and of what they propose."""

from sqlalchemy import JSON, Column, DateTime, Index, Integer, String, Table

from twiceshy_core.store.tables import metadata

reviews = Table(
    "reviews",
    metadata,
    Column("id", String, primary_key=True),
    Column("status", String, nullable=False),
    Column("started_at", DateTime(timezone=True), nullable=False),
    Column("data", JSON, nullable=False),
)

drafts = Table("review_drafts", metadata, Column("id", String, primary_key=True), Column("data", JSON, nullable=False))

proposals = Table(
    "proposals",
    metadata,
    Column("id", String, primary_key=True),
    Column("status", String, nullable=False),
    Column("data", JSON, nullable=False),
    Index("proposals_by_status", "status"),
)

guides = Table(
    "guides",
    metadata,
    Column("name", String, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("data", JSON, nullable=False),
)

adjustments = Table(
    "review_settings", metadata, Column("name", String, primary_key=True), Column("data", JSON, nullable=False)
)
