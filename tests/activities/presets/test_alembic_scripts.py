import textwrap

import pytest

from twiceshy_core.config.presets.alembic_scripts import effects, is_reversible
from twiceshy_core.config.presets.effects import summarised

NEW = "op.create_table('notes', sa.Column('id', sa.Integer(), nullable=False), sa.PrimaryKeyConstraint('id'))\n"
BATCH = "with op.batch_alter_table('invoices', schema=None) as batch_op:\n    "


def script(body):
    return f"def upgrade():\n{textwrap.indent(body, '    ')}\ndef downgrade():\n    op.drop_table('notes')\n"


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        NEW + "op.create_index(op.f('ix'), 'notes', ['id'], unique=True)",
        NEW + "op.create_foreign_key(None, 'notes', 'invoices', ['id'], ['id'])",
        "op.add_column('invoices', sa.Column('due', postgresql.JSONB(astext_type=sa.Text()), nullable=True))",
        "op.add_column('invoices', Column('paid', Boolean, nullable=False, server_default=sa.false()))",
        BATCH + "batch_op.add_column(sa.Column('note', sqlmodel.sql.sqltypes.AutoString()))",
        "op.execute('CREATE INDEX CONCURRENTLY ix\\nON invoices (total);')",
        "sa.Enum('a', name='kind').create(op.get_bind())",
    ],
)
def test_additive(body):
    assert summarised(effects(script(body))) == ("additive", [])


@pytest.mark.parametrize(
    "body",
    [
        "op.drop_column('invoices', 'total')",
        "op.rename_table('invoices', 'bills')",
        BATCH + "batch_op.alter_column('total', type_=sa.Text())",
        "op.add_column('invoices', sa.Column('paid', sa.Boolean, nullable=False))",
        "op.add_column(table_name='invoices', column=sa.Column('paid', sa.Boolean, nullable=False))",
        "op.create_index('ix', 'invoices', ['total'], unique=True)",
        NEW + "op.create_foreign_key(None, 'invoices', 'notes', ['note'], ['id'])",
        "op.execute('CREATE TABLE a (b int); DELETE FROM invoices')",
        "op.get_bind().execute(invoices.update().values(total=0))",
        "sa.Enum(name='kind').drop(op.get_bind())",
        "sa.orm.Session(op.get_bind()).query(Invoice).delete()",
        "backfill()",
        "not Python at all",
    ],
)
def test_destructive_or_in_doubt_even_after_an_additive_script(body):
    assert summarised(effects(script("pass")) + effects("\ufeff" + script(body)))[0] != "additive"


def test_scripts_that_could_not_be_read_are_in_doubt():
    assert (summarised(effects("")), is_reversible("")) == (("unknown", []), None)


@pytest.mark.parametrize(
    ("body", "drops"),
    [
        ("op.drop_table('bills')\nop.drop_column(column_name='a', table_name='b')", ["table bills", "column b.a"]),
        (BATCH + "batch_op.drop_column('total')", ["column invoices.total"]),
        (
            "op.execute('ALTER TABLE \"a\" DROP CONSTRAINT b, DROP c, DROP COLUMN IF EXISTS d')",
            ["column a.c", "column a.d"],
        ),
        ("op.execute('/* old */ DROP TABLE IF EXISTS a, b CASCADE; TRUNCATE c')", ["table a", "table b", "rows of c"]),
        ("op.execute('ALTER TABLE a ADD b numeric(4, 2) NOT NULL')", []),
        ("op.alter_column('invoices', 'total', nullable=False)", []),
        ("op.create_table('a', if_not_exists=True)\nop.drop_table('a')", ["table a"]),
        ("tidy()", ["table drafts"]),
    ],
)
def test_what_a_destructive_script_drops(body, drops):
    source = script(body) + "def tidy():\n    op.drop_table('drafts')\n"
    assert summarised(effects(source)) == ("destructive", drops)


@pytest.mark.parametrize(
    ("downgrade", "reversible"),
    [
        ("op.add_column('a', sa.Column('b', sa.Text))", True),
        ("op.add_column('a', sa.Column('b', sa.Text, nullable=False))", False),
        ("pass", False),
        ("raise NotImplementedError", False),
        ("restore()", None),
    ],
)
def test_whether_a_script_can_be_reversed(downgrade, reversible):
    assert (
        is_reversible(f"def upgrade():\n    op.drop_column('a', 'b')\ndef downgrade():\n    {downgrade}") is reversible
    )
