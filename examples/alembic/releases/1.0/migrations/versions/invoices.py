import sqlalchemy as sa
from alembic import op

revision = "invoices"
down_revision = None


def upgrade() -> None:
    op.create_table("invoices", sa.Column("id", sa.Integer, primary_key=True), sa.Column("total", sa.Integer))


def downgrade() -> None:
    op.drop_table("invoices")
